//! The parts of the Lichess API that a bot needs, as plain values. Nothing here does I/O.
//!
//! [`Error`] tells the caller what it needs to decide on a retry, above all whether the request may
//! have arrived.

mod account;
mod arena;
mod challenge;
mod decline_reason;
mod error;
mod event;
mod export;
mod game;
mod id;
mod lenient;
mod profile;
mod refusal;
mod request;
mod scope;
mod text;
mod time_control;
mod token;
mod token_bucket;
mod variant;

pub use account::{Account, Perf, Player, TokenInfo};
pub use arena::{Arena, ArenaClock, ArenaEntry, Standing, TeamBattle, TeamEntry};
pub use challenge::{Challenge, NewChallenge};
pub use decline_reason::DeclineReason;
pub use error::{Error, ErrorReply};
pub use event::{Event, GameInfo, OpponentInfo};
pub use export::{ExportedGame, ExportedPlayer, GamePage, MAX_PLIES};
pub use game::{ChatLine, Expiration, GameEvent, GameFull, GameState, Room, Side, Status};
pub use id::{ArenaId, ChallengeId, GameId, IdError, TeamId, UserId};
pub use profile::{BIOGRAPHY, how_to_get_listed, profile_link};
pub use request::{Command, Reply, Request, StreamItem};
pub use scope::{
    ARENA_SCOPE, PLAY_SCOPE, TEAM_SCOPE, TOKEN_VARIABLE, how_to_get_a_token, token_link,
};
pub use text::{MAX_CHAT_CHARS, chat_line, printable};
pub use time_control::{Speed, TimeControl};
pub use token::{Token, TokenError};
pub use token_bucket::TokenBucket;
pub use variant::Variant;
