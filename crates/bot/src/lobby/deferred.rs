//! Challenges whose answer waits for the outcome of an earlier challenge between the same two
//! players.
//!
//! Crossed challenges: two bots can challenge each other at the same moment. Accepting both makes
//! two games, declining both makes none, and cancelling ours aborts its game if it has just been
//! accepted. So their challenge waits for their answer to ours, and is accepted only if ours makes
//! no game. The other bot may wait too, so as a tie-break the bot whose id sorts first declines
//! after `LobbyContext::crossing_wait`.
//!
//! A challenge also waits if it needs the slot of an earlier challenge from its sender, which we
//! have accepted. The server may have replaced the earlier one, and only the reply to our accept
//! shows whether it has.

use std::time::Instant;

use super::context::LobbyContext;
use crate::policy::queue::replaces;
use dropmate_lichess::{Challenge, ChallengeId, GameInfo, UserId};

/// The state of our own challenge to a bot that has challenged us.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Crossing {
    Open,
    /// Our challenge has just become a game.
    Accepted,
}

#[derive(Debug)]
struct DeferredChallenge {
    challenge: Challenge,
    is_crossed: bool,
    decline_at: Option<Instant>,
}

#[derive(Debug, Default)]
pub(super) struct DeferredChallenges(Vec<DeferredChallenge>);

impl DeferredChallenges {
    pub fn push_crossed(&mut self, challenge: Challenge, me: &UserId, cx: &LobbyContext) {
        let breaks_tie = Some(me) < challenge.challenger_id();
        self.0.push(DeferredChallenge {
            challenge,
            is_crossed: true,
            decline_at: breaks_tie.then(|| cx.now() + cx.crossing_wait()),
        });
    }

    pub fn push_replacement(&mut self, challenge: Challenge) {
        self.0.push(DeferredChallenge {
            challenge,
            is_crossed: false,
            decline_at: None,
        });
    }

    pub fn contains(&self, id: &ChallengeId) -> bool {
        self.0.iter().any(|deferred| deferred.challenge.id == *id)
    }

    pub fn remove(&mut self, id: &ChallengeId) {
        self.0.retain(|deferred| deferred.challenge.id != *id);
    }

    pub fn remove_replaced_by(&mut self, newer: &Challenge) {
        self.0.retain(|older| !replaces(newer, &older.challenge));
    }

    /// Once a game with an opponent starts, that opponent's crossed challenge is due to be
    /// declined.
    pub fn game_started(&mut self, game: &GameInfo, now: Instant) {
        self.0.retain(|it| it.challenge.id.game() != game.id);
        let opponent = game.opponent.id.as_ref();
        for deferred in &mut self.0 {
            if deferred.is_crossed && deferred.challenge.challenger_id() == opponent {
                deferred.decline_at = Some(now);
            }
        }
    }

    /// Removes and returns the crossed challenges that are due to be declined.
    pub fn take_declined(&mut self, cx: &mut LobbyContext) -> Vec<Challenge> {
        let due = (self.0).extract_if(.., |it| it.decline_at.is_some_and(|at| cx.due(at)));
        due.map(|deferred| deferred.challenge).collect()
    }

    /// Takes out the challenges that have nothing left to wait for.
    pub fn take_ready(&mut self, must_wait: impl Fn(&Challenge) -> bool) -> Vec<Challenge> {
        let ready = self.0.extract_if(.., |it| !must_wait(&it.challenge));
        ready.map(|deferred| deferred.challenge).collect()
    }
}
