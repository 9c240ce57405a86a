//! The tasks that run the model in real time: a game's timers and its opponent, and an arena's
//! pairings.

use std::time::{Duration, Instant};

use tokio::sync::watch;

use super::games::Actor;
use super::world::{SharedWorld, World};
use super::{Challenge, GameRecord, opponent};

pub(super) async fn run_timers(shared: SharedWorld, id: String, mut wake: watch::Receiver<()>) {
    loop {
        let next = shared.read(|world| world.next_timer(&id));
        tokio::select! {
            woken = wake.changed() => if woken.is_err() { return },
            () = sleep_until(next) => shared.update(|world| world.fire_timers(&id)),
        }
    }
}

/// Pairs the bot on `terms` for as long as the sandbox runs, whether or not it is online: `pause`
/// after it has joined the running arena, and `pause` after each game.
pub(super) async fn run_pairings(
    shared: SharedWorld,
    id: String,
    terms: Challenge,
    pause: Duration,
) {
    let is_waiting = |world: &World| {
        let mut games = world.record.live_games();
        (world.arenas.get(&id)).is_some_and(|arena| arena.is_running(world.now()))
            && world.record.arenas.contains(&id)
            && games.all(|game| game.terms.tournament.as_ref() != Some(&id))
    };
    let mut changes = shared.changes();
    while let Some(start) = shared.read(|world| Some(world.arenas.get(&id)?.starts_at)) {
        if shared.read(is_waiting) {
            tokio::time::sleep(pause).await;
            shared.update(|world| {
                if is_waiting(world) {
                    world.pair(terms.clone());
                }
            });
        }
        tokio::select! {
            _ = changes.changed() => {}
            () = sleep_until(Some(start).filter(|start| *start > Instant::now())) => {}
        }
    }
}

/// Sleeps for ever if there is no such moment.
async fn sleep_until(at: Option<Instant>) {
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
