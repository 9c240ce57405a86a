//! A game of the bot's as PGN, with clocks and evaluations in the usual `[%clk]` and `[%eval]`.

mod read;
#[cfg(test)]
pub(crate) mod tests;
mod write;

pub(super) use read::read;
pub use read::{clock, from_raw};
pub(super) use write::timestamp;
pub use write::write;
