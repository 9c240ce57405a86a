//! Seeded property tests: the readers never panic, and what they accept is playable.

use dropmate::rules::{Position, RuleSet};
use proptest::{
    prelude::*,
    sample::Index,
    test_runner::{Config, RngSeed},
};

use crate::random_game;

fn any_position() -> impl Strategy<Value = Position> {
    (any::<u64>(), 0..120usize)
        .prop_map(|(seed, plies)| *random_game(RuleSet::Lichess, seed, plies).position())
}

/// `text` with a few stretches replaced.
fn mutated(text: &str, edits: Vec<(Index, usize, String)>) -> String {
    let mut chars: Vec<char> = text.chars().collect();
    for (at, removed, inserted) in edits {
        let start = at.index(chars.len() + 1);
        chars.splice(start..chars.len().min(start + removed), inserted.chars());
    }
    chars.into_iter().collect()
}

fn edits() -> impl Strategy<Value = Vec<(Index, usize, String)>> {
    prop::collection::vec(
        (
            any::<Index>(),
            0..2usize,
            "[PNBRQKpnbrqka-h0-9/~@xO=+# \\[\\]é♞-]{0,2}",
        ),
        0..3,
    )
}

proptest! {
    #![proptest_config(Config { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_damaged_fen_is_refused_or_playable(position in any_position(), edits in edits()) {
        if let Ok(read) = Position::from_fen(&mutated(&position.fen(), edits), RuleSet::Lichess) {
            prop_assert_eq!(Position::from_fen(&read.fen(), RuleSet::Lichess), Ok(read));
            for mv in read.legal_moves() {
                let next = read.play(mv).unwrap();
                prop_assert_eq!(Position::from_fen(&next.fen(), RuleSet::Lichess), Ok(next));
            }
        }
    }

    #[test]
    fn a_damaged_move_is_refused_or_legal(position in any_position(), pick: Index, edits in edits()) {
        let moves = position.legal_moves();
        prop_assume!(!moves.is_empty());
        let mv = *pick.get(&moves);
        let (uci, san) = (mv.to_string(), position.san(mv).unwrap());
        prop_assert_eq!(position.parse_uci(&uci), Ok(mv));
        prop_assert_eq!(position.parse_san(&san), Ok(mv));
        let read = [position.parse_uci(&mutated(&uci, edits.clone())), position.parse_san(&mutated(&san, edits))];
        for mv in read.into_iter().flatten() {
            prop_assert!(moves.contains(&mv));
        }
    }

    #[test]
    fn an_error_about_any_text_is_one_short_line(text in "(?s).{6,300}") {
        let start = Position::start(RuleSet::Lichess);
        let errors = [
            Position::from_fen(&text, RuleSet::Lichess).unwrap_err().to_string(),
            start.parse_uci(&text).unwrap_err().to_string(),
            start.parse_san(&text).unwrap_err().to_string(),
        ];
        for error in errors {
            prop_assert!(error.len() < 500 && !error.contains(char::is_control), "{}", error);
        }
    }
}
