//! Arena tournaments, which pair a bot that has joined whether or not it is online.

use std::time::Duration;

use super::world::{SharedWorld, World};
use super::{Challenge, Record};

/// Pairs the bot on `terms` for as long as the sandbox runs: `pause` after it has joined, and
/// `pause` after each game.
pub(super) async fn run_pairings(
    shared: SharedWorld,
    id: String,
    terms: Challenge,
    pause: Duration,
) {
    let is_waiting = |record: &Record| {
        let mut games = record.live_games();
        record.arenas.contains(&id) && games.all(|game| game.terms.tournament.as_ref() != Some(&id))
    };
    let mut changes = shared.changes();
    while shared.read(|world| world.arenas.contains_key(&id)) {
        if shared.read(|world| is_waiting(&world.record)) {
            tokio::time::sleep(pause).await;
            shared.update(|world: &mut World| {
                if world.arenas.contains_key(&id) && is_waiting(&world.record) {
                    world.pair(terms.clone());
                }
            });
        }
        changes.changed().await.ok();
    }
}
