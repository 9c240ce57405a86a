//! Seeded random games, compared with the shakmaty crate at every ply.

use std::collections::BTreeSet;

use dropmate::rules::{Move, RuleSet};
use shakmaty::{
    CastlingMode, EnPassantMode, Position as _, fen::Fen, san::SanPlus, uci::UciMove,
    variant::Crazyhouse,
};

use crate::{position, random_game};

#[test]
fn random_games_agree_with_shakmaty() {
    for seed in 0..300 {
        let game = random_game(RuleSet::Lichess, seed, 200);
        let mut oracle = Crazyhouse::default();
        for (ours, &mv) in game.positions().iter().zip(game.moves()) {
            let fen = Fen::from_position(&oracle, EnPassantMode::Legal).to_string();
            let reread = position(&fen);
            assert_eq!(reread.key(), ours.key(), "{fen}");
            assert_eq!(position(&ours.fen()), *ours);
            assert_eq!(position(&ours.lichess_fen()), *ours);
            assert_eq!(ours.is_check(), oracle.is_check(), "{fen}");

            let expected: BTreeSet<String> = oracle
                .legal_moves()
                .iter()
                .map(|mv| mv.to_uci(CastlingMode::Standard).to_string())
                .collect();
            let moves = ours.legal_moves();
            assert_eq!(moves.len(), expected.len(), "{fen}");
            assert_eq!(
                moves.iter().map(Move::to_string).collect::<BTreeSet<_>>(),
                expected,
                "{fen}"
            );

            let theirs = mv
                .lichess_uci()
                .parse::<UciMove>()
                .unwrap()
                .to_move(&oracle)
                .unwrap();
            let san = SanPlus::from_move_and_play_unchecked(&mut oracle, theirs).to_string();
            assert_eq!(ours.san(mv).unwrap().replace("P@", "@"), san, "{fen}");
            assert_eq!(ours.parse_san(&san), Ok(mv), "{fen}");
        }
    }
}

#[test]
fn exactly_the_generated_moves_can_be_played() {
    for (seed, rules) in (0..12).zip([RuleSet::Lichess, RuleSet::Strict].into_iter().cycle()) {
        for position in random_game(rules, seed, 150).positions().iter().step_by(25) {
            let mut legal: Vec<u16> = position.legal_moves().into_iter().map(Move::bits).collect();
            legal.sort_unstable();
            let playable: Vec<u16> = (0..13 << 12)
                .filter(|&bits| position.play(Move::from_bits(bits)).is_ok())
                .collect();
            assert_eq!(playable, legal, "{position:?}");
        }
    }
}
