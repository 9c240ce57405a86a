//! Progress and time left of a long job, on standard error.

use std::{
    fmt::Display,
    time::{Duration, Instant},
};

const INTERVAL: Duration = Duration::from_secs(10);

pub struct Progress {
    unit: &'static str,
    total: u64,
    /// What an earlier run had done; it does not count towards the rate.
    resumed: u64,
    /// When the job stops, even if it is short of the total.
    time_limit: Option<Duration>,
    started: Instant,
    shown: Instant,
}

impl Progress {
    pub fn new(unit: &'static str, resumed: u64, total: u64) -> Progress {
        Progress {
            unit,
            total,
            resumed,
            time_limit: None,
            started: Instant::now(),
            shown: Instant::now(),
        }
    }

    pub fn with_time_limit(self, time_limit: Option<Duration>) -> Progress {
        Progress { time_limit, ..self }
    }

    /// Prints a line now and then, and at the end.
    pub fn show(&mut self, done: u64, note: impl Display) {
        if self.shown.elapsed() < INTERVAL && done < self.total {
            return;
        }
        self.shown = Instant::now();
        let left = self.seconds_left(done, self.started.elapsed());
        let (hours, minutes, seconds) = (left / 3600, left / 60 % 60, left % 60);
        eprintln!(
            "{done}/{} {}, {hours}:{minutes:02}:{seconds:02} left; {note}",
            self.total, self.unit
        );
    }

    fn seconds_left(&self, done: u64, elapsed: Duration) -> u64 {
        let pace = elapsed.as_secs_f64() / done.saturating_sub(self.resumed).max(1) as f64;
        let by_pace = (pace * self.total.saturating_sub(done) as f64) as u64;
        let limit = self.time_limit.unwrap_or(Duration::MAX);
        by_pace.min(limit.saturating_sub(elapsed).as_secs())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_left_ends_at_the_total_or_the_time_limit() {
        let left = |limit: Option<u64>| {
            Progress::new("positions", 100, 1000)
                .with_time_limit(limit.map(Duration::from_secs))
                .seconds_left(200, Duration::from_secs(50))
        };
        let limits = [None, Some(3600), Some(60), Some(40)];
        assert_eq!(limits.map(left), [400, 400, 10, 0]);
    }
}
