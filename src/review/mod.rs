//! Reviews games: an evaluation after each move, and for each mistake its mark, a better line and
//! the refutation. The turning point, the study and the puzzles all start from this one analysis.
//!
//! `tree` backs the searches up along the game, `deepening` decides which of them to repeat with
//! more nodes, and `analyser` runs them. `judgement` turns the scores into a [`Review`], which is
//! plain data. `summary`, `turning_point` and `study` read it, and `annotate` writes it as PGN.

mod analyser;
#[cfg(feature = "service")]
mod annotate;
mod chances;
mod deepening;
mod judgement;
mod study;
mod summary;
#[cfg(all(test, feature = "service"))]
mod tests;
mod tree;
mod turning_point;

pub use analyser::{Analyser, DEFAULT_NODES, Search, analyse, background_nodes, search_now};
#[cfg(feature = "service")]
pub use annotate::annotate;
pub use chances::{logistic, winning_chances};
pub use judgement::{Mark, Mistake, MoveReview, Review, Verdict};
pub use study::plan_extensions;
pub use summary::SideSummary;
pub use tree::{ScoredLine, best_line, game_until, score_of};
