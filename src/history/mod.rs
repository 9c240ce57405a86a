//! Every game of the archive, through an SQLite index. The PGN files are the truth: the index
//! follows them, and is rebuilt when it is missing or damaged.
//!
//! `listing` finds the files, `files` reads them, `index` stores what they say, `query` asks it, and
//! `cache` keeps the two in step. Every call blocks.

mod cache;
mod entry;
mod files;
mod index;
mod listing;
mod opening;
mod parallel;
mod post_mortem;
mod query;
mod rating;
mod summary;
#[cfg(test)]
mod tests;

pub use cache::{GameHistory, HistoryError, INDEX_FILE};
pub use entry::{IndexedGame, ResultCounts};
pub use index::Index;
pub use listing::{SkippedInput, pgn_files};
pub use opening::{OPENING_PLIES, Opening, OpeningKeys};
pub use post_mortem::PostMortem;
pub use query::{Filter, opponent_name};
pub use rating::{RatingHistory, RatingPoint};
pub use summary::ResultRow;
