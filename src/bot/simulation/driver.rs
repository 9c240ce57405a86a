//! Does in virtual time what `runtime` does with tasks and sockets.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant, SystemTime};

use serde_json::{from_value, json};

use super::agenda::BotEvent;
use super::engine_model::{FULL_DEPTH, SearchModel};
use super::game_model::Environment;
use super::regression::Regression;
use super::tally::Violation;
use super::wire::{CallId, WireLine, WireReply, WireRequest};
use crate::bot::alarm::Alarm;
use crate::bot::budget::{Priority, RequestKind};
use crate::bot::chat_queue::{ChatMessage, ChatQueue};
use crate::bot::game::{
    GameAction, GameContext, GameInput, GameMachine, GameSetup, GameUpdate, OperationId,
};
use crate::bot::lobby::{Lobby, LobbyAction, LobbyContext, LobbyInput, LobbyRequest, TaskExit};
use crate::bot::network::Network;
use crate::bot::policy::level::LevelChoices;
use crate::bot::reconnect::Reconnect;
use crate::bot::search::{SearchEvent, Urgency};
use crate::bot::timings::Timings;
use crate::lichess::{Account, ArenaId, Command, Error, Event, GameEvent, GameId, TimeControl};
use crate::settings::Settings;

const SECOND: Duration = Duration::from_secs(1);
const MINUTE: Duration = Duration::from_secs(60);

/// Who waits for the reply to a request.
#[derive(Debug)]
enum Caller {
    Lobby(LobbyRequest),
    EventStream,
    GameStream(GameId),
    Move(GameId, OperationId),
    Command(GameId, Command),
    Chat(ChatMessage),
    Ping,
}

#[derive(Debug)]
enum Routed {
    Lobby(LobbyInput),
    Game(GameId, GameInput),
}

#[derive(Clone, Copy, Debug)]
enum EventStreamState {
    Due(Instant),
    Opening,
    Open {
        call: CallId,
        since: Instant,
        heard: Instant,
    },
}

struct DrivenGame {
    machine: GameMachine,
    wake: Option<Instant>,
    stream: Option<CallId>,
    last_post: CallId,
    /// With its serial number.
    search: Option<(u64, OperationId, SearchModel)>,
    /// How deep this turn has really been searched, if there has been a search.
    depth: Option<u32>,
}

pub(super) struct Driver {
    settings: Settings,
    timings: Timings,
    regression: Option<Regression>,
    started: Instant,
    me: Account,
    network: Network,
    lobby: Lobby,
    lobby_wake: Option<Instant>,
    games: BTreeMap<GameId, DrivenGame>,
    events: EventStreamState,
    reconnect: Reconnect,
    chat: ChatQueue,
    chat_in_flight: bool,
    /// When the event stream or the chat next needs a look.
    wake: Option<Instant>,
    unsent_chat: usize,
    arenas: Vec<ArenaId>,
    calls: BTreeMap<CallId, (RequestKind, Caller)>,
    serial: u64,
    inbox: VecDeque<Routed>,
    /// When the requests of the last minute were sent.
    sent: VecDeque<Instant>,
    pub has_exited: bool,
}

impl Driver {
    pub fn new(
        mut settings: Settings,
        arenas: Vec<ArenaId>,
        regression: Option<Regression>,
        env: &mut Environment,
    ) -> Self {
        let (now, timings) = (env.agenda.now, Timings::default());
        settings.lichess.pace_moves = regression != Some(Regression::NoBudget);
        let me: Account = from_value(json!({"id": "me", "title": "BOT"})).expect("an account");
        Self {
            network: Network::new(&settings.lichess, timings, now),
            lobby: Lobby::new(me.clone(), env.agenda.rng.fork(), now),
            reconnect: Reconnect::new(timings, env.agenda.rng.fork(), now),
            settings,
            timings,
            regression,
            started: now,
            me,
            lobby_wake: Some(now),
            games: BTreeMap::new(),
            events: EventStreamState::Due(now),
            chat: ChatQueue::default(),
            chat_in_flight: false,
            wake: Some(now),
            unsent_chat: 0,
            arenas,
            calls: BTreeMap::new(),
            serial: 0,
            inbox: VecDeque::new(),
            sent: VecDeque::new(),
            has_exited: false,
        }
    }

    pub fn next_wake(&self) -> Option<Instant> {
        let games = self.games.values().map(|game| game.wake);
        games.chain([self.lobby_wake, self.wake]).flatten().min()
    }

    pub fn slots_used(&self) -> usize {
        self.lobby.slots(&self.settings).used
    }

    pub fn unsent_chat(&self) -> usize {
        self.unsent_chat
    }

    /// The running searches get nowhere.
    pub fn freeze(&mut self) {
        if self.has(Regression::FreezeCountsAsLag) {
            self.settings.engine.move_overhead = 30 * SECOND;
        }
        let searches = self
            .games
            .values_mut()
            .filter_map(|game| game.search.as_mut());
        searches.for_each(|(_, _, search)| search.starved = true);
    }

    pub fn stop(&mut self, env: &mut Environment) {
        self.inbox.push_back(Routed::Lobby(LobbyInput::Stop));
        self.settle(env);
    }

    /// Wakes whatever is due.
    pub fn tick(&mut self, env: &mut Environment) {
        let is_due = |wake: Option<Instant>| wake.is_some_and(|wake| wake <= env.agenda.now);
        let games = self.games.iter().filter(|(_, game)| is_due(game.wake));
        (self.inbox).extend(games.map(|(id, _)| Routed::Game(id.clone(), GameInput::Tick)));
        (self.inbox).extend(is_due(self.lobby_wake).then_some(Routed::Lobby(LobbyInput::Tick)));
        self.settle(env);
    }

    pub fn handle(&mut self, event: BotEvent, env: &mut Environment) {
        match event {
            BotEvent::Reply(call, reply) => match self.calls.remove(&call) {
                Some((kind, caller)) => {
                    env.link.finished(call, Some(&reply), env.agenda.now);
                    self.network
                        .budget
                        .record(kind, reply.as_ref().err(), env.agenda.now);
                    self.reply(call, caller, reply, env);
                }
                None => return,
            },
            BotEvent::Line(stream, line) => self.line(stream, line, env),
            BotEvent::SearchEnded(id, serial) => self.search_ended(id, serial),
        }
        self.settle(env);
    }

    fn settle(&mut self, env: &mut Environment) {
        loop {
            match self.inbox.pop_front() {
                Some(Routed::Lobby(input)) => self.step_lobby(input, env),
                Some(Routed::Game(id, input)) => self.step_game(&id, input, env),
                None => {
                    let mut alarm = Alarm::new(env.agenda.now);
                    self.mind_event_stream(&mut alarm, env);
                    self.mind_chat(&mut alarm, env);
                    self.wake = alarm.wake;
                    if self.inbox.is_empty() {
                        return;
                    }
                }
            }
        }
    }

    fn step_lobby(&mut self, mut input: LobbyInput, env: &mut Environment) {
        if self.has(Regression::NoAdmissionControl) {
            disguise_clock(&mut input);
        }
        let now = env.agenda.now;
        let mut cx = LobbyContext {
            alarm: Alarm::new(now),
            wall_clock: SystemTime::UNIX_EPOCH + 1_800_000_000 * SECOND + (now - self.started),
            settings: &self.settings,
            timings: &self.timings,
            network: &mut self.network,
            actions: Vec::new(),
        };
        self.lobby.handle(input, &mut cx);
        self.lobby_wake = cx.alarm.wake;
        for action in cx.actions {
            match action {
                LobbyAction::Send(request) => {
                    let timeout = match request {
                        LobbyRequest::GameList { timeout } => timeout,
                        _ => self.timings.request_timeout,
                    };
                    self.send(
                        Caller::Lobby(request.clone()),
                        WireRequest::Lobby(request),
                        timeout,
                        env,
                    );
                }
                LobbyAction::StartGame(info) => {
                    let (id, seed) = (info.id.clone(), env.agenda.rng.u64(..));
                    let game = DrivenGame {
                        machine: GameMachine::new(
                            info,
                            self.me.id.clone(),
                            GameSetup::default(),
                            seed,
                            now,
                        ),
                        wake: Some(now),
                        stream: None,
                        last_post: 0,
                        search: None,
                        depth: None,
                    };
                    self.games.insert(id, game);
                }
                LobbyAction::ToGame(id, input) => self.inbox.push_back(Routed::Game(id, input)),
                LobbyAction::ReopenEvents
                    if matches!(self.events, EventStreamState::Open { .. }) =>
                {
                    self.events = EventStreamState::Due(now + self.reconnect.quota_wait(now));
                }
                LobbyAction::LoadArenas => {
                    (self.inbox).push_back(Routed::Lobby(LobbyInput::Arenas(self.arenas.clone())))
                }
                LobbyAction::Exit => self.has_exited = true,
                _ => {}
            }
        }
    }

    fn step_game(&mut self, id: &GameId, mut input: GameInput, env: &mut Environment) {
        let now = env.agenda.now;
        let mut newest = None;
        match &mut input {
            GameInput::Opened { early, .. } => {
                newest = early.iter().filter_map(plies).max();
                early.retain(|_| !self.has(Regression::EarlyStateDropped));
            }
            GameInput::Line(Some(GameEvent::OpponentGone {
                claim_in_seconds, ..
            })) if self.has(Regression::ClaimWithoutZero) => {
                *claim_in_seconds = Some(0);
            }
            _ => {}
        }
        let Some(game) = self.games.get_mut(id) else {
            return;
        };
        let mut cx = GameContext {
            alarm: Alarm::new(now),
            settings: &self.settings,
            timings: &self.timings,
            levels: &LevelChoices::default(),
            queue: &[],
            network: &mut self.network,
            actions: Vec::new(),
        };
        game.machine.handle(input, &mut cx);
        game.wake = cx.alarm.wake;
        if let Some(newest) = newest {
            let is_taken =
                (game.machine.view()).is_some_and(|view| view.game.moves().len() >= newest);
            env.tally
                .check(is_taken, Violation::StateIgnored, || id.to_string());
        }
        for action in cx.actions {
            self.perform(id, action, env);
        }
    }

    fn perform(&mut self, game_id: &GameId, action: GameAction, env: &mut Environment) {
        let (id, now, usual) = (
            game_id.clone(),
            env.agenda.now,
            self.timings.request_timeout,
        );
        let longest = if self.has(Regression::ShortTimeouts) {
            SECOND
        } else {
            Duration::MAX
        };
        let game = self.games.get_mut(&id).expect("no action follows the end");
        match action {
            GameAction::Open { timeout } => {
                self.send(
                    Caller::GameStream(id.clone()),
                    WireRequest::OpenGame(id),
                    timeout.min(longest),
                    env,
                );
            }
            GameAction::PostMove {
                id: operation,
                mv,
                timeout,
                delay,
                ..
            } => {
                let view = game.machine.view().expect("a move has a position");
                let in_hand = view.clocks.map_or(Duration::MAX, |clocks| {
                    clocks.remaining(view.our_color, now)
                });
                let is_excused = delay.is_none()
                    || in_hand < SECOND + env.link.usual_round_trip()
                    || view.game.position().legal_moves().len() == 1;
                let is_searched = game.depth.take().is_some_and(|depth| depth >= 4);
                (env.tally).check(is_searched || is_excused, Violation::UnsearchedMove, || {
                    id.to_string()
                });
                game.last_post = self.serial + 1;
                let request = WireRequest::Move(id.clone(), mv, view.game.moves().len());
                self.send(
                    Caller::Move(id, operation),
                    request,
                    timeout.min(longest),
                    env,
                );
            }
            GameAction::CancelPost => {
                self.calls.remove(&game.last_post);
                env.link.finished(game.last_post, None, now);
            }
            GameAction::Ping => self.send(Caller::Ping, WireRequest::Ping, usual, env),
            GameAction::Search(operation, request) => {
                self.serial += 1;
                let search = SearchModel::start(request, env.agenda);
                if search.request.urgency != Urgency::Ponder {
                    (env.agenda).for_bot(search.duration, BotEvent::SearchEnded(id, self.serial));
                }
                game.search = Some((self.serial, operation, search));
            }
            GameAction::PonderHit => {
                if let Some((serial, operation, search)) = &game.search {
                    let rest = (search.started + search.duration).saturating_duration_since(now);
                    env.agenda
                        .for_bot(rest, BotEvent::SearchEnded(id.clone(), *serial));
                    // The depths that pondering has finished.
                    let report = search.report();
                    game.depth = Some(report.depth);
                    let progress = GameInput::Search(*operation, SearchEvent::Progress(report));
                    self.inbox.push_front(Routed::Game(id, progress));
                }
            }
            GameAction::CancelSearch => game.search = None,
            GameAction::Command(command) => {
                self.send(
                    Caller::Command(id.clone(), command),
                    WireRequest::Command(id, command),
                    usual,
                    env,
                );
            }
            GameAction::Say(room, text) => {
                self.unsent_chat += 1;
                self.chat.push(ChatMessage {
                    game: id,
                    room,
                    text,
                    written: now,
                });
            }
            GameAction::Update(GameUpdate::NeedsList { .. })
                if self.regression == Some(Regression::NoWatchdog) => {}
            GameAction::Update(GameUpdate::NeedsList { .. })
                if self.regression == Some(Regression::ReopenOnTimer) =>
            {
                self.inbox
                    .push_back(Routed::Game(id, GameInput::StreamLost(None)));
            }
            GameAction::Update(update) => self
                .inbox
                .push_back(Routed::Lobby(LobbyInput::Update(id, update))),
            GameAction::End(ending) => {
                self.games.remove(&id);
                (self.inbox).push_back(Routed::Lobby(LobbyInput::TaskEnded(
                    id,
                    TaskExit::from(&ending),
                )));
            }
        }
    }

    fn search_ended(&mut self, id: GameId, serial: u64) {
        let hides_depth = self.has(Regression::ShallowMoves);
        if let Some(game) = self.games.get_mut(&id)
            && let Some((_, operation, search)) = game.search.take_if(|search| search.0 == serial)
        {
            let mut report = search.report();
            game.depth = game.depth.max(Some(report.depth));
            report.depth = if hides_depth {
                FULL_DEPTH
            } else {
                report.depth
            };
            let done = GameInput::Search(operation, SearchEvent::Done(report));
            self.inbox.push_back(Routed::Game(id, done));
        }
    }

    fn reply(
        &mut self,
        call: CallId,
        caller: Caller,
        reply: Result<WireReply, Error>,
        env: &mut Environment,
    ) {
        let now = env.agenda.now;
        if let Err(error) = &reply {
            env.link.kill(call);
            tracing::debug!("{caller:?} failed: {error}");
        }
        let delivery = match (caller, reply) {
            (Caller::Lobby(LobbyRequest::Duty(_)), _) if self.has(Regression::DutiesGivenUp) => {
                Routed::Lobby(LobbyInput::DutyDone(Ok(())))
            }
            (Caller::Lobby(request), reply) => Routed::Lobby(lobby_input(request, reply)),
            (Caller::EventStream, Ok(_)) => {
                self.reconnect.attempted(None, now);
                self.events = EventStreamState::Open {
                    call,
                    since: now,
                    heard: now,
                };
                Routed::Lobby(LobbyInput::Connected)
            }
            (Caller::EventStream, Err(error)) => {
                self.reconnect.attempted(Some(&error), now);
                return self.lose_event_stream(now, Some(&error), now);
            }
            (Caller::GameStream(id), Ok(WireReply::GameStream(full, early))) => {
                self.games
                    .entry(id.clone())
                    .and_modify(|game| game.stream = Some(call));
                Routed::Game(id, GameInput::Opened { full, early })
            }
            (Caller::GameStream(id), Err(error)) => Routed::Game(id, GameInput::OpenFailed(error)),
            (Caller::Move(id, operation), reply) => {
                Routed::Game(id, GameInput::MoveAnswered(operation, reply.map(drop)))
            }
            (Caller::Command(id, command), Err(error)) => {
                Routed::Game(id, GameInput::CommandFailed(command, error))
            }
            (Caller::Chat(message), reply) => {
                self.chat_in_flight = false;
                self.unsent_chat -= usize::from(!matches!(reply, Err(Error::RateLimited { .. })));
                return reply
                    .err()
                    .iter()
                    .for_each(|error| self.chat.failed(message.clone(), error));
            }
            _ => return,
        };
        self.inbox.push_back(delivery);
    }

    fn line(&mut self, stream: CallId, line: WireLine, env: &mut Environment) {
        let now = env.agenda.now;
        if let EventStreamState::Open { call, since, heard } = &mut self.events
            && *call == stream
        {
            let since = *since;
            *heard = now;
            match line {
                WireLine::Event(event) => self
                    .inbox
                    .push_back(Routed::Lobby(LobbyInput::Event(*event))),
                WireLine::End => self.lose_event_stream(since, None, now),
                WireLine::Game(_) | WireLine::KeepAlive => {}
            }
        } else if let Some((id, _)) = self
            .games
            .iter()
            .find(|(_, game)| game.stream == Some(stream))
        {
            let input = match line {
                WireLine::Game(event) => GameInput::Line(Some(event)),
                WireLine::End => GameInput::StreamLost(None),
                WireLine::Event(_) | WireLine::KeepAlive => GameInput::Line(None),
            };
            self.inbox.push_back(Routed::Game(id.clone(), input));
        }
    }

    fn mind_event_stream(&mut self, alarm: &mut Alarm, env: &mut Environment) {
        if let EventStreamState::Open { since, heard, .. } = self.events
            && alarm.due(heard + self.timings.silence)
        {
            self.lose_event_stream(since, None, alarm.now);
        }
        if matches!(self.events, EventStreamState::Due(at) if alarm.due(at))
            && (self.network.budget).try_spend(RequestKind::EventStream, Priority::High, alarm)
        {
            self.events = EventStreamState::Opening;
            self.send(
                Caller::EventStream,
                WireRequest::OpenEvents,
                self.timings.request_timeout,
                env,
            );
        }
    }

    fn lose_event_stream(&mut self, since: Instant, error: Option<&Error>, now: Instant) {
        self.events = EventStreamState::Due(now + self.reconnect.wait(now - since, error, now));
        self.inbox
            .push_back(Routed::Lobby(LobbyInput::Disconnected));
    }

    fn mind_chat(&mut self, alarm: &mut Alarm, env: &mut Environment) {
        if self.chat_in_flight {
            return;
        }
        match self.chat.next(&mut self.network.budget, alarm) {
            Some(message) => {
                self.chat_in_flight = true;
                self.send(
                    Caller::Chat(message),
                    WireRequest::Chat,
                    self.timings.request_timeout,
                    env,
                );
            }
            None if self.has(Regression::ChatNotQueued) => self.chat = ChatQueue::default(),
            None => {}
        }
    }

    fn send(
        &mut self,
        caller: Caller,
        request: WireRequest,
        timeout: Duration,
        env: &mut Environment,
    ) {
        let (now, limit) = (
            env.agenda.now,
            self.settings.lichess.requests_per_minute as usize,
        );
        tracing::debug!("sending {caller:?}, time-out {timeout:?}");
        self.sent.push_back(now);
        while self.sent.front().is_some_and(|&sent| sent + MINUTE < now) {
            self.sent.pop_front();
        }
        env.tally.requests += 1;
        env.tally.busiest_minute = env.tally.busiest_minute.max(self.sent.len());
        (env.tally).check(self.sent.len() < limit, Violation::OverBudget, || {
            self.sent.len().to_string()
        });
        let kind = match &caller {
            Caller::Lobby(request) => request.kind(),
            Caller::EventStream => RequestKind::EventStream,
            Caller::GameStream(_) => RequestKind::GameStream,
            Caller::Move(..) => RequestKind::Move,
            Caller::Command(..) => RequestKind::GameCommand,
            Caller::Chat(_) => RequestKind::Chat,
            Caller::Ping => RequestKind::Ping,
        };
        self.serial += 1;
        self.calls.insert(self.serial, (kind, caller));
        let is_idle_arena = matches!(
            request,
            WireRequest::Lobby(LobbyRequest::Duty(crate::bot::lobby::Duty::LeaveArena(_)))
        );
        match is_idle_arena && self.games.is_empty() && self.has(Regression::IdleArenaKept) {
            true => env.agenda.for_bot(
                Duration::ZERO,
                BotEvent::Reply(self.serial, Ok(WireReply::Ok)),
            ),
            false => env.link.request(self.serial, request, timeout, env.agenda),
        }
    }

    fn has(&self, regression: Regression) -> bool {
        self.regression == Some(regression)
    }
}

fn lobby_input(request: LobbyRequest, reply: Result<WireReply, Error>) -> LobbyInput {
    match (request, reply) {
        (LobbyRequest::Accept(id), reply) => LobbyInput::Accepted(id, reply.map(drop)),
        (LobbyRequest::Duty(_), reply) => LobbyInput::DutyDone(reply.map(drop)),
        (LobbyRequest::Account, Ok(WireReply::Accounts(mut ours))) => {
            LobbyInput::Account(Ok(ours.remove(0)))
        }
        (_, Ok(WireReply::Accounts(bots))) => LobbyInput::Bots(Ok(bots)),
        (_, Ok(WireReply::Games(games))) => LobbyInput::GameList(Ok(games)),
        (_, Ok(WireReply::Challenge(challenge))) => LobbyInput::Created(Ok(*challenge)),
        (LobbyRequest::GameList { .. }, Err(error)) => LobbyInput::GameList(Err(error)),
        (LobbyRequest::Account, Err(error)) => LobbyInput::Account(Err(error)),
        (LobbyRequest::Bots, Err(error)) => LobbyInput::Bots(Err(error)),
        (LobbyRequest::Create(_), Err(error)) => LobbyInput::Created(Err(error)),
        (request, Ok(reply)) => unreachable!("{reply:?} does not answer {request:?}"),
    }
}

/// Tells the lobby that a game is a slow one.
fn disguise_clock(input: &mut LobbyInput) {
    if let LobbyInput::Event(Event::Challenge {
        challenge: crate::lichess::Challenge { time_control, .. },
    })
    | LobbyInput::Update(_, GameUpdate::Identified { time_control, .. }) = input
    {
        let (limit, increment) = (10 * MINUTE, Duration::ZERO);
        *time_control = TimeControl::Clock { limit, increment };
    }
}

fn plies(line: &GameEvent) -> Option<usize> {
    let GameEvent::GameState(state) = line else {
        return None;
    };
    Some(state.moves.split_ascii_whitespace().count())
}
