//! Alpha-beta search on one thread.
//!
//! `deepening` runs iterative deepening at the root. `pvs` holds the main search, whose steps are
//! `node_pruning`, `move_loop` and `singular`, and `quiescence` the search at the leaves.
//! `move_pruning` asks the pruning net, `pruning` and `reduction` only decide, `deferred` reorders
//! the moves, and `history_update` feeds the move ordering.
//!
//! A large step that several others use runs in a `Cpu::run` of its own. Inlined into each, the hot
//! code would be twice the size, and would miss the instruction cache far more often.

mod deepening;
mod deferred;
mod history_update;
mod move_loop;
mod move_pruning;
mod node;
mod node_pruning;
mod pruning;
mod pvs;
mod quiescence;
mod reduction;
mod root_moves;
mod searcher;
mod shared;
mod singular;
mod stack;
mod thread;

pub(super) use searcher::{Searcher, ThreadData};
pub(super) use shared::SharedSearch;
pub use thread::{search_thread, threads_that_fit};
