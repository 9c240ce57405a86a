//! Every game of the archive, through an SQLite index. The PGN files are the truth: the index
//! follows them, and is rebuilt when it is missing or damaged.
//!
//! `files` lists and reads the archive, `index` stores what they say, `query` asks it, and `cache`
//! keeps the two in step. Every call blocks.

mod cache;
mod entry;
mod files;
mod index;
mod query;
mod rating;
#[cfg(test)]
mod tests;

pub use cache::{GameHistory, HistoryError, INDEX_FILE};
pub use entry::{IndexedGame, ResultCounts, ResultRow};
pub use files::{SkippedInput, pgn_files};
pub use index::Index;
pub use query::Filter;
pub use rating::{RatingHistory, RatingPoint};
