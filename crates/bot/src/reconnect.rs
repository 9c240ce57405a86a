//! Exponential back-off with jitter, for the event stream and for logging in.

use std::time::{Duration, Instant};

use super::timings::Timings;
use dropmate_lichess::Error;
use dropmate_lichess::TokenBucket;

/// The burst of opens that need not wait for `event_open_interval`. That interval allows 18 more in
/// ten minutes, so the total stays under the server's limit of 30.
const BURST: u32 = 10;

#[derive(Debug)]
pub(super) struct Reconnect {
    timings: Timings,
    opens: TokenBucket,
    failures: u32,
    rng: fastrand::Rng,
}

impl Reconnect {
    pub fn new(timings: Timings, rng: fastrand::Rng, now: Instant) -> Self {
        Self {
            opens: TokenBucket::new(BURST, timings.event_open_interval, now),
            timings,
            failures: 0,
            rng,
        }
    }

    /// Counts an attempt against the server's quota, unless no connection was made.
    pub fn attempted(&mut self, error: Option<&Error>, now: Instant) {
        if !matches!(error, Some(Error::Unreachable(_))) {
            self.opens.take(now);
        }
    }

    /// How long until the quota allows another open.
    pub fn quota_wait(&self, now: Instant) -> Duration {
        self.opens.wait_for(1, now)
    }

    /// The wait before reopening a stream that was open for `lasted`. Only a long-lived stream
    /// resets the back-off, so two processes that evict each other's stream slow down.
    pub fn wait(&mut self, lasted: Duration, error: Option<&Error>, now: Instant) -> Duration {
        let timings = &self.timings;
        if lasted >= 10 * timings.event_retry {
            self.failures = 0;
        }
        let doubled = timings.event_retry * (1 << self.failures.min(16));
        let jittered = doubled
            .min(timings.event_retry_max)
            .mul_f64(0.5 + self.rng.f64() / 2.0);
        self.failures += 1;
        let asked = match error {
            Some(Error::RateLimited { wait, .. }) => wait.unwrap_or(timings.rate_limit_pause),
            _ => Duration::ZERO,
        };
        jittered.max(asked).max(self.opens.wait_for(1, now))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    fn reconnect(now: Instant) -> Reconnect {
        Reconnect::new(Timings::default(), fastrand::Rng::with_seed(1), now)
    }

    #[test]
    fn waits_start_short_double_with_jitter_and_are_reset_by_a_good_stream() {
        let now = Instant::now();
        let mut reconnect = reconnect(now);
        for ceiling in [1, 2, 4, 8, 16, 30, 30] {
            let wait = reconnect.wait(Duration::ZERO, None, now);
            assert!(
                ceiling * SECOND / 2 <= wait && wait < ceiling * SECOND,
                "{wait:?}"
            );
        }
        assert!(reconnect.wait(60 * SECOND, None, now) <= SECOND);
    }

    #[test]
    fn no_pattern_of_breaks_spends_the_servers_30_opens() {
        for lasted in [0, 5, 10, 11, 16, 25].map(|seconds| seconds * SECOND) {
            let mut now = Instant::now();
            let mut reconnect = reconnect(now);
            let opens = (0..100).map(|_| {
                let opened = now;
                reconnect.attempted(None, now);
                now += lasted;
                now += reconnect.wait(lasted, None, now);
                opened
            });
            let opens: Vec<_> = opens.collect();
            assert!(opens.windows(30).all(|run| run[29] - run[0] > 600 * SECOND));
        }
    }

    #[test]
    fn a_429_is_sat_out() {
        let (now, message) = (Instant::now(), String::new());
        let error = Error::RateLimited {
            message,
            wait: None,
            key: None,
        };
        assert_eq!(
            reconnect(now).wait(Duration::ZERO, Some(&error), now),
            60 * SECOND
        );
    }
}
