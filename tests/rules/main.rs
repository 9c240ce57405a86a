//! The rules core, through its public interface.

#[path = "../common/mod.rs"]
mod common;
mod data;
mod notation;
mod oracle;
mod readers;
mod rule_text;

use dropmate::rules::{Game, Position, RuleSet};

fn position(fen: &str) -> Position {
    Position::from_fen(fen, RuleSet::Lichess).unwrap()
}

fn game(rules: RuleSet, fen: &str, moves: &str) -> Game {
    Game::from_uci(Position::from_fen(fen, rules).unwrap(), moves).unwrap()
}

/// A seeded game of random legal moves.
fn random_game(rules: RuleSet, seed: u64, plies: usize) -> Game {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut game = Game::new(Position::start(rules));
    for _ in 0..plies {
        let mut moves = game.position().legal_moves();
        // Drops would crowd out the board moves, which have the rarer rules.
        if rng.u8(..3) > 0 && moves.iter().any(|mv| mv.dropped().is_none()) {
            moves.retain(|mv| mv.dropped().is_none());
        }
        let Some(mv) = rng.choice(moves) else { break };
        game.play(mv).unwrap();
    }
    game
}
