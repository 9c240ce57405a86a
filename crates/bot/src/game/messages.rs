//! What goes into a game's state machine, and what comes out.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::policy::level::LevelEvent;
use crate::scoresheet::Scoresheet;
use crate::search::{SearchEvent, SearchRequest};
use crate::view::GameView;
use dropmate_core::rules::Move;
use dropmate_lichess::{
    ChatLine, Command, Error, GameEvent, GameFull, GameId, GameInfo, Room, TimeControl, UserId,
};

/// Correlation id of a search or a move, so that a late answer to an earlier one is ignored.
pub(crate) type OperationId = u64;

#[derive(Debug)]
pub(crate) enum GameInput {
    /// A new stream has replaced the old one.
    Opened {
        full: Box<GameFull>,
        /// Lines that arrived before the `gameFull`.
        early: Vec<GameEvent>,
    },
    OpenFailed(Error),
    /// `None` is a keep-alive.
    Line(Option<GameEvent>),
    /// The stream ended, broke or sent an unreadable line.
    StreamLost(Option<Error>),
    /// This game's entry in the server's list of our games, if that could be read.
    Listed {
        asked: Instant,
        entry: Option<Box<GameInfo>>,
    },
    /// The event stream or the list suggests that the game is over.
    MayBeOver,
    Search(OperationId, SearchEvent),
    MoveAnswered(OperationId, Result<(), Error>),
    CommandFailed(Command, Error),
    /// The game's scoresheet from before a restart or a panic. With a slow disk it arrives after
    /// play has begun.
    Resumed(Arc<Scoresheet>),
    /// The game is a rematch of this one.
    RematchOf(GameId),
    /// The answer to [`GameAction::ReadChat`].
    EarlierChat(Result<Vec<ChatLine>, Error>),
    Tick,
    #[cfg(test)]
    Panic,
}

impl GameInput {
    pub fn may_change_the_view(&self) -> bool {
        matches!(
            self,
            Self::Opened { .. }
                | Self::Line(Some(_))
                | Self::Search(..)
                | Self::Resumed(_)
                | Self::EarlierChat(_)
        )
    }
}

/// Every request here already has its token from the request budget, except `Say`.
#[derive(Debug)]
pub(crate) enum GameAction {
    /// Opens a new stream. The old stream is read until the new one is open.
    Open {
        timeout: Duration,
    },
    PostMove {
        id: OperationId,
        mv: Move,
        draw: bool,
        timeout: Duration,
        /// How long the turn took; `None` if this move has been sent before.
        delay: Option<Duration>,
    },
    /// Aborts the request of the last `PostMove`, so that it does not arrive in a later position.
    CancelPost,
    /// Opens the connection for moves, or keeps it open.
    Ping,
    /// Replaces any search that this game has.
    Search(OperationId, SearchRequest),
    PonderHit,
    CancelSearch,
    Command(Command),
    Say(Room, String),
    /// A line for the player room that skips the queue of chat, where it could go stale.
    SendHint(String),
    /// Fetches the player room of an earlier game.
    ReadChat(GameId),
    Update(GameUpdate),
    End(GameEnd),
}

/// What a running game has to tell the lobby.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum GameUpdate {
    /// The time control and the kind of opponent from `gameFull`, which overrides `gameStart`.
    Identified {
        time_control: TimeControl,
        against_bot: bool,
    },
    /// Asks for a [`GameInput::Listed`]. `flag` is the earliest that we can lose on time, and sets
    /// the request's priority.
    NeedsList {
        flag: Instant,
    },
    /// The moves a second that the game needs, going by its clocks and its opponent's pace.
    MoveRate(f64),
    /// The game cannot be played, and can still be aborted.
    NeedsAbort,
    /// A dormant game is one whose next move is overdue. It is still followed, but holds no slot
    /// and does not delay a shutdown.
    Dormant(bool),
    Level(UserId, LevelEvent),
}

#[derive(Debug)]
pub(crate) enum GameEnd {
    Over(Box<CompletedGame>),
    /// Not a game that we can ever play.
    Unplayable,
    /// The server does not know the game, or its moves cannot be replayed. A later try may succeed.
    GivenUp,
    /// The server answered 403: the token may not play the game.
    Forbidden(Error),
}

#[derive(Debug)]
pub(crate) struct CompletedGame {
    pub view: GameView,
    pub against_person: bool,
    pub in_arena: bool,
}
