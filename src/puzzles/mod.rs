//! Puzzles from reviewed games: the mates and wins that were missed or allowed.
//!
//! `candidates` picks the positions from a review, `solution` proves each and keeps those with a
//! clear answer, and `theme` and `difficulty` describe them. A [`Puzzle`] is plain data, which
//! `chapter` writes as PGN.

mod candidates;
mod chapter;
mod difficulty;
mod puzzle;
mod solution;
#[cfg(test)]
mod tests;
mod theme;

pub use candidates::{ReviewedGame, find};
pub use chapter::{MAX_CHAPTERS, chapter};
pub use difficulty::Difficulty;
pub use puzzle::{Defence, Goal, Origin, Puzzle, SolutionMove, Source, SourceGame, in_order};
pub use theme::Theme;
