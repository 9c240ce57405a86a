//! An opponent who keeps a game in the [`LOCKED`](super::LOCKED) position going.

use std::time::Duration;

use dropmate::rules::{Game, Move};
use dropmate::sandbox::{GameRecord, Sandbox};

use super::Wait;

/// Plays the opponent, taking `think` over each move and avoiding repetitions, until the bot has
/// made `moves` in all or the game is over.
pub async fn play_until(sandbox: &Sandbox, id: &str, moves: usize, think: Duration) -> GameRecord {
    let (seat, mut rng) = (sandbox.seat(id), fastrand::Rng::with_seed(1));
    loop {
        let record = sandbox
            .game(id, "the bot's move", |game| !game.is_bots_turn())
            .await;
        if !record.referee.is_live() || record.bot_moves.len() >= moves {
            return record;
        }
        let mut game = record.referee.game().clone();
        let mut candidates = game.position().legal_moves();
        rng.shuffle(&mut candidates);
        let chosen = candidates
            .into_iter()
            .min_by_key(|first| repeats_after(&mut game, *first, 1));
        tokio::time::sleep(think).await;
        seat.play(&chosen.expect("a legal move").to_string())
            .expect("the opponent's turn");
    }
}

/// How often a position can have occurred, after `first` and up to `more` plies.
fn repeats_after(game: &mut Game, first: Move, more: usize) -> usize {
    game.play(first).expect("a legal move");
    let answers = if more == 0 {
        Vec::new()
    } else {
        game.position().legal_moves()
    };
    let later = answers
        .into_iter()
        .map(|answer| repeats_after(game, answer, more - 1))
        .max();
    let most = game.repetitions().max(later.unwrap_or(0));
    game.undo();
    most
}
