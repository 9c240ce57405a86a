//! A typed client for the parts of the Lichess API that a bot needs.
//!
//! It makes single requests and reads single streams. When to retry is the caller's decision, and
//! [`Error`] tells it what it needs for that, above all whether the request may have arrived.

mod account;
mod arena;
mod challenge;
mod client;
mod error;
mod event;
mod export;
mod game;
mod id;
mod lenient;
mod ndjson;
mod profile;
mod refusal;
mod request;
mod scope;
mod server_clock;
mod stream;
mod text;
mod token;
mod transport;

pub use account::{Account, Perf, Player, TokenInfo};
pub use arena::Arena;
pub use challenge::{Challenge, DeclineReason, NewChallenge, Speed, TimeControl, Variant};
pub use client::{Client, Command};
pub use error::Error;
pub use event::{Event, GameInfo, OpponentInfo};
pub use export::{ExportedGame, ExportedPlayer, GamePage};
pub use game::{ChatLine, Expiration, GameEvent, GameFull, GameState, Room, Side, Status};
pub use id::{ArenaId, ChallengeId, GameId, IdError, UserId};
pub use ndjson::{LineReader, MAX_LINE_BYTES, NdjsonLine};
pub use profile::{BIOGRAPHY, how_to_get_listed, profile_link};
pub use request::{ArenaEntry, Reply, Request, StreamItem};
pub use scope::{ARENA_SCOPE, PLAY_SCOPE, TOKEN_VARIABLE, how_to_get_a_token, token_link};
pub use stream::Stream;
pub use text::{MAX_CHAT_CHARS, printable};
pub use token::{Token, TokenError};
pub use transport::{certificate_warning, is_unencrypted, proxy_error};
