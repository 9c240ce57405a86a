//! The threads that searches run on. The session's schedule decides what runs when.
//!
//! Every search of every game runs in `pool`, and shares its one transposition table, so neither
//! threads nor memory depend on the number of games. An analysis has a thread and an engine of its
//! own, and takes its turn on a core through `core_queue`.

mod core_queue;
mod event;
mod job;
mod pool;
mod threads;

pub use core_queue::CoreQueue;
pub(crate) use event::{PoolEvent, PoolSender};
pub(crate) use pool::{SearchHook, SearchPool};
