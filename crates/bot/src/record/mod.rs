//! The record of each game, from its first move to the archive.
//!
//! - `export` makes a scoresheet from the server's copy of a game;
//! - `life` is one game's whole way from play to the archive, and `records` holds all games on it;
//! - `catch_up` finds the games that began and ended without us;
//! - `report` words results for the log, and `shown` lists the games that viewers see.

mod catch_up;
mod export;
mod life;
mod records;
mod report;
mod shown;

pub(super) use catch_up::CatchUp;
pub(super) use records::Records;
