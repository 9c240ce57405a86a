//! What `dropmate stats` says about a selection of games. Nothing here does I/O.

mod collector;
mod openings;
mod period;
mod report;
mod text;

pub use collector::{Collector, Latest};
pub use period::Period;
pub use report::StatsReport;
