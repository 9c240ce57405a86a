//! Setting the scene for a test: past games, arenas, the account, and what others do to challenges.

use std::time::{Duration, Instant};

use crate::http::handle::check;
use crate::http::server::SharedWorld;
use crate::http::tasks::sleep_until;
use crate::{
    Arena, Challenge, ChallengeStatus, FinishedGame, Opponent, Restriction, Sandbox, World,
};

impl Sandbox {
    /// Adds games to the account's past, with no event, and returns their ids.
    ///
    /// # Panics
    /// If a start position or the moves cannot be played.
    pub fn add_finished_games(&self, games: impl IntoIterator<Item = FinishedGame>) -> Vec<String> {
        let add = |game: FinishedGame| {
            check(&game.terms);
            self.0.shared.update(|world| world.add_finished_game(game))
        };
        games.into_iter().map(add).collect()
    }

    /// Withdraws a challenge, and says whether it was still pending.
    pub fn cancel(&self, challenge: &str) -> bool {
        self.0
            .shared
            .update(|world| world.cancel_challenge(challenge))
    }

    /// The sender of a challenge closes its page. The challenge turns `offline` with no event,
    /// and accepting it starts a game that nobody plays. Says whether it was still pending.
    pub fn abandon(&self, challenge: &str) -> bool {
        (self.0.shared).update(|world| world.abandon_challenge(challenge))
    }

    /// Accepts one of the bot's challenges, and says whether it was still pending.
    pub fn accept(&self, challenge: &str) -> bool {
        self.0
            .shared
            .update(|world| world.accept_challenge(challenge))
    }

    /// Declines one of the bot's challenges, and says whether it was still pending.
    pub fn decline(&self, challenge: &str, reason: &str) -> bool {
        (self.0.shared).update(|world| world.decline_challenge(challenge, reason))
    }

    /// Adds or replaces an arena on any terms.
    pub fn set_arena(&self, id: &str, arena: Arena) {
        self.0.shared.update(|world| world.set_arena(id, arena));
    }

    /// Ends an arena before its time.
    pub fn end_arena(&self, id: &str) {
        self.0.shared.update(|world| {
            let now = world.now();
            if let Some(arena) = world.arenas.get_mut(id) {
                arena.ends_at = now;
            }
            world.record.arenas.retain(|joined| joined != id);
        });
    }

    pub fn add_team(&self, id: &str, team: crate::Team) {
        (self.0.shared).update(|world| world.teams.insert(id.to_owned(), team));
    }

    /// Bars the account from joining arenas, or with `None` lifts that.
    pub fn restrict(&self, restriction: Option<Restriction>) {
        (self.0.shared).update(|world| world.restriction = restriction);
    }

    /// Writes or deletes the biography in the account's profile.
    pub fn set_bio(&self, bio: Option<&str>) {
        (self.0.shared).update(|world| world.options.bio = bio.map(str::to_owned));
    }

    /// The time by the server's wall clock, as in `createdAt` and the `Date` header.
    pub fn epoch_millis(&self) -> u64 {
        (self.0.shared).read(|world| world.time.epoch_millis(world.now()))
    }

    /// Runs an arena, and adds one of the variant in `terms` if there is none. While the bot is in
    /// it, online or not, it is paired on those terms, `pause` after joining and after each game.
    ///
    /// # Panics
    /// If the start position or the opening moves cannot be played.
    pub fn run_arena(&self, id: &str, terms: Challenge, pause: Duration) {
        check(&terms);
        // A first-move deadline in the terms replaces the usual one.
        let expiration = terms.expiration.or(Some(terms.time.first_move_allowance()));
        let terms = terms.arena(id).expiration(expiration);
        self.0.shared.update(|world| {
            let arena = Arena {
                variant: terms.variant.clone(),
                ..Arena::default()
            };
            if !world.arenas.contains_key(id) {
                world.set_arena(id, arena);
            }
        });
        let shared = &self.0.shared;
        shared.spawn(run_pairings(shared.clone(), id.to_owned(), terms, pause));
    }
}

impl World {
    /// Makes a challenge's sender go offline. Returns false unless the challenge is incoming and
    /// pending.
    fn abandon_challenge(&mut self, id: &str) -> bool {
        let now = self.now();
        match self.record.challenges.get_mut(id) {
            Some(challenge)
                if challenge.status == ChallengeStatus::Pending && !challenge.outgoing =>
            {
                challenge.offline_at = Some(now);
                challenge.terms.player.online = false;
                challenge.terms.opponent = Opponent::Manual;
                challenge.terms.resign_at = None;
                true
            }
            _ => false,
        }
    }
}

/// Pairs the bot on `terms` for as long as the sandbox runs, whether or not it is online: `pause`
/// after it has joined the running arena, and `pause` after each game.
async fn run_pairings(shared: SharedWorld, id: String, terms: Challenge, pause: Duration) {
    let is_waiting = |world: &World| world.awaits_pairing(&id);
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
