//! Alpha-beta search on one thread.
//!
//! `deepening` runs iterative deepening at the root. `pvs` is the main search, with its steps in
//! `node_pruning`, `move_loop` and `singular`, and `quiescence` is the search at the leaves.
//! `move_pruning` queries the pruning net, `pruning` and `reduction` hold the conditions and
//! margins, `deferred` reorders moves, and `history_update` updates the history tables. `leaves`
//! gives the trainer the positions that the search evaluates.
//!
//! A large step with several callers runs in a `Cpu::run` of its own. Inlined into each caller, it
//! would double the hot code and miss the instruction cache far more often.

mod deepening;
mod deferred;
mod history_update;
mod leaves;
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

pub use leaves::Leaf;
pub(super) use searcher::{Searcher, ThreadData};
pub(super) use shared::SharedSearch;
pub use thread::{search_thread, threads_that_fit};
