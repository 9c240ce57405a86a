//! Stop and ponder-hit signals for a running search, sent from another thread.

use std::{
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Instant,
};

/// A handle on one search. Its clones signal the same search.
#[derive(Clone, Debug, Default)]
pub struct Control(Arc<Signals>);

#[derive(Debug, Default)]
struct Signals {
    stopped: AtomicBool,
    ponders: bool,
    hit: OnceLock<Instant>,
}

impl Control {
    /// A handle for a search on our own time.
    pub fn new() -> Control {
        Control::default()
    }

    /// A handle for a ponder search, whose time limits start only at [`Control::ponder_hit`].
    pub fn pondering() -> Control {
        Control(Arc::new(Signals {
            ponders: true,
            ..Signals::default()
        }))
    }

    /// Says that the expected move was played, so our clock runs from now.
    pub fn ponder_hit(&self) {
        self.0.hit.get_or_init(Instant::now);
    }

    /// Ends the search at its next node, or at once if it has not started.
    pub fn stop(&self) {
        self.0.stopped.store(true, Relaxed);
    }

    #[inline(always)]
    #[doc(hidden)]
    pub fn is_stopped(&self) -> bool {
        self.0.stopped.load(Relaxed)
    }

    /// The moment from which a search that began at `started` is charged time; none while
    /// pondering.
    pub(super) fn on_clock_since(&self, started: Instant) -> Option<Instant> {
        if self.0.ponders {
            self.0.hit.get().copied()
        } else {
            Some(started)
        }
    }
}
