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
    started: Instant,
    shown: Instant,
}

impl Progress {
    pub fn new(unit: &'static str, resumed: u64, total: u64) -> Progress {
        Progress {
            unit,
            total,
            resumed,
            started: Instant::now(),
            shown: Instant::now(),
        }
    }

    /// Prints a line now and then, and at the end.
    pub fn show(&mut self, done: u64, note: impl Display) {
        if self.shown.elapsed() < INTERVAL && done < self.total {
            return;
        }
        self.shown = Instant::now();
        let pace =
            self.started.elapsed().as_secs_f64() / done.saturating_sub(self.resumed).max(1) as f64;
        let left = (pace * self.total.saturating_sub(done) as f64) as u64;
        let (hours, minutes, seconds) = (left / 3600, left / 60 % 60, left % 60);
        eprintln!(
            "{done}/{} {}, {hours}:{minutes:02}:{seconds:02} left; {note}",
            self.total, self.unit
        );
    }
}
