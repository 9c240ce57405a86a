//! Alpha-beta search on one thread.
//!
//! `deepening` runs iterative deepening at the root. `pvs` holds the main search and every step
//! that recurses into it, and `quiescence` the search at the leaves. `pruning` and `reduction` only
//! decide, and `history_update` feeds the move ordering.

mod deepening;
mod history_update;
mod node;
mod pruning;
mod pvs;
mod quiescence;
mod reduction;
mod root_moves;
mod searcher;
mod shared;
mod stack;
mod thread;

pub(super) use searcher::{Searcher, ThreadData};
pub(super) use shared::SharedSearch;
pub(super) use thread::search_thread;
