//! The two tasks of each live game: one fires its timers, and one plays the opponent.

use std::time::Instant;

use tokio::sync::watch;

use super::opponent;
use super::server::SharedWorld;
use crate::{Actor, GameRecord};

pub(super) async fn run_timers(shared: SharedWorld, id: String, mut wake: watch::Receiver<()>) {
    loop {
        let next = shared.read(|world| world.next_timer(&id));
        tokio::select! {
            woken = wake.changed() => if woken.is_err() { return },
            () = sleep_until(next) => shared.update(|world| world.fire_timers(&id)),
        }
    }
}

/// Sleeps for ever if there is no such moment.
pub(super) async fn sleep_until(at: Option<Instant>) {
    match at {
        Some(at) => tokio::time::sleep_until(at.into()).await,
        None => std::future::pending().await,
    }
}

/// Plays the opponent's side of one game to its end.
pub(super) async fn run_opponent(
    shared: SharedWorld,
    id: String,
    mut wake: watch::Receiver<()>,
    seed: u64,
) {
    let terms = shared.read(|world| world.record.games[&id].terms.clone());
    let mut rng = fastrand::Rng::with_seed(seed);
    loop {
        let turn = shared.read(|world| {
            let game = &world.record.games[&id];
            turn_began(game).map(|began| (began, game.referee.game().clone()))
        });
        if let Some((began, game)) = turn {
            let resigns = terms
                .resign_at
                .is_some_and(|plies| game.moves().len() >= plies);
            let choice = if resigns {
                None
            } else {
                opponent::choose(&terms.opponent, game, &mut rng).await
            };
            if !terms.think.is_zero() {
                tokio::time::sleep_until((began + terms.think).into()).await;
            }
            shared.update(|world| match choice {
                _ if turn_began(&world.record.games[&id]) != Some(began) => None,
                Some(uci) => world.play(&id, Actor::Opponent, &uci).ok(),
                None if resigns => world.resign(&id, Actor::Opponent).ok(),
                None => None,
            });
        }
        if wake.changed().await.is_err() {
            return;
        }
    }
}

/// When the opponent's turn began, if it is at the board and to move.
fn turn_began(game: &GameRecord) -> Option<Instant> {
    let is_present = game.claimable_at.is_none() && !game.opponent_missed_move;
    (game.is_opponents_turn() && is_present).then(|| game.referee.last_move_at())
}
