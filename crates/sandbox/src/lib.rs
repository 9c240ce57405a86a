//! A stand-in for Lichess: an HTTP server on loopback that speaks the Bot API, oddities included,
//! with real clocks, a referee and sparring opponents.
//!
//! The `faults` feature adds what only tests and benchmarks need: fault injection, network delays,
//! outages, manual time and staging. Without it, `no_faults.rs` takes the place of that module.
//!
//! It shares no type with the client in `lichess`, so that it can catch the client's mistakes.

mod arena;
mod chat;
mod clock;
#[path = "http/connection.rs"]
mod connection;
mod endpoint;
#[cfg_attr(feature = "faults", path = "http/faults/mod.rs")]
#[cfg_attr(not(feature = "faults"), path = "http/no_faults.rs")]
mod faults;
mod games;
#[path = "http/handle.rs"]
mod handle;
#[path = "http/listener.rs"]
mod listener;
mod lobby;
#[path = "http/ndjson.rs"]
mod ndjson;
mod offers;
#[path = "http/opponent.rs"]
mod opponent;
mod options;
mod quota;
mod record;
mod referee;
mod routes;
#[path = "http/seat.rs"]
mod seat;
#[path = "http/tasks.rs"]
mod tasks;
mod terms;
mod time;
mod timers;
mod wire;
mod world;

pub use arena::{Arena, Restriction, Team};
pub use endpoint::Endpoint;
pub use faults::Fault;
#[cfg(feature = "faults")]
pub use faults::{FinishedGame, StreamFault};
pub use handle::Sandbox;
pub use ndjson::StreamTarget;
pub use opponent::Opponent;
pub use options::Options;
pub use quota::{Quota, Quotas, RequestLimit};
pub use record::{
    BotMove, ChallengeRecord, ChallengeStatus, ChatLine, GameRecord, Record, Request,
};
pub use referee::{Referee, Refusal, Status};
pub use seat::Seat;
pub use terms::{Answer, Challenge, Kind, Player, Start, TimeControl};
