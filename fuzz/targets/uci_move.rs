//! `FEN|moves`: each UCI move is refused with a message, or is legal and survives a round trip.

#![no_main]

use dropmate::rules::{Game, Position, RuleSet};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (fen, moves) = text.split_once('|').unwrap_or(("", text));
    let rules = if text.len().is_multiple_of(2) {
        RuleSet::Lichess
    } else {
        RuleSet::Strict
    };
    let mut position = Position::from_fen(fen, rules).unwrap_or(Position::start(rules));
    if let Ok(game) = Game::from_uci(position, moves) {
        assert_eq!(game.sans().len(), game.moves().len());
        assert!(game.outcome().is_some() || !game.position().legal_moves().is_empty());
    }
    for word in moves.split_whitespace() {
        match position.parse_uci(word) {
            Ok(read) => {
                assert!(position.legal_moves().contains(&read));
                for spelling in [read.to_string(), read.lichess_uci()] {
                    assert_eq!(position.parse_uci(&spelling).unwrap(), read);
                }
                position = position.play(read).unwrap();
            }
            Err(error) => assert!(!error.to_string().is_empty()),
        }
    }
});
