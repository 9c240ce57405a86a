//! A FEN is refused with a message, or gives a position that can be written back and played on.

#![no_main]

use dropmate::rules::{Position, RuleSet};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for rules in [RuleSet::Lichess, RuleSet::Strict] {
        let position = match Position::from_fen(text, rules) {
            Ok(position) => position,
            Err(error) => return assert!(!error.to_string().is_empty()),
        };
        let written = position.fen();
        for spelling in [&written, &position.lichess_fen()] {
            assert_eq!(Position::from_fen(spelling, rules).unwrap().fen(), written);
        }
        for legal in position.legal_moves().into_iter().take(24) {
            Position::from_fen(&position.play(legal).unwrap().fen(), rules).unwrap();
        }
    }
});
