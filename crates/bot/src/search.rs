//! What a game asks of the search pool, and what it hears back.

use std::sync::Arc;
use std::time::Instant;

use dropmate_core::engine::book::{Book, MAX_VERIFICATION_NODES, Variety};
use dropmate_core::engine::time::TimeLimits;
use dropmate_core::engine::{Level, Limits, Report};
use dropmate_core::rules::Game;

/// The node budget for verifying a repertoire move: nodes per millisecond of the hard limit, and
/// the minimum. On one core, such a search takes about a twentieth of that limit.
const VERIFICATION_NODES_PER_MS: u64 = 30;
const MIN_VERIFICATION_NODES: u64 = 1000;

/// A search to run. Time spent waiting for a thread comes off the limits of a move.
#[derive(Clone, Debug)]
pub struct SearchRequest {
    pub game: Arc<Game>,
    pub urgency: Urgency,
    pub time: TimeLimits,
    /// Ends the search at this depth, whatever time is left.
    pub depth: Option<u32>,
    pub level: Level,
    /// How widely to choose among book moves; `None` plays without the book.
    pub book: Option<Variety>,
    /// For the level's errors and the choice among book moves.
    pub seed: u64,
}

impl SearchRequest {
    /// The nodes for each search that verifies a move of the operator's repertoire. `None` plays
    /// without the repertoire, as the lower levels and hints do.
    pub fn repertoire_nodes(&self) -> Option<u64> {
        let nodes = (self.time.hard.as_millis() as u64).saturating_mul(VERIFICATION_NODES_PER_MS);
        (self.level == Level::FULL && self.urgency != Urgency::Hint)
            .then(|| nodes.clamp(MIN_VERIFICATION_NODES, MAX_VERIFICATION_NODES))
    }

    pub fn limits(&self, book: &Arc<Book>) -> Limits {
        // Equal soft and hard limits mean a fixed move time, which is used in full.
        let mut limits = if self.time.soft < self.time.hard || self.urgency == Urgency::Ponder {
            Limits::default().time_limits(self.time)
        } else {
            Limits::default().move_time(self.time.hard)
        };
        limits = limits.level(self.level, self.seed);
        if let Some(depth) = self.depth {
            limits = limits.depth(depth);
        }
        if let Some(variety) = self.book {
            limits = limits.book_from(Arc::clone(book), variety, self.seed);
        }
        limits
    }
}

/// A search's id. The session numbers the searches of games, and the driver numbers those of
/// analyses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SearchId {
    Game(u64),
    Analysis(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SearchFailure {
    Panicked,
    NoThread,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Urgency {
    /// A clock is running, and the search should begin by `start_by`.
    Move {
        start_by: Instant,
    },
    /// Runs when no real-time move needs the thread, and gets a real-time move's priority from
    /// `urgent_from`.
    Correspondence {
        urgent_from: Instant,
    },
    /// A move for the opponent, who has asked for one.
    Hint,
    /// Advice or a review, which somebody waits for.
    Analysis,
    Ponder,
    /// Runs only while nothing else does.
    Study,
}

#[derive(Clone, Debug)]
pub(super) enum SearchEvent {
    /// A depth is complete.
    Progress(Report),
    Done(Report),
    /// The search was stopped for a more urgent one, perhaps before it began.
    Preempted(Option<Report>),
    /// The search panicked, or got no thread from the system.
    Failed,
}
