//! The engine, through the library and through `dropmate-uci`.

#[path = "../common/mod.rs"]
mod common;
mod search;
mod uci;
mod xboard;
