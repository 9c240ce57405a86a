//! What the bot keeps on disk. Every call blocks, so none belongs on the path of a move.

mod archive;
mod arenas;
mod atomic;
mod book;
mod catch_up;
mod control;
mod journal;
mod lock;
pub mod pgn;
mod state;

pub use archive::Archive;
pub use arenas::Arenas;
pub use book::{BookFile, MAX_LEARNT_POSITIONS};
pub use catch_up::CatchUpMarks;
pub use control::ControlFolder;
pub use journal::Journal;
pub use lock::{FolderInUse, StateLock};
pub use state::{Persistent, StateFile};
