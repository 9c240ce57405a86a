//! The search pool: every search of every game runs on its threads, and shares its one
//! transposition table, so neither threads nor memory depend on the number of games.

mod handle;
mod pool;
mod schedule;
mod threads;

pub(super) use handle::{SearchHandle, SearchPoolHandle};
pub(super) use pool::{SearchHook, SearchPool};
