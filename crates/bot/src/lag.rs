//! Lag estimation: the round trip from sending a move to hearing its echo.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

const SAMPLES: usize = 9;

/// The lag assumed while none has been measured.
const ASSUMED: Duration = Duration::from_millis(100);

/// Samples are capped at this. A longer one measured a stall, since no playable link is that slow.
const MAX_SAMPLE: Duration = Duration::from_secs(4);

/// How long a sample counts towards the typical lag, and towards the worst lag.
const MAX_AGE: Duration = Duration::from_secs(600);
const MAX_SPIKE_AGE: Duration = Duration::from_secs(60);

/// The latest samples, newest first.
#[derive(Clone, Debug, Default)]
pub(super) struct Lag(VecDeque<(Instant, Duration)>);

impl Lag {
    pub fn record(&mut self, sample: Duration, now: Instant) {
        self.0.truncate(SAMPLES - 1);
        self.0.push_front((now, sample.min(MAX_SAMPLE)));
    }

    /// Median filter: one stalled request does not move the estimate. Two samples in a row on the
    /// same side of the median do move it, since a short clock cannot wait for five.
    pub fn measured(&self, now: Instant) -> Option<Duration> {
        let mut sorted: Vec<_> = self.younger_than(MAX_AGE, now).collect();
        let (&last, &before) = (sorted.first()?, sorted.get(1).or(sorted.first())?);
        sorted.sort_unstable();
        let median = sorted[(sorted.len() - 1) / 2];
        Some(median.clamp(last.min(before), last.max(before)))
    }

    /// The lag as it stood at the last sample, however long ago that was.
    pub fn latest(&self) -> Option<Duration> {
        self.measured(self.0.front()?.0)
    }

    pub fn typical(&self, now: Instant) -> Duration {
        self.measured(now).unwrap_or(ASSUMED)
    }

    /// The lag to plan a whole game with: the upper quartile, or the typical lag if that is more.
    /// Time that is spent on a low estimate cannot be won back, so jitter must not pull the
    /// estimate down.
    pub fn planned(&self, now: Instant) -> Duration {
        let mut sorted: Vec<_> = self.younger_than(MAX_AGE, now).collect();
        sorted.sort_unstable();
        let quartile = sorted.get(sorted.len().saturating_sub(1) * 3 / 4);
        self.typical(now).max(quartile.copied().unwrap_or_default())
    }

    pub fn worst(&self, now: Instant) -> Duration {
        (self.younger_than(MAX_SPIKE_AGE, now)).fold(self.typical(now), Duration::max)
    }

    /// The shortest time-out that this link allows. A new TLS connection takes three round trips.
    pub fn shortest_timeout(&self, now: Instant) -> Duration {
        (self.planned(now) * 7 / 2).max(self.worst(now) * 5 / 4) + Duration::from_millis(300)
    }

    fn younger_than(&self, age: Duration, now: Instant) -> impl Iterator<Item = Duration> {
        (self.0.iter().filter(move |(at, _)| now < *at + age)).map(|&(_, sample)| sample)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: Duration = Duration::from_millis(1);

    fn after(samples: &[u32], now: Instant) -> Lag {
        let mut lag = Lag::default();
        samples.iter().for_each(|&ms| lag.record(ms * MS, now));
        lag
    }

    #[test]
    fn it_follows_a_change_within_two_samples_but_not_a_spike() {
        let now = Instant::now();
        let spike = after(&[20, 900], now);
        assert_eq!((spike.typical(now), spike.worst(now)), (20 * MS, 900 * MS));
        assert_eq!(
            after(&[20, 20, 20, 20, 20, 900, 900], now).typical(now),
            900 * MS
        );
        assert_eq!(
            after(&[900, 900, 900, 900, 20, 20], now).typical(now),
            20 * MS
        );
    }

    #[test]
    fn two_quick_samples_or_one_spike_do_not_change_the_plan() {
        let now = Instant::now();
        let lag = after(&[100, 110, 90, 105, 900, 95, 105, 85, 80], now);
        assert_eq!((lag.typical(now), lag.planned(now)), (85 * MS, 105 * MS));
    }

    #[test]
    fn samples_are_capped_and_age() {
        let now = Instant::now();
        let lag = after(&[20, 30_000], now);
        assert_eq!(lag.worst(now), MAX_SAMPLE);
        assert_eq!(lag.worst(now + MAX_SPIKE_AGE), 20 * MS);
        assert_eq!(lag.measured(now + MAX_AGE), None);
    }
}
