//! What the bot keeps on disk. Every call blocks, so none belongs on the path of a move.

mod archive;
mod arenas;
mod atomic;
pub mod pgn;
mod state;

pub use archive::Archive;
pub use arenas::Arenas;
pub use state::{Persistent, StateFile};
