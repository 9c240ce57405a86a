//! What `dropmate stats` says about a selection of games. Nothing here does I/O.

mod period;
mod report;
mod text;

pub use period::Period;
pub use report::{Collector, Report};
