//! What passes between the bot and the model of the server.

use crate::lobby::LobbyRequest;
use dropmate_core::rules::Move;
use dropmate_lichess::{Account, Challenge, Command, Event, GameEvent, GameFull, GameId, GameInfo};

/// Names a request, and the stream that it opens if it opens one.
pub(super) type CallId = u64;

#[derive(Clone, Debug)]
pub(super) enum WireRequest {
    Lobby(LobbyRequest),
    OpenEvents,
    OpenGame(GameId),
    /// With the ply that the move was chosen for, which the real API does not carry.
    Move(GameId, Move, usize),
    Command(GameId, Command),
    Chat(GameId),
    Ping,
}

#[derive(Debug)]
pub(super) enum WireReply {
    Ok,
    /// The `gameFull`, and the lines that overtook it.
    GameStream(Box<GameFull>, Vec<GameEvent>),
    Games(Vec<GameInfo>),
    Accounts(Vec<Account>),
    Challenge(Box<Challenge>),
}

#[derive(Debug)]
pub(super) enum WireLine {
    Game(GameEvent),
    Event(Box<Event>),
    KeepAlive,
    End,
}
