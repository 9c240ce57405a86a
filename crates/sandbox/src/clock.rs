//! A game's two clocks. The time is always passed in.

use std::time::{Duration, Instant};

use super::TimeControl;
use dropmate_core::rules::Color;

/// What an unlimited game shows on both clocks.
const UNLIMITED: Duration = Duration::from_millis(i32::MAX as u64);
/// The least starting time in seconds, for a clock whose limit is 0.
const LEAST_START: u32 = 3;

#[derive(Clone, Debug)]
pub(super) struct Clock {
    control: TimeControl,
    /// Each side's time when its turn began.
    at_turn_start: [Duration; 2],
    running: Option<(Color, Instant)>,
}

/// A colour's index in a `[white, black]` array.
pub(super) fn side(color: Color) -> usize {
    usize::from(color == Color::Black)
}

impl Clock {
    pub fn new(control: TimeControl) -> Self {
        let start = match control {
            TimeControl::Clock {
                limit: 0,
                increment,
            } => seconds(increment.max(LEAST_START)),
            TimeControl::Clock { limit, .. } => seconds(limit),
            TimeControl::Days(days) => seconds(days) * 86_400,
            TimeControl::Unlimited => UNLIMITED,
        };
        Self {
            control,
            at_turn_start: [start; 2],
            running: None,
        }
    }

    pub fn increment(&self) -> Duration {
        match self.control {
            TimeControl::Clock { increment, .. } => seconds(increment),
            _ => Duration::ZERO,
        }
    }

    pub fn remaining(&self, color: Color, now: Instant) -> Duration {
        let used = match self.running {
            Some((running, since)) if running == color => now.saturating_duration_since(since),
            _ => Duration::ZERO,
        };
        self.at_turn_start[side(color)].saturating_sub(used)
    }

    /// When the running side's flag falls.
    pub fn deadline(&self) -> Option<Instant> {
        self.running
            .map(|(color, since)| since + self.at_turn_start[side(color)])
    }

    pub fn start(&mut self, color: Color, now: Instant) {
        self.stop(now);
        if self.control != TimeControl::Unlimited {
            self.running = Some((color, now));
        }
    }

    pub fn stop(&mut self, now: Instant) {
        if let Some((color, _)) = self.running {
            self.at_turn_start[side(color)] = self.remaining(color, now);
            self.running = None;
        }
    }

    /// Stops the clock after a move, and adds the increment. The first moves are made with the
    /// clock stopped, and get no increment.
    pub fn press(&mut self, now: Instant) {
        let Some((color, _)) = self.running else {
            return;
        };
        self.stop(now);
        self.at_turn_start[side(color)] = match self.control {
            TimeControl::Days(_) => Self::new(self.control).at_turn_start[0],
            _ => self.at_turn_start[side(color)] + self.increment(),
        };
    }

    #[cfg(feature = "faults")]
    pub fn set(&mut self, color: Color, remaining: Duration, now: Instant) {
        self.at_turn_start[side(color)] = remaining;
        if self.running.is_some_and(|(running, _)| running == color) {
            self.running = Some((color, now));
        }
    }
}

fn seconds(count: u32) -> Duration {
    Duration::from_secs(count.into())
}
