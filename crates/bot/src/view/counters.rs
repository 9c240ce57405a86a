//! Totals since the bot started.

use std::time::Duration;

use crate::scoresheet::{GameResult, Scoresheet};
use dropmate_lichess::Status;

/// Figures for metrics. All but `nodes_per_second` only ever grow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counters {
    pub won: u64,
    pub lost: u64,
    pub drawn: u64,
    pub aborted: u64,
    /// The games of `lost` that were lost on time.
    pub lost_on_time: u64,
    /// Games whose result came from the server's export. Recent ones count under their result too.
    pub caught_up: u64,
    /// Failed attempts to write a game to the archive.
    pub archive_failures: u64,
    pub challenges_accepted: u64,
    pub challenges_declined: u64,
    pub challenges_sent: u64,
    /// From learning that it is our turn to sending the move, so thinking is included.
    pub move_delay: Histogram,
    /// Moves that were sent again because the server had not played them.
    pub move_retries: u64,
    /// Attempts to open the event stream after the first.
    pub event_reconnects: u64,
    /// Attempts to open a game's stream after its first.
    pub game_reconnects: u64,
    /// Replies with status 429.
    pub rate_limited: u64,
    /// The nodes of all searches, and the time that they took.
    pub nodes: u64,
    pub search_time: Duration,
    /// The speed of the latest search that was long enough to measure.
    pub nodes_per_second: u64,
}

impl Counters {
    pub(crate) fn count_game(&mut self, game: &Scoresheet) {
        match game.result() {
            Some(GameResult::Won) => self.won += 1,
            Some(GameResult::Drawn) => self.drawn += 1,
            Some(GameResult::Lost) => {
                self.lost += 1;
                self.lost_on_time += u64::from(game.status == Status::OutOfTime);
            }
            Some(GameResult::Aborted) | None => self.aborted += 1,
        }
    }
}

/// Durations, counted as Prometheus does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Histogram {
    pub count: u64,
    pub sum: Duration,
    at_most: [u64; Self::BOUNDS_MS.len()],
}

impl Histogram {
    const BOUNDS_MS: [u64; 9] = [2, 10, 50, 250, 1000, 2500, 5000, 15_000, 60_000];

    /// Each upper bound, with the number of durations that are no longer than it.
    pub fn buckets(&self) -> impl Iterator<Item = (Duration, u64)> + use<> {
        Self::BOUNDS_MS
            .map(Duration::from_millis)
            .into_iter()
            .zip(self.at_most)
    }

    pub fn record(&mut self, duration: Duration) {
        self.count += 1;
        self.sum += duration;
        for (bound, count) in Self::BOUNDS_MS.into_iter().zip(&mut self.at_most) {
            *count += u64::from(duration <= Duration::from_millis(bound));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buckets_are_cumulative() {
        let mut histogram = Histogram::default();
        for millis in [2, 3, 100_000] {
            histogram.record(Duration::from_millis(millis));
        }
        let counts: Vec<u64> = histogram.buckets().map(|(_, count)| count).collect();
        assert_eq!(counts, [1, 2, 2, 2, 2, 2, 2, 2, 2]);
        assert_eq!(histogram.count, 3);
    }
}
