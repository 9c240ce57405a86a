//! A stand-in for Lichess that speaks the Bot API, oddities included.
//!
//! [`World`] is the model of the server. It is told the time, takes calls, and gives replies and
//! outputs; it does no I/O. The simulation drives it in virtual time. The `http` module puts it on
//! loopback, with real clocks and sparring opponents.
//!
//! It shares no type with the client in `lichess`, so that it can catch the client's mistakes.

mod arena;
mod chat;
mod clock;
mod endpoint;
mod fault;
mod flood;
mod games;
#[cfg(feature = "http")]
mod http;
mod lobby;
mod offers;
mod options;
mod quota;
mod record;
mod referee;
mod routes;
mod streams;
mod terms;
mod time;
mod timers;
mod wire;
mod world;

pub use arena::{Arena, Restriction, Team};
pub use endpoint::Endpoint;
pub use fault::Fault;
pub use games::{Actor, FinishedGame};
#[cfg(feature = "faults")]
pub use http::StreamFault;
#[cfg(feature = "http")]
pub use http::{Sandbox, Seat};
pub use options::Options;
pub use quota::{Quota, Quotas, RequestLimit};
pub use record::{
    BotMove, ChallengeRecord, ChallengeStatus, ChatLine, GameRecord, Record, Request,
};
pub use referee::{Referee, Refusal, Status};
pub use routes::{Call, Reply};
pub use streams::{GameSnapshot, Line, StreamId, StreamTarget};
pub use terms::{Answer, Challenge, Kind, Opponent, Player, Start, TimeControl};
pub use world::{Output, World};
