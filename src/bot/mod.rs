//! The bot: its settings, its policies and the running service.

mod alarm;
mod cores;
mod entry;
mod error;
mod game;
mod guard;
mod handle;
mod lobby;
pub(crate) mod page;
pub mod policy;
mod service;
pub mod settings;
pub mod status;
pub mod store;
mod timings;
mod traffic;
pub mod watch;

pub use entry::{Bot, GameSetup};
pub use error::BotError;
pub use handle::Handle;
pub use timings::Timings;
