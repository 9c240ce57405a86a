//! The server's own time, which the rest of the model is told.

use std::time::{Instant, SystemTime};

use super::Options;

pub(super) struct ServerTime {
    start: Instant,
    /// The server's calendar time at `start`, in epoch milliseconds.
    start_millis: u64,
    /// With manual time, the present moment.
    manual: Option<Instant>,
}

impl ServerTime {
    pub fn new(options: &Options) -> Self {
        let start = Instant::now();
        let machine = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Self {
            start,
            start_millis: (machine.as_millis() as u64)
                .saturating_add_signed(options.clock_offset_millis),
            manual: options.manual_time.then_some(start),
        }
    }

    pub fn now(&self) -> Instant {
        self.manual.unwrap_or_else(Instant::now)
    }

    /// A moment by the server's calendar.
    pub fn epoch_millis(&self, at: Instant) -> u64 {
        self.start_millis + at.saturating_duration_since(self.start).as_millis() as u64
    }

    pub fn timestamp(&self, at: Instant) -> jiff::Timestamp {
        jiff::Timestamp::from_millisecond(self.epoch_millis(at) as i64).unwrap_or_default()
    }

    /// Moves manual time forward to `at`.
    pub fn advance_to(&mut self, at: Instant) {
        let now = self.manual.as_mut().expect("`manual_time` is set");
        *now = at.max(*now);
    }
}
