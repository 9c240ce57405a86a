//! The bot: its settings, its policies and the running service.

mod entry;
mod error;
mod handle;
pub mod policy;
pub mod settings;
pub mod status;
pub mod store;
mod timings;
pub mod watch;

pub use entry::{Bot, GameSetup};
pub use error::BotError;
pub use handle::Handle;
pub use timings::Timings;
