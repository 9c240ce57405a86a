//! The bot.
//!
//! `game`, `lobby`, `policy` and the small modules beside them only decide: they are told the time
//! and do no I/O. `runtime` carries the decisions out. `view` is what is shown, and `store` what
//! is kept.

mod alarm;
mod budget;
mod chat_queue;
mod error;
mod game;
mod lag;
mod lobby;
mod network;
pub mod policy;
mod reconnect;
mod runtime;
mod search;
#[cfg(feature = "test-support")]
pub mod simulation;
pub mod store;
mod timings;
pub mod view;

pub use error::BotError;
pub use game::GameSetup;
pub use runtime::{Bot, Handle};
#[cfg(feature = "test-support")]
pub use timings::Timings;
