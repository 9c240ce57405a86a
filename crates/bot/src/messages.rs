//! What goes into a [`Session`](super::Session), and what comes out.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use crate::error::BotError;
use crate::policy::arena::ArenaCalendar;
use crate::policy::block_list::{BlockLists, ParsedBlockList};
use crate::policy::colors::ColorHistory;
use crate::policy::controls::Controls;
use crate::policy::level::LevelChoices;
use crate::policy::matchmaking::MatchmakingState;
use crate::policy::orders::{Order, OrderId, OrderOutcome};
use crate::scoresheet::{Scoresheet, StudyOutcome};
use crate::search::{SearchFailure, SearchId, SearchRequest, Urgency};
use dropmate_core::engine::Report;
use dropmate_core::engine::turning_point::TurningPoint;
use dropmate_lichess::{ArenaId, Error, GameId, Reply, Request, StreamItem, UserId};
use dropmate_settings::{Settings, WebhookUrl};

/// Correlation id: ties a reply from the server or the disk to its request, and a line to its
/// stream.
pub type CallId = u64;

/// The present, by the monotonic clock and by the wall clock.
#[derive(Clone, Copy, Debug)]
pub struct Now {
    pub instant: Instant,
    /// The time of day. It is the server's if the machine's clock is wrong.
    pub wall_clock: SystemTime,
}

#[derive(Debug)]
pub enum Input {
    /// The deadline of `poll_timeout` has come.
    Tick,
    /// The one answer to an [`Action::Send`].
    Reply(CallId, Result<Reply, Error>),
    Stream(CallId, StreamItem),
    /// The one answer to an [`Action::Store`]. An error is a message for the operator.
    Stored(CallId, Result<StoreReply, String>),
    /// The account that the token belonged to in an earlier run. It is shown until login.
    KnownAccount(UserId),
    /// The learnt book has been loaded, or there is none.
    BookRead,
    /// A depth is complete.
    SearchProgress(SearchId, Report),
    /// The one answer to an [`Action::StartSearch`].
    SearchEnded(SearchId, Result<Report, SearchFailure>),
    /// Why no search thread can be started, or `None` once one can.
    SearchThreads(Option<String>),
    /// An analysis, which has a thread and an engine of its own, asks for its turn on a core.
    CoreWanted(SearchId, Urgency),
    /// An analysis has finished its search, or has stopped waiting for a core.
    CoreReturned(SearchId),
    /// The one answer to an [`Action::FindAdvice`].
    Advice(GameId, Option<TurningPoint>),
    /// The study of a game is over. It may have waited through a restart.
    Studied(GameId, StudyOutcome),
    /// The current contents of the control folder, which may be unchanged.
    Controls(Controls),
    /// The control folder cannot be read. The last controls stay in force.
    ControlsUnreadable,
    Order(OrderId, Order),
    /// The one answer to an [`Action::Notify`].
    Notified(Result<(), Error>),
    /// The one answer to an [`Action::FetchBlockList`], with its URL. An error is a message for the
    /// operator.
    BlockList(String, Result<ParsedBlockList, String>),
    Reload(Arc<Settings>),
    /// Take no new games, and exit once the real-time ones are over.
    Stop,
}

#[derive(Debug)]
pub enum Action {
    /// The request already has its token from the budget. For a stream, `timeout` covers only the
    /// response's head.
    Send {
        call: CallId,
        request: Request,
        timeout: Duration,
    },
    /// Abandons a request or closes a stream. Whatever still comes for it is ignored.
    Close(CallId),
    /// A job for the disk. The jobs must be carried out in order.
    Store(CallId, StoreRequest),
    StartSearch {
        id: SearchId,
        threads: usize,
        request: SearchRequest,
    },
    /// The analysis that asked may search on one core, until it is stopped.
    GrantCore(SearchId),
    StopSearch(SearchId),
    /// The opponent has played the move that this search was pondering on.
    PonderHit(SearchId),
    /// Looks for the move at which the opponent lost this game.
    FindAdvice(Arc<Scoresheet>),
    /// A game that was played at full strength throughout is over, and the book may learn from it.
    Learn(Arc<Scoresheet>),
    /// The one answer to an [`Input::Order`].
    Answer(OrderId, OrderOutcome),
    /// Posts a message for the operator.
    Notify(WebhookUrl, String),
    FetchBlockList(String),
    /// The session is over, and is not to be used again.
    Exit(Result<(), BotError>),
}

/// A job for the disk. Where the settings keep no such file, it does nothing and succeeds.
#[derive(Clone, Debug)]
pub enum StoreRequest {
    /// Opens the account's folder. Migrating the files of dropmate 0.1 into it may take long.
    Open(UserId),
    /// Locks the account's folder against other bots.
    Lock,
    LoadState,
    SaveMatchmaking(MatchmakingState),
    SaveLevels(LevelChoices),
    SaveColors(ColorHistory),
    SaveCalendar(ArenaCalendar),
    SaveBlockLists(BlockLists),
    LoadArenas,
    /// Adds an arena to the stored list of joined arenas (`true`), or removes it.
    SetArena(ArenaId, bool),
    LoadJournal,
    /// Notes a game of which only the id is known. The journal has no entry for it yet.
    AddToJournal(GameId),
    SaveToJournal(Arc<Scoresheet>),
    RemoveFromJournal(GameId),
    Archive(Arc<Scoresheet>),
    /// Adds the outcome of its study to a game that the archive already has.
    AddStudy(GameId, StudyOutcome),
    /// Whether the archive has the game that began at this time.
    IsArchived(GameId, SystemTime),
    /// Loads the catch-up's high-water mark. The value is the initial mark if there is neither a
    /// stored mark nor an archived game.
    LoadMark(u64),
    SaveMark(u64),
}

#[derive(Clone, Debug)]
pub enum StoreReply {
    Done,
    State(Box<StoredState>),
    Arenas(Vec<ArenaId>),
    /// `None` stands for a game of which only the id was known, or whose file is damaged.
    Journal(Vec<(GameId, Option<Scoresheet>)>),
    IsArchived(bool),
    Mark(u64),
}

/// What earlier runs have saved.
#[derive(Clone, Debug, Default)]
pub struct StoredState {
    pub matchmaking: MatchmakingState,
    pub levels: LevelChoices,
    pub colors: ColorHistory,
    pub calendar: ArenaCalendar,
    /// The arenas that may still pair us.
    pub joined_arenas: Vec<ArenaId>,
    pub block_lists: BlockLists,
}
