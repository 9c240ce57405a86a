//! What a search found.

use std::time::Duration;

use super::Score;
use crate::rules::Move;

/// A move, the play that is expected after it, and its score.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Line {
    pub score: Score,
    pub moves: Vec<Move>,
}

/// The state of a search after some depth, or at its end.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The last depth that was finished, in plies.
    pub depth: u32,
    /// The positions entered by a move or a drop, on all threads.
    pub nodes: u64,
    pub elapsed: Duration,
    /// The line to play comes first. Empty if no move is legal.
    pub lines: Vec<Line>,
    /// Whether the move comes from a book or a repertoire, with no search.
    pub is_book: bool,
    /// The move whose score is only a lower bound, since the search ended during its fail-high.
    pub(crate) fail_high: Option<Move>,
}

impl Report {
    pub(crate) fn from_book(line: Line) -> Report {
        Report {
            lines: vec![line],
            is_book: true,
            ..Report::default()
        }
    }

    /// A report of one line, for tests that stand in for the search.
    #[cfg(feature = "test-support")]
    #[doc(hidden)]
    pub fn of_line(depth: u32, score: Score, moves: Vec<Move>) -> Report {
        Report {
            depth,
            lines: vec![Line { score, moves }],
            ..Report::default()
        }
    }

    /// The move to play.
    pub fn best_move(&self) -> Option<Move> {
        self.lines.first()?.moves.first().copied()
    }

    /// The reply that is expected to the best move.
    pub fn ponder_move(&self) -> Option<Move> {
        self.lines.first()?.moves.get(1).copied()
    }

    /// The score of the best move, for the side that plays it.
    pub fn score(&self) -> Option<Score> {
        self.lines.first().map(|line| line.score)
    }

    /// Nodes a second.
    pub fn nps(&self) -> u64 {
        (self.nodes as f64 / self.elapsed.as_secs_f64().max(1e-6)) as u64
    }
}
