//! The bot's decisions, sans I/O: the time comes as an argument, and requests leave as values.
//!
//! [`Session`] is the whole bot. It routes between the `lobby`, each `game`, the `record` of each
//! game and the `schedule` of searches, which apply the rules of `policy`. `scoresheet` is what is
//! stored of a game, and `view` is what is shown.

// A test needs one `Instant` to count from.
#![cfg_attr(test, allow(clippy::disallowed_methods))]

mod alarm;
mod budget;
mod chat_queue;
mod context;
mod error;
mod game;
mod lag;
mod lobby;
mod messages;
mod network;
mod notify;
pub mod policy;
mod reconnect;
mod record;
mod schedule;
pub mod scoresheet;
mod search;
mod session;
mod timings;
mod unix_time;
pub mod view;

pub use error::BotError;
pub use game::GameSetup;
pub use messages::{Action, CallId, Input, Now, StoreReply, StoreRequest, StoredState};
pub use search::{SearchFailure, SearchId, SearchRequest, Urgency};
pub use session::{GameSetups, Session};
pub use timings::Timings;
