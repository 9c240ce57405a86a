//! The bot: its settings, its policies and the running service.

mod alarm;
mod entry;
mod error;
mod game;
mod guard;
mod lobby;
pub mod policy;
mod runtime;
pub mod store;
mod timings;
mod traffic;
pub mod view;

pub use entry::{Bot, GameSetup};
pub use error::BotError;
pub use runtime::handle::Handle;
pub use timings::Timings;
