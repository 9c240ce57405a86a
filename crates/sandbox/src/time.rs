//! The server's wall clock, which turns an `Instant` into a date.

use std::time::{Instant, SystemTime};

use super::Options;

pub(super) struct ServerTime {
    start: Instant,
    /// The server's wall-clock time at `start`, in epoch milliseconds.
    start_millis: u64,
}

impl ServerTime {
    pub fn new(options: &Options, start: Instant, wall_clock: SystemTime) -> Self {
        let machine = wall_clock
            .duration_since(SystemTime::UNIX_EPOCH)
            .unwrap_or_default();
        Self {
            start,
            start_millis: (machine.as_millis() as u64)
                .saturating_add_signed(options.clock_offset_millis),
        }
    }

    /// An instant in epoch milliseconds, by the server's wall clock.
    pub fn epoch_millis(&self, at: Instant) -> u64 {
        self.start_millis + at.saturating_duration_since(self.start).as_millis() as u64
    }

    pub fn timestamp(&self, at: Instant) -> jiff::Timestamp {
        jiff::Timestamp::from_millisecond(self.epoch_millis(at) as i64).unwrap_or_default()
    }
}
