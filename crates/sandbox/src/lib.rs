//! A stand-in for Lichess: an HTTP server on loopback that speaks the Bot API, oddities included,
//! with real clocks, a referee, sparring opponents and faults on demand.
//!
//! It shares no type with the client in `lichess`, so that it can catch the client's mistakes.

mod arena;
mod chat;
mod clock;
mod connection;
mod fault;
mod games;
mod handle;
mod listener;
mod lobby;
mod ndjson;
mod network;
mod offers;
mod opponent;
mod options;
mod quota;
mod record;
mod referee;
mod routes;
mod seat;
mod tasks;
mod terms;
mod time;
mod timers;
mod wire;
mod world;

pub use arena::{Arena, Restriction};
pub use fault::{Endpoint, Fault, StreamFault, StreamTarget};
pub use handle::Sandbox;
pub use opponent::Opponent;
pub use options::Options;
pub use quota::{Quota, Quotas, RequestLimit};
pub use record::{
    BotMove, ChallengeRecord, ChallengeStatus, ChatLine, GameRecord, Record, Request,
};
pub use referee::{Referee, Refusal, Status};
pub use seat::Seat;
pub use terms::{Answer, Challenge, FinishedGame, Kind, Player, Start, TimeControl};
