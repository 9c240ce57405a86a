//! What the bot keeps on disk. Every call blocks, so none belongs on the path of a move.

mod account;
mod adoption;
mod archive;
mod arenas;
mod atomic;
mod book;
mod catch_up;
mod control;
mod journal;
mod lock;
mod lookup;
mod old_layout;
mod orders;
pub mod pgn;
mod requests;
mod state;

pub use account::{AccountKey, account_of_token, separate_archive, server_name};
pub use adoption::{OpenError, open_account};
pub use archive::Archive;
pub use arenas::JoinedArenas;
pub use atomic::create_private;
pub use book::{BookFile, MAX_LEARNT_POSITIONS};
pub use catch_up::CatchUpMarks;
pub use control::ControlFolder;
pub use journal::Journal;
pub use lock::{FolderInUse, StateLock};
pub use lookup::{AccountFiles, LookupError, find_account};
pub use requests::carry_out;
pub use state::{Persistent, StateFile};
