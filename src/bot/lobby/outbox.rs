//! Declines and cancels, sent one at a time so that a flood of challenges cannot earn us a 429.

use std::collections::VecDeque;
use std::time::Instant;

use tracing::debug;

use super::{Errand, Request, Step};
use crate::bot::Timings;
use crate::bot::traffic::Allowance;
use crate::lichess::{ChallengeId, Error, GameId};

/// Beyond this many, challenges go unanswered, which costs the challenger only a wait.
const MAX_WAITING: usize = 1000;
const MAX_ATTEMPTS: u32 = 4;
const BURST: u32 = 6;

#[derive(Debug)]
pub(super) struct Outbox {
    /// With the number of attempts made.
    waiting: VecDeque<(Errand, u32)>,
    sent: Option<(Errand, u32)>,
    retry_at: Instant,
    allowance: Allowance,
    /// When a stopping bot leaves without the rest.
    last_call: Option<Instant>,
}

impl Outbox {
    pub fn new(timings: &Timings, now: Instant) -> Self {
        Self {
            waiting: VecDeque::new(),
            sent: None,
            retry_at: now,
            allowance: Allowance::new(BURST, 2 * timings.move_interval, now),
            last_call: None,
        }
    }

    pub fn push(&mut self, errand: Errand) {
        match errand {
            Errand::Decline(..) if self.waiting.len() >= MAX_WAITING => {}
            Errand::Decline(..) => self.waiting.push_back((errand, 0)),
            _ => self.waiting.push_front((errand, 0)),
        }
    }

    pub fn concerns(&self, id: &ChallengeId) -> bool {
        (self.waiting.iter().chain(&self.sent)).any(|(errand, _)| challenge(errand) == Some(id))
    }

    /// Drops what was to be said about a challenge. Once it is a game, a cancel would abort that.
    pub fn forget(&mut self, game: &GameId) {
        let is_it = |errand: &Errand| challenge(errand).is_some_and(|id| id.game() == *game);
        self.waiting.retain(|(errand, _)| !is_it(errand));
        if let Some((_, attempts)) = self.sent.as_mut().filter(|(errand, _)| is_it(errand)) {
            *attempts = MAX_ATTEMPTS;
        }
    }

    pub fn answered(&mut self, result: Result<(), Error>, step: &Step) {
        if let (Some((errand, attempts)), Err(error)) = (self.sent.take(), result) {
            debug!("{errand:?} failed: {error}");
            if error.is_transient() && attempts < MAX_ATTEMPTS {
                self.retry_at = step.now() + step.timings.command_retry;
                self.waiting.push_back((errand, attempts));
            }
        }
    }

    pub fn advance(&mut self, step: &mut Step) {
        let now = step.now();
        let at = self.retry_at.max(now + self.allowance.wait(now));
        if self.sent.is_none() && !self.waiting.is_empty() && step.due(at) && step.may_send() {
            self.allowance.spend(now);
            self.sent = self
                .waiting
                .pop_front()
                .map(|(errand, attempts)| (errand, attempts + 1));
            self.sent
                .iter()
                .for_each(|(errand, _)| step.send(Request::Errand(errand.clone())));
        }
    }

    /// Whether a stopping bot may leave: all is sent, or it has been tried for long enough.
    pub fn has_had_its_time(&mut self, step: &mut Step) -> bool {
        let last_call = *self
            .last_call
            .get_or_insert(step.now() + step.timings.farewell);
        (self.sent.is_none() && self.waiting.is_empty()) || step.due(last_call)
    }
}

fn challenge(errand: &Errand) -> Option<&ChallengeId> {
    match errand {
        Errand::Decline(id, _) | Errand::Cancel(id) => Some(id),
        Errand::LeaveArena(_) => None,
    }
}
