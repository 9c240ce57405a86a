//! What goes into a game's state machine, and what comes out.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::bot::search::{SearchEvent, SearchRequest};
use crate::bot::view::GameView;
use crate::engine::Level;
use crate::lichess::{Command, Error, GameEvent, GameFull, GameInfo, Room, TimeControl, UserId};
use crate::rules::Move;

/// Correlation id: tells the answer to one search or move from that to an earlier one.
pub(in crate::bot) type OperationId = u64;

#[derive(Debug)]
pub(in crate::bot) enum GameInput {
    /// A new stream has replaced the old one.
    Opened {
        full: Box<GameFull>,
        /// Lines that overtook the `gameFull`.
        early: Vec<GameEvent>,
    },
    OpenFailed(Error),
    /// `None` is a keep-alive.
    Line(Option<GameEvent>),
    /// The stream ended, broke or sent something unreadable.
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
    Tick,
}

/// The requests among these have been paid for, except `Say`.
#[derive(Debug)]
pub(in crate::bot) enum GameAction {
    /// Opens a new stream, reading the old one until then.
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
    /// Cuts off the request of the last `PostMove`, in case it has not arrived yet.
    CancelPost,
    /// Opens the connection for moves, or keeps it open.
    Ping,
    /// Replaces any search that this game has.
    Search(OperationId, SearchRequest),
    PonderHit,
    CancelSearch,
    Command(Command),
    Say(Room, String),
    Update(GameUpdate),
    End(Ending),
}

/// What a running game has to tell the lobby.
#[derive(Clone, Debug, PartialEq)]
pub(in crate::bot) enum GameUpdate {
    /// From the game's own stream, which knows better than the event did.
    Identified {
        time_control: TimeControl,
        against_bot: bool,
    },
    /// Asks for a [`GameInput::Listed`], on behalf of a flag that may fall at this moment.
    NeedsList {
        flag: Instant,
    },
    /// The game cannot be played, and can still be aborted.
    NeedsAbort,
    /// A dormant game is still followed, but holds no slot and does not delay a stop.
    Dormant(bool),
    LevelChosen(UserId, Level),
}

#[derive(Debug)]
pub(in crate::bot) enum Ending {
    Over {
        game: Arc<GameView>,
        against_person: bool,
    },
    /// Not a game that we can ever play.
    Unplayable,
    /// The server does not know it, or we cannot follow it. It may be worth another try later.
    GivenUp,
}
