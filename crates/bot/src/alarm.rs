//! Time as the state machines see it.

use std::time::Instant;

/// The present, and the earliest deadline that has been asked about.
///
/// A state machine never sets a timer. It asks `due` whether a moment has come, and the question
/// itself schedules the wake-up, so no wait can be forgotten.
#[derive(Clone, Copy, Debug)]
pub(super) struct Alarm {
    pub now: Instant,
    pub wake: Option<Instant>,
}

impl Alarm {
    pub fn new(now: Instant) -> Self {
        Self { now, wake: None }
    }

    /// Whether `moment` has come. If not, the machine is run again when it does.
    pub fn due(&mut self, moment: Instant) -> bool {
        if moment > self.now {
            self.wake = Some(self.wake.map_or(moment, |wake| wake.min(moment)));
        }
        moment <= self.now
    }
}
