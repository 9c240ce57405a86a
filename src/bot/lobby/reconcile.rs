//! When to ask the server for its list of our games, and for our rating.

use std::time::{Duration, Instant};

use super::{Request, Step};

/// The server allows 30 looks at the account in five minutes.
const ACCOUNT_INTERVAL: Duration = Duration::from_secs(120);

#[derive(Debug)]
pub(super) struct Reconciler {
    asked: Instant,
    waiting: bool,
    /// Whether a game may have started without our hearing of it.
    suspicious: bool,
    /// Whether the request that is under way was made for that reason.
    urgent: bool,
    account_asked: Instant,
    rating_is_stale: bool,
}

impl Reconciler {
    pub fn new(now: Instant) -> Self {
        Self {
            asked: now,
            waiting: false,
            suspicious: false,
            urgent: false,
            account_asked: now,
            rating_is_stale: false,
        }
    }

    pub fn suspect(&mut self) {
        self.suspicious = true;
    }

    pub fn rating_may_have_changed(&mut self) {
        self.rating_is_stale = true;
    }

    pub fn answered(&mut self, success: bool) {
        self.waiting = false;
        self.suspicious |= self.urgent && !success;
    }

    pub fn advance(&mut self, connected: bool, step: &mut Step) {
        let timings = step.timings;
        // A game that we have not heard of is a live game, so only a routine look sits out a pause.
        let at = match (self.suspicious, connected) {
            (true, _) if step.now() < step.paused_until => self.asked + 3 * timings.start_wait,
            (true, _) => self.asked + timings.start_wait,
            (false, true) => (self.asked + timings.reconcile).max(step.paused_until),
            (false, false) => self.asked + timings.reconcile / 6,
        };
        if !self.waiting && step.due(at) {
            (self.asked, self.waiting) = (step.now(), true);
            self.urgent = std::mem::take(&mut self.suspicious);
            step.send(Request::Playing);
        }
        if self.rating_is_stale
            && step.due(self.account_asked + ACCOUNT_INTERVAL)
            && step.may_send()
        {
            (self.account_asked, self.rating_is_stale) = (step.now(), false);
            step.send(Request::Account);
        }
    }
}
