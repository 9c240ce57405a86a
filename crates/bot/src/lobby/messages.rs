//! What goes into the lobby's state machine, and what comes out.

use std::time::Duration;

use crate::game::{GameEnd, GameInput, GameUpdate};
use crate::messages::StoredState;
use crate::policy::arena::ArenaCalendar;
use crate::policy::colors::ColorHistory;
use crate::policy::controls::Controls;
use crate::policy::level::LevelChoices;
use crate::policy::matchmaking::{MatchmakingState, Proposal};
use crate::policy::orders::{Order, OrderId, OrderOutcome};
use crate::scoresheet::GameResult;
use dropmate_lichess::{
    Account, Arena, ArenaEntry, ArenaId, Challenge, ChallengeId, Command, DeclineReason, Error,
    Event, GameId, GameInfo, Player, Reply, Request, UserId,
};

#[derive(Debug)]
pub(crate) enum LobbyInput {
    /// The event stream is open, and about to replay games and challenges.
    Connected,
    Disconnected,
    Event(Event),
    /// A line of the event stream was unreadable.
    EventLost,
    Accepted(ChallengeId, Result<(), Error>),
    /// The answer to the last [`LobbyRequest::Outbox`].
    OutboxReply(Result<(), Error>),
    GameList(Result<Vec<GameInfo>, Error>),
    Account(Result<Account, Error>),
    Bots(Result<Vec<Account>, Error>),
    Users(Result<Vec<Player>, Error>),
    Created(Result<Challenge, Error>),
    /// The answer to [`LobbyAction::LoadArenas`].
    Arenas(Vec<ArenaId>),
    ArenaRead(Result<Option<Box<Arena>>, Error>),
    ArenaJoined(Result<(), Error>),
    Update(GameId, GameUpdate),
    /// A game's own stream has shown its end. `GameExited` follows.
    GameOver(GameId, GameResult),
    GameExited(GameId, GameExit),
    /// The state that earlier runs saved. It comes once, and with a slow disk after other inputs.
    Stored(Box<StoredState>),
    Reloaded,
    Controls(Controls),
    Order(OrderId, Order),
    /// The answer to [`LobbyRequest::Order`].
    OrderSent(Result<Reply, Error>),
    Stop,
    Tick,
}

/// Why a game's state machine ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum GameExit {
    /// The game is over, or can never be played.
    Finished,
    /// The game is started again if the server still lists it.
    Retryable,
    Panicked,
}

impl From<&GameEnd> for GameExit {
    fn from(ending: &GameEnd) -> Self {
        match ending {
            GameEnd::Over { .. } | GameEnd::Unplayable => Self::Finished,
            GameEnd::GivenUp | GameEnd::Forbidden(_) => Self::Retryable,
        }
    }
}

#[derive(Debug)]
pub(crate) enum LobbyAction {
    Send(LobbyRequest),
    StartGame(GameInfo),
    ToGame(GameId, GameInput),
    ReopenEvents,
    SaveMatchmaking(MatchmakingState),
    SaveLevels(LevelChoices),
    SaveColors(ColorHistory),
    SaveCalendar(ArenaCalendar),
    LoadArenas,
    RememberArena(ArenaId),
    ForgetArena(ArenaId),
    Answer(OrderId, OrderOutcome),
    /// A notification about an arena, for the operator.
    Notify(String),
    Exit,
}

/// A request that has its token from the budget. Each is answered by exactly one [`LobbyInput`].
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum LobbyRequest {
    Accept(ChallengeId),
    Outbox(OutboxRequest),
    GameList { timeout: Duration },
    Account,
    Bots,
    Users(Vec<UserId>),
    Create(Proposal),
    Arena(ArenaId),
    JoinArena(ArenaEntry),
    Order(Request),
}

impl LobbyRequest {
    pub fn to_request(&self) -> Request {
        match self.clone() {
            Self::Accept(id) => Request::Accept(id),
            Self::Outbox(OutboxRequest::Decline(id, reason)) => Request::Decline(id, reason),
            Self::Outbox(OutboxRequest::Cancel(id)) => Request::Cancel(id),
            Self::Outbox(OutboxRequest::Abort(id)) => Request::Command(id, Command::Abort),
            Self::Outbox(OutboxRequest::LeaveArena(id)) => Request::WithdrawArena(id),
            Self::GameList { .. } => Request::Playing,
            Self::Account => Request::Account,
            Self::Bots => Request::OnlineBots,
            Self::Users(ids) => Request::Users(ids),
            Self::Create(offer) => Request::CreateChallenge(offer.user.clone(), offer.challenge()),
            Self::Arena(id) => Request::Arena(id),
            Self::JoinArena(entry) => Request::JoinArena(entry),
            Self::Order(request) => request,
        }
    }
}

/// A request of the outbox, which retries it until the server answers.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum OutboxRequest {
    Decline(ChallengeId, DeclineReason),
    Cancel(ChallengeId),
    Abort(GameId),
    LeaveArena(ArenaId),
}
