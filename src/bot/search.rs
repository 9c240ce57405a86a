//! What a game asks of the search pool, and what it hears back.

use std::sync::Arc;
use std::time::Instant;

use crate::engine::book::Variety;
use crate::engine::time::TimeLimits;
use crate::engine::{Level, Report};
use crate::rules::Game;

/// A search to run. Time spent waiting for a thread comes off the limits of a move.
#[derive(Clone, Debug)]
pub(super) struct SearchRequest {
    pub game: Arc<Game>,
    pub urgency: Urgency,
    pub time: TimeLimits,
    /// Ends the search at this depth, whatever time is left.
    pub depth: Option<u32>,
    /// Ends the search after so many nodes.
    pub nodes: Option<u64>,
    pub level: Level,
    /// `None` leaves the book out.
    pub book: Option<Variety>,
    /// For the level's errors and the choice among book moves.
    pub seed: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Urgency {
    /// A clock is running, and the search should begin by then.
    Move {
        start_by: Instant,
    },
    /// Runs when no move needs the thread, but counts as a move from `urgent_from`.
    Background {
        urgent_from: Option<Instant>,
    },
    Ponder,
}

#[derive(Clone, Debug)]
pub(super) enum SearchEvent {
    /// A depth is complete.
    Progress(Report),
    Done(Report),
    /// It had to make way for another search, perhaps before it began.
    Preempted(Option<Report>),
    /// It panicked, or got no thread from the system.
    Failed,
}
