//! `FEN|moves`: each SAN is refused with a message, or is a legal move that survives a round trip.

#![no_main]

use dropmate::rules::{Position, RuleSet};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (fen, moves) = text.split_once('|').unwrap_or(("", text));
    let rules = RuleSet::Lichess;
    let mut position = Position::from_fen(fen, rules).unwrap_or(Position::start(rules));
    for word in moves.split_whitespace() {
        match position.parse_san(word) {
            Ok(read) => {
                assert!(position.legal_moves().contains(&read));
                assert_eq!(
                    position.parse_san(&position.san(read).unwrap()).unwrap(),
                    read
                );
                position = position.play(read).unwrap();
            }
            Err(error) => assert!(!error.to_string().is_empty()),
        }
    }
});
