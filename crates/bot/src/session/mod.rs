//! The whole bot as one state machine. Inputs and the time go in; actions, the next deadline and a
//! snapshot come out. The service's driver and the simulation both run it.
//!
//! This file routes between the parts. Each part is level-triggered: after every input it compares
//! its state with what should be happening, and acts on the difference.

mod account;
mod block_lists;
mod event_stream;
mod game_stream;
mod games;
mod lobby;
mod login;
mod searches;
mod state_files;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tracing::{info, warn};

use self::account::AccountWatch;
use self::block_lists::BlockListFetcher;
use self::event_stream::EventStream;
use self::games::FollowedGame;
use self::login::{Login, LoginOutcome};
use self::searches::Searches;
use self::state_files::StateFiles;
use super::alarm::Alarm;
use super::chat_queue::ChatQueue;
use super::context::{Caller, SessionContext, StoreCaller};
use super::error::BotError;
use super::game::{GameInput, GameSetup};
use super::lobby::{Lobby, LobbyInput};
use super::messages::{Action, CallId, Input, Now, StoreReply, StoreRequest};
use super::notify::{Alerts, Health, NotificationQueue};
use super::policy::controls::Controls;
use super::policy::orders::{Obstacle, OrderOutcome};
use super::record::{CatchUp, Records};
use super::timings::Timings;
use super::view::{Queued, Slots, Snapshot};
use dropmate_lichess::{ArenaId, Error, Event, GameId, Reply, Request, Room, StreamItem, UserId};
use dropmate_settings::{NotifyEvent, Settings};

/// How long play waits for the lock on the account's folder, and then for the stored state. A
/// second event stream would end another bot's, and a pause should be known before the first
/// challenge. But clocks may be running, so play then starts, and late state is merged when it
/// comes.
const LOCK_WAIT: Duration = Duration::from_secs(5);
const READ_WAIT: Duration = Duration::from_secs(2);

/// A callback that gives each game's rules and level as it starts. It must not block.
pub type GameSetups = Arc<dyn Fn(&GameId) -> GameSetup + Send + Sync>;

#[derive(Debug)]
enum SessionStage {
    LoggingIn(Box<Login>),
    /// Waiting for the disk. The deadline is set once the account's folder has been opened.
    Loading(Option<Instant>),
    Playing,
    /// The lobby has stopped. Pending chat and writes have until this deadline.
    Closing(Instant),
    /// The bot has a fatal error. It waits until this deadline for the notification to be sent.
    Failing(Instant, BotError),
    Exited,
}

/// A queued input for the lobby's or a game's state machine.
#[derive(Debug)]
enum Routed {
    Lobby(LobbyInput),
    Game(GameId, GameInput),
}

impl From<(GameId, GameInput)> for Routed {
    fn from((id, input): (GameId, GameInput)) -> Self {
        Self::Game(id, input)
    }
}

pub struct Session {
    cx: SessionContext,
    stage: SessionStage,
    known_account: Option<UserId>,
    /// `account` and `lobby` are `None` until login.
    account: Option<AccountWatch>,
    lobby: Option<Lobby>,
    lobby_wake: Option<Instant>,
    /// The lobby's queue after its last step.
    queue: Vec<Queued>,
    games: BTreeMap<GameId, FollowedGame>,
    game_setup: GameSetups,
    /// Inputs on their way to the lobby and the games. They wait here until play begins.
    inbox: VecDeque<Routed>,
    events: EventStream,
    searches: Searches,
    chat: ChatQueue,
    records: Records,
    catch_up: CatchUp,
    files: StateFiles,
    /// `None` until the control folder has been read.
    controls: Option<Controls>,
    block_lists: BlockListFetcher,
    alerts: Alerts,
    notifications: NotificationQueue,
    has_book: bool,
}

impl Session {
    /// A session that is about to log in. The same `seed` and inputs give the same actions.
    pub fn new(
        settings: Arc<Settings>,
        timings: Timings,
        game_setup: GameSetups,
        seed: u64,
        now: Now,
    ) -> Self {
        let mut cx = SessionContext::new(settings, timings, fastrand::Rng::with_seed(seed), now);
        let mut session = Self {
            stage: SessionStage::LoggingIn(Box::new(Login::new(&mut cx))),
            known_account: None,
            account: None,
            lobby: None,
            lobby_wake: None,
            queue: Vec::new(),
            games: BTreeMap::new(),
            game_setup,
            inbox: VecDeque::new(),
            events: EventStream::new(&mut cx),
            searches: Searches::new(cx.settings.engine.threads),
            chat: ChatQueue::default(),
            records: Records::default(),
            catch_up: CatchUp::new(&cx),
            files: StateFiles::default(),
            controls: None,
            block_lists: BlockListFetcher::default(),
            alerts: Alerts::new(&cx),
            notifications: NotificationQueue::default(),
            has_book: false,
            cx,
        };
        session.block_lists.reload(&session.cx);
        session.handle(now, Input::Tick);
        session
    }

    /// Takes one input, and does whatever has fallen due. [`Self::poll_action`] has the outcome.
    pub fn handle(&mut self, now: Now, input: Input) {
        self.cx.alarm = Alarm::new(now.instant);
        self.cx.wall_clock = now.wall_clock;
        self.apply(input);
        self.advance_stage();
        self.route();
        self.tick_machines();
        loop {
            self.route();
            // Clear the wake-up time before each pass of this loop: every part sets its deadline
            // again in `advance_parts`.
            self.cx.alarm.wake = None;
            self.advance_parts();
            if self.inbox.is_empty() || !matches!(self.stage, SessionStage::Playing) {
                return;
            }
        }
    }

    pub fn poll_action(&mut self) -> Option<Action> {
        self.cx.actions.pop_front()
    }

    /// When to call [`Self::handle`] with [`Input::Tick`], unless another input comes first.
    pub fn poll_timeout(&self) -> Option<Instant> {
        let games = self.games.values().map(|game| game.wake);
        games
            .chain([self.lobby_wake, self.cx.alarm.wake])
            .flatten()
            .min()
    }

    /// What viewers see. It is derived from the parts, and nothing reads it back.
    pub fn snapshot(&self) -> Snapshot {
        let (account, lobby, controls) = (
            self.account.as_ref(),
            self.lobby.as_ref(),
            self.controls.as_ref(),
        );
        let no_slots = Slots {
            limit: self.cx.settings.challenge.concurrency,
            ..Slots::default()
        };
        Snapshot {
            account: (account.map(|account| account.name.clone()))
                .or_else(|| self.known_account.as_ref().map(UserId::to_string)),
            is_unlisted: account.is_some_and(AccountWatch::is_unlisted),
            connected: lobby.is_some_and(Lobby::is_connected)
                && !matches!(self.stage, SessionStage::Failing(..) | SessionStage::Exited),
            offline_since: self.events.offline_since(),
            stopping: lobby.is_some_and(Lobby::is_stopping),
            paused: controls.is_some_and(|controls| controls.paused),
            blocked: controls.map_or(0, |controls| controls.blocked.len()),
            rating: lobby.and_then(Lobby::rating),
            rating_diff: self.records.last_rating_diff(),
            archive_error: self.records.archive_error().map(str::to_owned),
            search_error: self.searches.error(),
            slots: lobby.map_or(no_slots, |lobby| lobby.slots(&self.cx.settings)),
            queue: self.queue.clone(),
            arenas: lobby.map_or(Vec::new(), Lobby::arenas),
            lag: self.cx.network.lag.latest(),
            games: self.records.shown().running().to_vec(),
            unheard: self.unheard_games(),
            finished: self.records.shown().finished().to_vec(),
            searches: self.searches.schedule.running(),
            counters: self.cx.counters,
        }
    }

    fn apply(&mut self, input: Input) {
        let cx = &mut self.cx;
        match input {
            Input::Tick => {}
            Input::Reply(call, reply) => self.replied(call, reply),
            Input::Stream(call, item) => self.read(call, item),
            Input::Stored(call, reply) => self.stored(call, reply),
            Input::KnownAccount(user) => self.known_account = Some(user),
            Input::BookRead => self.has_book = true,
            Input::SearchProgress(id, report) => {
                (self.inbox).extend(self.searches.progress(id, report).map(Routed::from));
            }
            Input::SearchEnded(id, outcome) => {
                (self.inbox).extend(self.searches.ended(id, outcome, cx).map(Routed::from));
            }
            Input::SearchThreads(error) => self.searches.thread_error = error,
            Input::CoreWanted(id, urgency) => self.searches.schedule.add(id, urgency),
            Input::CoreReturned(id) => _ = self.searches.schedule.finished(id),
            Input::Advice(id, point) => {
                if let Some(line) = self.records.advised(&id, point) {
                    self.chat.say(id, Room::Player, line, cx.now());
                }
            }
            Input::Studied(id, outcome) => {
                if !self.records.studied(&id, outcome) {
                    self.files.save(StoreRequest::AddStudy(id, outcome), cx);
                }
            }
            Input::Controls(controls) if self.controls.as_ref() == Some(&controls) => {}
            Input::ControlsUnreadable => _ = self.controls.get_or_insert_default(),
            Input::Controls(controls) => {
                controls.log_changes(self.controls.as_ref());
                self.controls = Some(controls);
                self.share_controls();
            }
            Input::Notified(outcome) => self.notifications.answered(outcome, cx),
            Input::BlockList(url, outcome) => {
                if self.block_lists.fetched(url, outcome, cx) {
                    (self.files).save(
                        StoreRequest::SaveBlockLists(self.block_lists.copies.clone()),
                        cx,
                    );
                    self.share_controls();
                }
            }
            Input::Order(id, order) => match self.stage {
                SessionStage::Loading(_) | SessionStage::Playing => {
                    self.tell_lobby(LobbyInput::Order(id, order))
                }
                SessionStage::LoggingIn(_) => {
                    cx.act(Action::Answer(id, OrderOutcome::NotSent(Obstacle::Offline)))
                }
                _ => cx.act(Action::Answer(
                    id,
                    OrderOutcome::NotSent(Obstacle::Stopping),
                )),
            },
            Input::Reload(settings) => {
                cx.settings = settings;
                self.block_lists.reload(cx);
                self.share_controls();
                self.tell_lobby(LobbyInput::Reloaded);
            }
            Input::Stop => {
                if let SessionStage::LoggingIn(_) = self.stage {
                    self.files.load_arenas(cx);
                }
                self.tell_lobby(LobbyInput::Stop);
            }
        }
    }

    fn replied(&mut self, call: CallId, reply: Result<Reply, Error>) {
        let cx = &mut self.cx;
        let Some(caller) = cx.replied(call, reply.as_ref().err()) else {
            return;
        };
        if let (Err(Error::Unauthorized(_)), Some(account)) = (&reply, &mut self.account) {
            account.suspect_token(cx);
        }
        match caller {
            Caller::Login => {
                if let SessionStage::LoggingIn(login) = &mut self.stage {
                    let outcome = login.replied(reply, cx);
                    self.end_login(outcome);
                }
            }
            Caller::AccountWatch => {
                let outcome = self
                    .account
                    .as_mut()
                    .map(|account| account.replied(reply, cx));
                self.exit_on(outcome.unwrap_or(Ok(())));
            }
            Caller::EventStream => {
                let outcome = self.events.replied(call, reply.err(), cx);
                let outcome = outcome.map(|input| self.tell_lobby(input));
                self.exit_on(outcome);
            }
            Caller::Lobby(asked) => self.lobby_replied(asked, reply),
            Caller::GameStream(id) => {
                if let (Err(error), Some(game)) = (reply, self.games.get_mut(&id)) {
                    self.inbox
                        .push_back(Routed::Game(id, game.stream.fail(error, cx)));
                }
            }
            Caller::Move(id, operation) => {
                let input = GameInput::MoveAnswered(operation, reply.map(drop));
                self.inbox.push_back(Routed::Game(id, input));
            }
            Caller::Command(id, command) => {
                let failure = reply
                    .err()
                    .map(|error| GameInput::CommandFailed(command, error));
                self.inbox
                    .extend(failure.map(|input| Routed::Game(id, input)));
            }
            Caller::Chat(message) => self.chat.answered(message, reply.err()),
            Caller::EarlierChat(id) => {
                let input = GameInput::EarlierChat(reply.and_then(Reply::into_chat));
                self.inbox.push_back(Routed::Game(id, input));
            }
            Caller::Record(id) => self
                .records
                .exported(&id, reply.and_then(Reply::into_game), cx),
            Caller::CatchUp => self.catch_up.listed(reply.and_then(Reply::into_games), cx),
            Caller::Nobody => {}
        }
    }

    fn read(&mut self, call: CallId, item: StreamItem) {
        match self.cx.reader_of(call) {
            Some(Caller::EventStream) => {
                // `gameFinish` goes straight to the records: if this was a stopping bot's last
                // game, the lobby no longer takes inputs.
                if let StreamItem::Event(event) = &item
                    && let Event::GameFinish { game } = &**event
                {
                    self.records.finish_announced(game);
                }
                (self.inbox).extend(self.events.read(item, &mut self.cx).map(Routed::Lobby));
            }
            Some(Caller::GameStream(id)) => {
                let stream = self.games.get_mut(&id).map(|game| &mut game.stream);
                let input = stream.and_then(|stream| stream.read(call, item, &mut self.cx));
                self.inbox
                    .extend(input.map(|input| Routed::Game(id, input)));
            }
            _ => {}
        }
    }

    fn stored(&mut self, call: CallId, reply: Result<StoreReply, String>) {
        let cx = &mut self.cx;
        match cx.stored(call) {
            Some(step @ (StoreCaller::Open | StoreCaller::Lock)) => {
                if let SessionStage::Loading(deadline) = &mut self.stage {
                    let wait = if step == StoreCaller::Open {
                        LOCK_WAIT
                    } else {
                        READ_WAIT
                    };
                    *deadline = Some(cx.now() + wait);
                }
                self.exit_on(reply.map(drop).map_err(BotError::Internal));
            }
            Some(StoreCaller::LoadState) => {
                if let Some(state) = self.files.loaded(reply, cx) {
                    self.block_lists.restore(&state.block_lists);
                    if self.block_lists.copies != state.block_lists {
                        (self.files).save(
                            StoreRequest::SaveBlockLists(self.block_lists.copies.clone()),
                            cx,
                        );
                    }
                    self.share_controls();
                    self.tell_lobby(LobbyInput::Stored(state));
                }
            }
            Some(StoreCaller::SaveState) => self.files.saved(reply.err(), cx),
            Some(StoreCaller::LoadArenas) => {
                let arenas = self.files.arenas_loaded(reply);
                self.arenas_loaded(arenas);
            }
            Some(StoreCaller::LoadJournal) => {
                let resumed = self.records.restore(reply, cx).into_iter();
                (self.inbox).extend(
                    resumed.map(|sheet| Routed::Game(sheet.id.clone(), GameInput::Resumed(sheet))),
                );
            }
            Some(StoreCaller::Record(id)) => self.records.stored(&id, reply, cx),
            Some(StoreCaller::CatchUp) => self.catch_up.mark_loaded(reply, cx),
            None => {}
        }
    }

    fn arenas_loaded(&mut self, arenas: Vec<ArenaId>) {
        match &mut self.stage {
            SessionStage::LoggingIn(login) => login.stop(arenas, &mut self.cx),
            _ => self.tell_lobby(LobbyInput::Arenas(arenas)),
        }
    }

    fn tick_machines(&mut self) {
        let is_due = |wake: Option<Instant>| wake.is_some_and(|wake| wake <= self.cx.alarm.now);
        let due = self.games.iter().filter(|(_, game)| is_due(game.wake));
        (self.inbox).extend(due.map(|(id, _)| Routed::Game(id.clone(), GameInput::Tick)));
        (self.inbox).extend(is_due(self.lobby_wake).then_some(Routed::Lobby(LobbyInput::Tick)));
    }

    fn route(&mut self) {
        while matches!(self.stage, SessionStage::Playing)
            && let Some(routed) = self.inbox.pop_front()
        {
            match routed {
                Routed::Lobby(input) => self.step_lobby(input),
                Routed::Game(id, input) => self.step_game(&id, input),
            }
        }
    }

    fn advance_parts(&mut self) {
        if let Some(arenas) = self.files.advance(&mut self.cx) {
            self.arenas_loaded(arenas);
        }
        self.searches.advance(&mut self.cx);
        if let (SessionStage::Playing | SessionStage::Closing(_), Some(account)) =
            (&self.stage, &mut self.account)
        {
            let cx = &mut self.cx;
            for (id, game) in &mut self.games {
                (self.inbox).extend(
                    game.stream
                        .advance(cx)
                        .map(|input| Routed::Game(id.clone(), input)),
                );
            }
            self.inbox
                .extend(self.events.advance(cx).map(Routed::Lobby));
            account.advance(cx);
            if let Some(message) = self.chat.next(&mut cx.network.budget, &mut cx.alarm) {
                let request =
                    Request::Chat(message.game.clone(), message.room, message.text.clone());
                cx.send(Caller::Chat(message), request, cx.timings.request_timeout);
            }
            // Running games come first: the event stream replays them before any export is asked for.
            let may_fetch = matches!(self.stage, SessionStage::Playing)
                && (self.lobby.as_ref())
                    .is_some_and(|lobby| lobby.has_replayed(&mut cx.alarm, &cx.timings));
            self.records.advance(&account.id, may_fetch, cx);
            if let Some(mark) = self
                .catch_up
                .advance(&account.id, may_fetch, &mut self.records, cx)
            {
                self.files.save(StoreRequest::SaveMark(mark), cx);
            }
        }
        self.block_lists.advance(&mut self.cx);
        self.advance_notifications();
        self.advance_stage();
    }

    fn advance_notifications(&mut self) {
        let lobby = self.lobby.as_ref();
        let health = Health {
            is_connected: lobby.is_some_and(Lobby::is_connected),
            archive_error: self.records.archive_error(),
            rating: lobby.and_then(Lobby::rating),
        };
        self.alerts
            .advance(health, &mut self.notifications, &mut self.cx);
        let name = (self.account.as_ref().map(|account| account.name.as_str()))
            .or(self.known_account.as_ref().map(UserId::as_str));
        self.notifications
            .advance(name.unwrap_or("dropmate"), &mut self.cx);
    }

    fn advance_stage(&mut self) {
        let cx = &mut self.cx;
        match &mut self.stage {
            SessionStage::LoggingIn(login) => {
                let outcome = login.advance(cx);
                self.end_login(outcome);
            }
            SessionStage::Loading(deadline) => {
                let is_loaded = self.files.is_loaded()
                    && self.records.has_journal()
                    && self.controls.is_some()
                    && self.block_lists.is_settled()
                    && self.has_book;
                if is_loaded || deadline.is_some_and(|at| cx.due(at)) {
                    if !is_loaded {
                        warn!("playing without the stored state or a block list until it comes");
                    }
                    self.stage = SessionStage::Playing;
                    self.tell_lobby(LobbyInput::Tick);
                }
            }
            SessionStage::Closing(deadline) => {
                self.inbox.clear();
                let is_idle = self.chat.is_idle()
                    && self.records.is_idle()
                    && self.files.is_idle()
                    && self.notifications.is_idle();
                if is_idle || cx.due(*deadline) {
                    self.exit(Ok(()));
                }
            }
            SessionStage::Failing(deadline, _) => {
                let is_over = self.notifications.is_idle() || cx.due(*deadline);
                self.stop_machines();
                if is_over
                    && let SessionStage::Failing(_, error) =
                        std::mem::replace(&mut self.stage, SessionStage::Exited)
                {
                    self.cx.act(Action::Exit(Err(error)));
                }
            }
            SessionStage::Playing | SessionStage::Exited => {}
        }
    }

    fn end_login(&mut self, outcome: Option<LoginOutcome>) {
        match outcome {
            Some(LoginOutcome::LoggedIn {
                account,
                has_checked_scope,
            }) => {
                let cx = &mut self.cx;
                self.stage = SessionStage::Loading(None);
                let lichess = &cx.settings.lichess;
                let (url, origin) = (&lichess.url, &lichess.token_origin.description);
                info!(
                    "logged in to {url} as {}, with the token from {origin}",
                    account.username
                );
                self.account = Some(AccountWatch::new(&account, has_checked_scope, cx));
                self.lobby = Some(Lobby::new((*account).clone(), cx.rng.fork(), cx.now()));
                cx.store(StoreCaller::Open, StoreRequest::Open(account.id));
                cx.store(StoreCaller::Lock, StoreRequest::Lock);
                self.files.load(cx);
                cx.store(StoreCaller::LoadJournal, StoreRequest::LoadJournal);
                self.catch_up.start(cx);
            }
            Some(LoginOutcome::Exit(outcome)) => self.exit(outcome),
            None => {}
        }
    }

    /// The lobby has stopped. Only correspondence games are left, and the next run picks them up.
    fn close(&mut self) {
        self.stop_machines();
        self.stage = SessionStage::Closing(self.cx.now() + self.cx.timings.shutdown_grace);
    }

    /// The games and the lobby are stepped only during play. Afterwards their deadlines would stay
    /// overdue, and the driver would spin.
    fn stop_machines(&mut self) {
        for id in Vec::from_iter(self.games.keys().cloned()) {
            self.drop_game(&id);
        }
        self.lobby_wake = None;
        self.inbox.clear();
    }

    fn exit_on(&mut self, outcome: Result<(), BotError>) {
        if outcome.is_err() {
            self.exit(outcome);
        }
    }

    fn exit(&mut self, outcome: Result<(), BotError>) {
        match outcome {
            _ if matches!(self.stage, SessionStage::Failing(..)) => {}
            Err(error @ BotError::Settings(_)) => {
                (self.notifications).push(
                    NotifyEvent::Token,
                    format!("has stopped: {error}"),
                    &self.cx,
                );
                self.stage =
                    SessionStage::Failing(self.cx.now() + self.cx.timings.request_timeout, error);
                self.advance_notifications();
                self.advance_stage();
            }
            outcome => {
                self.stage = SessionStage::Exited;
                self.cx.act(Action::Exit(outcome));
            }
        }
    }
}
