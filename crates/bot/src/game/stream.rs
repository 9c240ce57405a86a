//! Reconnection of a game's stream: when to open a new one, and with what back-off.
//!
//! Each stream starts with a snapshot (`gameFull`), but can miss a move made while it opens. So it
//! is reopened only when it has ended or gone silent, or when another part needs a fresh snapshot.

use std::time::{Duration, Instant};

use super::context::{GameContext, RetryTiming};
use super::messages::GameAction;
use crate::budget::RequestKind;
use dropmate_lichess::Error;

/// A stream that stays open this long resets the back-off.
const PROVEN: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug)]
struct OpenAttempt {
    asked: Instant,
    /// Whether the old stream has brought a new position since this attempt began.
    overtaken: bool,
}

#[derive(Debug)]
pub(super) struct StreamState {
    /// When the latest snapshot was requested. The snapshot is at least that fresh.
    snapshot: Option<Instant>,
    /// When the stream that we read opened, or `None` if it has ended.
    open_since: Option<Instant>,
    opening: Option<OpenAttempt>,
    /// How long the latest stream took from its request to its snapshot.
    opening_time: Duration,
    /// When the first stream was requested.
    first_asked: Option<Instant>,
    /// When the last line arrived, keep-alives included.
    heard: Instant,
    /// When an attempt last failed, or its stream ended.
    failed_at: Instant,
    /// Attempts to open since the back-off was last reset.
    attempts: u32,
    /// How many attempts in a row have failed, and how many of those timed out.
    failures: u32,
    timeouts: u32,
    /// Whether a part has asked for a fresh snapshot in this step.
    wanted: bool,
}

impl StreamState {
    pub fn new(now: Instant) -> Self {
        Self {
            snapshot: None,
            open_since: None,
            opening: None,
            opening_time: Duration::ZERO,
            first_asked: None,
            heard: now,
            failed_at: now,
            attempts: 0,
            failures: 0,
            timeouts: 0,
            wanted: false,
        }
    }

    /// Notes a new stream. Returns whether its snapshot may be older than what we have.
    pub fn opened(&mut self, now: Instant) -> bool {
        let opening = self.opening.take();
        self.snapshot = opening.map(|opening| opening.asked).or(self.snapshot);
        self.opening_time = opening.map_or(Duration::ZERO, |opening| now - opening.asked);
        self.open_since = Some(now);
        (self.heard, self.failed_at) = (now, now);
        (self.failures, self.timeouts) = (0, 0);
        opening.is_some_and(|opening| opening.overtaken)
    }

    pub fn open_failed(&mut self, error: &Error, now: Instant) {
        self.opening = None;
        self.failed_at = now;
        self.failures += 1;
        self.timeouts += u32::from(*error == Error::TimedOut);
    }

    pub fn lost(&mut self, now: Instant) {
        self.note_if_proven(now);
        self.open_since = None;
        self.failed_at = now;
    }

    pub fn heard(&mut self, now: Instant) {
        self.heard = now;
    }

    /// The stream has brought a new position. That resets the back-off or, if a new stream is
    /// opening, means that its snapshot may be stale.
    pub fn progressed(&mut self) {
        match &mut self.opening {
            Some(opening) => opening.overtaken = true,
            None => (self.attempts, self.failures) = (0, 0),
        }
    }

    /// When the last line arrived, if the stream has gone silent or cannot be reopened.
    pub fn unheard_since(&self, silence: Duration, now: Instant) -> Option<Instant> {
        let is_down = self.open_since.is_none() && self.failures > 0;
        (is_down || now >= self.heard + silence).then_some(self.heard)
    }

    /// How long the latest stream took to open. A stream always makes a new connection, so this
    /// estimates the time of a request that needs a handshake.
    pub fn opening_time(&self) -> Duration {
        self.opening_time
    }

    /// How many attempts to open a stream have failed in a row.
    pub fn failures(&self) -> u32 {
        self.failures
    }

    /// Until a stream has opened: the time from the first attempt to the last failure.
    pub fn failing_for(&self) -> Duration {
        (self.first_asked).map_or(Duration::ZERO, |at| {
            self.failed_at.saturating_duration_since(at)
        })
    }

    /// Whether we have a snapshot that was requested at or after `moment`. If not, the stream is
    /// reopened once `moment` has come.
    pub fn synced_since(&mut self, moment: Instant, cx: &mut GameContext) -> bool {
        let synced = self.snapshot.is_some_and(|asked| asked >= moment);
        self.wanted |= !synced && cx.due(moment);
        synced
    }

    /// Reopens the stream if it is dead or a snapshot is wanted. It must run last in a step, after
    /// every call of `synced_since`.
    pub fn advance(&mut self, timing: RetryTiming, cx: &mut GameContext) {
        let is_dead = self.open_since.is_none() || cx.due(self.heard + cx.timings.silence);
        if !(std::mem::take(&mut self.wanted) || is_dead) || self.opening.is_some() {
            return;
        }
        self.note_if_proven(cx.now());
        // The first retry is immediate, and the back-off starts with the second.
        let wait = cx.backoff(self.attempts.saturating_sub(1), timing);
        if cx.due(self.failed_at + wait)
            && cx.try_spend(RequestKind::GameStream, timing.priority(Duration::ZERO))
        {
            self.attempts += 1;
            self.first_asked.get_or_insert(cx.now());
            self.opening = Some(OpenAttempt {
                asked: cx.now(),
                overtaken: false,
            });
            let timeout = cx.timeout(self.timeouts, timing);
            cx.act(GameAction::Open { timeout });
        }
    }

    fn note_if_proven(&mut self, now: Instant) {
        let has_lasted = self.open_since.is_some_and(|since| now >= since + PROVEN);
        if has_lasted && self.failures == 0 && self.opening.is_none() {
            self.attempts = 0;
        }
    }
}
