//! Does in virtual time what `runtime` does with tasks and sockets.

mod games;
mod lobby;
mod requests;

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use serde_json::{from_value, json};

use super::agenda::BotEvent;
use super::engine_model::SearchModel;
use super::game_model::Environment;
use super::regression::Regression;
use super::wire::CallId;
use crate::alarm::Alarm;
use crate::budget::RequestKind;
use crate::chat_queue::{ChatMessage, ChatQueue};
use crate::game::{GameInput, GameMachine, OperationId};
use crate::lobby::{Lobby, LobbyInput, LobbyRequest};
use crate::network::Network;
use crate::reconnect::Reconnect;
use crate::timings::Timings;
use dropmate_lichess::{Account, ArenaId, Command, GameId};
use dropmate_settings::Settings;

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
        let (now, mut timings) = (env.agenda.now, Timings::default());
        if regression == Some(Regression::NoFirstMoveWait) {
            timings.first_move_wait = Duration::ZERO;
        }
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

    fn has(&self, regression: Regression) -> bool {
        self.regression == Some(regression)
    }
}
