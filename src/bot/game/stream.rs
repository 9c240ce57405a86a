//! When a game's stream is opened again.

use std::time::{Duration, Instant};

use super::{Action, Step};
use crate::lichess::Error;

/// A stream that lasts this long has worked, so its end is met without a wait.
const PROVEN: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug)]
enum State {
    Down { retry_at: Instant },
    Opening { asked: Instant },
    Up { asked: Instant, since: Instant },
}

#[derive(Debug)]
pub(super) struct Link {
    state: State,
    /// The last byte, keep-alives included.
    heard: Instant,
    /// Opens since a stream last proved itself.
    failures: u32,
    /// Opens in a row that have timed out.
    timeouts: u32,
    /// Whether the old stream brought a new position while the new one was being opened.
    overtaken: bool,
    /// The distance to our flag, and the lag: retries are fitted to them.
    pub slack: Duration,
    pub lag: Duration,
}

impl Link {
    pub fn new(now: Instant) -> Self {
        Self {
            state: State::Down { retry_at: now },
            heard: now,
            failures: 0,
            timeouts: 0,
            overtaken: false,
            slack: Duration::ZERO,
            lag: Duration::ZERO,
        }
    }

    /// Notes a new stream. Returns whether its first line may be older than what we have.
    pub fn opened(&mut self, now: Instant) -> bool {
        if let State::Opening { asked } = self.state {
            self.state = State::Up { asked, since: now };
        }
        self.heard = now;
        self.timeouts = 0;
        std::mem::take(&mut self.overtaken)
    }

    pub fn open_failed(&mut self, error: &Error, step: &Step) {
        self.timeouts += u32::from(*error == Error::TimedOut);
        self.retry(Some(error), step);
    }

    pub fn heard(&mut self, now: Instant) {
        self.heard = now;
    }

    /// The stream has brought a new position, so it works.
    pub fn progressed(&mut self) {
        match self.state {
            State::Up { .. } => self.failures = 0,
            State::Opening { .. } => self.overtaken = true,
            State::Down { .. } => {}
        }
    }

    /// Gives up on the present stream, unless a new one is already on its way.
    pub fn suspect(&mut self, step: &Step) {
        if let State::Up { since, .. } = self.state {
            if step.now() >= since + PROVEN {
                self.failures = 0;
            }
            self.retry(None, step);
        }
    }

    /// Whether our picture comes from a stream that was asked for at `moment` or later. If not, one
    /// is asked for when that moment has come.
    pub fn synced_since(&mut self, moment: Instant, step: &mut Step) -> bool {
        let synced = matches!(self.state, State::Up { asked, .. } if asked >= moment);
        if !synced && step.due(moment) {
            self.suspect(step);
        }
        synced
    }

    /// Runs last in a step, once every other part has had its doubts.
    pub fn advance(&mut self, step: &mut Step) {
        if step.due(self.heard + step.timings.silence) {
            self.suspect(step);
        }
        if let State::Down { retry_at } = self.state
            && step.due(retry_at)
        {
            let timeout = step.patience(self.timeouts, self.lag, self.slack);
            self.state = State::Opening { asked: step.now() };
            self.overtaken = false;
            self.failures += 1;
            step.act(Action::Open { timeout });
        }
    }

    fn retry(&mut self, error: Option<&Error>, step: &Step) {
        // The first open is no retry, so the one after it is still made at once.
        let wait = step.back_off(self.failures.saturating_sub(1), error, self.slack);
        self.state = State::Down {
            retry_at: step.now() + wait,
        };
    }
}
