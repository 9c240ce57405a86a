//! Search results as a game uses them: the chosen move and its score.

use dropmate_core::engine::{Report, Score};
use dropmate_core::rules::Move;

/// A score from our side, and the depth of its search. Unlike a `Report` it is `Copy`, so one is
/// kept for each move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct SearchedScore {
    pub score: Score,
    pub depth: u32,
}

impl SearchedScore {
    /// `None` for a book move, which has depth 0 and no real score.
    pub fn of(report: &Report) -> Option<Self> {
        let (score, depth) = (report.score()?, report.depth);
        (depth > 0).then_some(Self { score, depth })
    }
}

/// The move to play.
#[derive(Clone, Debug)]
pub(super) struct Choice {
    pub mv: Move,
    pub searched: Option<SearchedScore>,
    pub is_book: bool,
    /// The reply that we expect.
    pub ponder_move: Option<Move>,
}

impl Choice {
    pub fn unsearched(mv: Move) -> Self {
        Self {
            mv,
            searched: None,
            is_book: false,
            ponder_move: None,
        }
    }
}
