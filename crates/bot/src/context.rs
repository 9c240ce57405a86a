//! What every part of a session shares: the time, the settings, the budget and the open calls.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use tracing::warn;

use crate::alarm::Alarm;
use crate::budget::{Priority, RequestKind};
use crate::chat_queue::ChatMessage;
use crate::game::OperationId;
use crate::lobby::LobbyRequest;
use crate::messages::{Action, CallId, Now, StoreRequest};
use crate::network::Network;
use crate::scoresheet::Scoresheet;
use crate::timings::Timings;
use crate::view::Counters;
use dropmate_lichess::{Command, Error, GameId, Request};
use dropmate_settings::Settings;

/// The part of the session that gets the server's reply, and reads the stream if the request opens
/// one.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Caller {
    Login,
    AccountWatch,
    EventStream,
    Lobby(LobbyRequest),
    GameStream(GameId),
    Move(GameId, OperationId),
    Command(GameId, Command),
    Chat(ChatMessage),
    /// A rematch, which reads the chat of the game before it.
    EarlierChat(GameId),
    Record(GameId),
    CatchUp,
    Nobody,
}

/// The part of the session that gets the disk's reply.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum StoreCaller {
    Open,
    Lock,
    LoadState,
    SaveState,
    LoadArenas,
    LoadJournal,
    Record(GameId),
    CatchUp,
}

#[derive(Debug)]
pub(crate) struct SessionContext {
    pub alarm: Alarm,
    pub wall_clock: SystemTime,
    pub settings: Arc<Settings>,
    pub timings: Timings,
    pub network: Network,
    pub counters: Counters,
    /// The finished games that `Alerts` has not processed yet.
    pub results: Vec<Arc<Scoresheet>>,
    pub rng: fastrand::Rng,
    pub actions: VecDeque<Action>,
    /// Requests that await their reply, and open streams.
    calls: BTreeMap<CallId, (Caller, RequestKind)>,
    disk_jobs: BTreeMap<CallId, StoreCaller>,
    last_call: CallId,
}

impl SessionContext {
    pub fn new(settings: Arc<Settings>, timings: Timings, rng: fastrand::Rng, now: Now) -> Self {
        Self {
            alarm: Alarm::new(now.instant),
            wall_clock: now.wall_clock,
            network: Network::new(&settings.lichess, timings, now.instant),
            settings,
            timings,
            counters: Counters::default(),
            results: Vec::new(),
            rng,
            actions: VecDeque::new(),
            calls: BTreeMap::new(),
            disk_jobs: BTreeMap::new(),
            last_call: 0,
        }
    }

    pub fn now(&self) -> Instant {
        self.alarm.now
    }

    pub fn due(&mut self, moment: Instant) -> bool {
        self.alarm.due(moment)
    }

    pub fn act(&mut self, action: Action) {
        self.actions.push_back(action);
    }

    /// Counts a finished game among this run's results.
    pub fn count_game(&mut self, game: &Arc<Scoresheet>) {
        self.counters.count_game(game);
        self.results.push(Arc::clone(game));
    }

    /// Sends a request if the budget has a token for it now.
    pub fn try_send(
        &mut self,
        caller: Caller,
        request: Request,
        priority: Priority,
    ) -> Option<CallId> {
        let kind = RequestKind::of(&request);
        let is_paid = (self.network.budget).try_spend(kind, priority, &mut self.alarm);
        is_paid.then(|| self.send(caller, request, self.timings.request_timeout))
    }

    /// Sends a request that already has its token.
    pub fn send(&mut self, caller: Caller, request: Request, timeout: Duration) -> CallId {
        self.last_call += 1;
        let call = self.last_call;
        self.calls.insert(call, (caller, RequestKind::of(&request)));
        self.act(Action::Send {
            call,
            request,
            timeout,
        });
        call
    }

    /// Records a reply in the budget, and returns its caller. A stream that has opened stays in
    /// `calls`.
    pub fn replied(&mut self, call: CallId, error: Option<&Error>) -> Option<Caller> {
        let (caller, kind) = self.calls.remove(&call)?;
        if let Some(wait) = self.network.budget.record(kind, error, self.alarm.now) {
            let seconds = wait.as_secs_f64();
            warn!("rate limited: {kind:?} requests wait for up to {seconds:.1} s");
        }
        self.counters.rate_limited += u64::from(matches!(error, Some(Error::RateLimited { .. })));
        if error.is_none() && matches!(caller, Caller::EventStream | Caller::GameStream(_)) {
            self.calls.insert(call, (caller.clone(), kind));
        }
        Some(caller)
    }

    pub fn reader_of(&self, stream: CallId) -> Option<Caller> {
        self.calls.get(&stream).map(|(caller, _)| caller.clone())
    }

    pub fn close(&mut self, call: CallId) {
        if self.calls.remove(&call).is_some() {
            self.act(Action::Close(call));
        }
    }

    /// Discards the replies to a game's pending moves and commands, so that none reaches a later
    /// state machine of the same game.
    pub fn detach(&mut self, game: &GameId) {
        for (caller, _) in self.calls.values_mut() {
            if matches!(caller, Caller::Move(id, _) | Caller::Command(id, _) if id == game) {
                *caller = Caller::Nobody;
            }
        }
    }

    pub fn store(&mut self, caller: StoreCaller, request: StoreRequest) {
        self.last_call += 1;
        self.disk_jobs.insert(self.last_call, caller);
        self.act(Action::Store(self.last_call, request));
    }

    /// Returns the caller of a finished disk job.
    pub fn stored(&mut self, call: CallId) -> Option<StoreCaller> {
        self.disk_jobs.remove(&call)
    }
}
