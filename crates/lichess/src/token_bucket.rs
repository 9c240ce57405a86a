//! Token bucket: a burst of events, and after that one for each interval.

use std::time::{Duration, Instant};

/// A token bucket that takes the time as an argument. With an interval of zero it is always full.
#[derive(Clone, Copy, Debug)]
pub struct TokenBucket {
    burst: u32,
    interval: Duration,
    /// When every token taken so far will have come back.
    full_at: Instant,
}

impl TokenBucket {
    /// A full bucket that holds `burst` tokens, and gains one every `interval`.
    pub fn new(burst: u32, interval: Duration, now: Instant) -> Self {
        Self {
            burst,
            interval,
            full_at: now,
        }
    }

    pub fn burst(&self) -> u32 {
        self.burst
    }

    pub fn interval(&self) -> Duration {
        self.interval
    }

    pub fn tokens(&self, now: Instant) -> u32 {
        let deficit = self.full_at.saturating_duration_since(now).as_nanos();
        let missing = deficit.div_ceil(self.interval.as_nanos().max(1));
        u128::from(self.burst).saturating_sub(missing) as u32
    }

    /// How long until the bucket holds `tokens`, or is full if that is more than it can hold.
    pub fn wait_for(&self, tokens: u32, now: Instant) -> Duration {
        let deficit = self.full_at.saturating_duration_since(now);
        deficit.saturating_sub(self.interval * self.burst.saturating_sub(tokens))
    }

    /// Takes a token if there is one.
    pub fn take(&mut self, now: Instant) -> bool {
        let has_token = self.tokens(now) > 0;
        if has_token {
            self.full_at = self.full_at.max(now) + self.interval;
        }
        has_token
    }

    pub fn drain(&mut self, now: Instant) {
        self.full_at = now + self.interval * self.burst;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn a_burst_is_cut_off_but_the_steady_rate_passes() {
        let now = Instant::now();
        let mut bucket = TokenBucket::new(5, SECOND, now);
        assert_eq!((0..9).filter(|_| bucket.take(now)).count(), 5);
        assert!((1..100).all(|n| bucket.take(now + n * SECOND)));
    }

    #[test]
    fn a_drained_bucket_fills_at_its_rate() {
        let now = Instant::now();
        let mut bucket = TokenBucket::new(5, SECOND, now);
        bucket.drain(now);
        assert_eq!(bucket.tokens(now + 5 * SECOND / 2), 2);
        assert_eq!(bucket.wait_for(3, now), 3 * SECOND);
        assert_eq!(bucket.wait_for(9, now), 5 * SECOND);
        assert_eq!(bucket.tokens(now + 99 * SECOND), 5);
    }

    #[test]
    fn without_an_interval_there_is_no_limit() {
        let now = Instant::now();
        let mut bucket = TokenBucket::new(1, Duration::ZERO, now);
        assert!((0..100).all(|_| bucket.take(now)));
    }
}
