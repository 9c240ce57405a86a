//! Reviews games: an evaluation after each move, and for each mistake its mark and a better line.
//!
//! `analysis` searches every position, `judgement` turns the scores into a [`Review`], which is
//! plain data, and `annotate` writes that as PGN.

mod analysis;
mod annotate;
mod judgement;
#[cfg(test)]
mod tests;

pub use analysis::Analyser;
pub use annotate::annotate;
pub use judgement::{Mark, Mistake, MoveReview, Review};
