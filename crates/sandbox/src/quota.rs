//! The server's rate limits.

use std::time::{Duration, Instant};

use dropmate_lichess::TokenBucket;

const MINUTE: Duration = Duration::from_secs(60);
const DAY: Duration = Duration::from_secs(86_400);

/// A fixed-window rate limit. The window opens at the first counted request, and the whole
/// allowance returns when it ends.
#[derive(Clone, Debug)]
pub struct Quota {
    allowance: u32,
    window: Duration,
    spent: u32,
    opened: Option<Instant>,
}

impl Quota {
    pub fn new(allowance: u32, window: Duration) -> Self {
        Self {
            allowance,
            window,
            spent: 0,
            opened: None,
        }
    }

    pub fn unlimited() -> Self {
        Self::new(u32::MAX, MINUTE)
    }

    /// How long until `cost` can be afforded, if it cannot be now.
    pub(super) fn wait(&mut self, cost: u32, now: Instant) -> Option<Duration> {
        if self
            .opened
            .take_if(|opened| now >= *opened + self.window)
            .is_some()
        {
            self.spent = 0;
        }
        (self.spent.saturating_add(cost) > self.allowance)
            .then(|| *self.opened.get_or_insert(now) + self.window - now)
    }

    /// Counts a request, and says whether it is within the allowance.
    pub(super) fn spend(&mut self, cost: u32, now: Instant) -> bool {
        let allowed = self.wait(cost, now).is_none();
        if allowed {
            self.opened.get_or_insert(now);
            self.spent = self.spent.saturating_add(cost);
        }
        allowed
    }
}

/// Lichess's own limits for one account, as opposed to its proxy's. The default has the real
/// values.
#[derive(Clone, Debug)]
pub struct Quotas {
    pub event_streams: Quota,
    pub account_reads: Quota,
    /// In points: a bot costs 1 and a human 5.
    pub challenges_a_minute: Quota,
    pub challenges_a_day: Quota,
    pub arena_joins: Quota,
    /// Attempts to join an arena that the bot has not entered yet, refused ones included.
    pub first_joins_an_hour: Quota,
    pub first_joins_a_day: Quota,
    pub bot_games: Quota,
}

impl Default for Quotas {
    fn default() -> Self {
        Self {
            event_streams: Quota::new(30, 10 * MINUTE),
            account_reads: Quota::new(30, 5 * MINUTE),
            challenges_a_minute: Quota::new(25, MINUTE),
            challenges_a_day: Quota::new(200, DAY),
            arena_joins: Quota::new(30, 10 * MINUTE),
            first_joins_an_hour: Quota::new(4, 60 * MINUTE),
            first_joins_a_day: Quota::new(15, DAY),
            bot_games: Quota::new(100, DAY),
        }
    }
}

/// The front proxy's limit on all requests, as a token bucket.
#[derive(Clone, Debug)]
pub struct RequestLimit {
    a_minute: u32,
    burst: u32,
}

impl RequestLimit {
    pub fn new(a_minute: u32, burst: u32) -> Self {
        Self { a_minute, burst }
    }

    pub(super) fn bucket(&self, now: Instant) -> TokenBucket {
        TokenBucket::new(self.burst, MINUTE / self.a_minute.max(1), now)
    }
}

impl Default for RequestLimit {
    /// Lichess does not publish its limit. These values fit the two public reports: 180 requests a
    /// minute, and a 429 for 26 plies in 0.3 s.
    fn default() -> Self {
        Self::new(180, 20)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_resets_as_a_whole() {
        let (mut quota, t) = (Quota::new(6, MINUTE), Instant::now());
        assert!(quota.spend(1, t) && quota.spend(5, t + MINUTE / 2));
        assert!(!quota.spend(1, t + MINUTE / 2));
        assert_eq!(quota.wait(1, t + MINUTE / 2), Some(MINUTE / 2));
        assert!(quota.spend(6, t + MINUTE));
    }
}
