//! A game of the bot's as PGN, with clocks and evaluations in the usual `[%clk]` and `[%eval]`.

mod read;
#[cfg(test)]
pub(crate) mod tests;
mod write;

pub use read::from_raw;
pub(super) use read::read;
pub(super) use write::timestamp;
pub use write::write;
