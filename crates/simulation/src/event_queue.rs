//! The event queue of the discrete-event simulation, and its virtual clock.

use std::collections::BTreeMap;
use std::time::{Duration, Instant, SystemTime};

use dropmate_bot::{CallId, SearchId, StoreRequest};
use dropmate_lichess::{Error, GameId, Reply, Request, StreamItem};
use dropmate_sandbox::{GameSnapshot, StreamId};

/// When every run starts, in milliseconds since the Unix epoch.
const FIRST_MOMENT: u64 = 1_800_000_000_000;

#[derive(Debug)]
pub(super) enum Scheduled {
    Bot(BotEvent),
    Server(ServerEvent),
    Disturbance,
    /// A killed bot is started again.
    Restart,
    /// A pause of this length ends.
    Resume(Duration),
    /// The operator runs `dropmate join`, unless the bot has already stored the arena.
    NameArena,
}

#[derive(Debug)]
pub(super) enum BotEvent {
    /// A reply or a time-out. The first one for a call counts.
    Reply(CallId, Result<Reply, Error>),
    Line(CallId, StreamItem),
    /// A pondering search has reached a useful depth.
    SearchProgress(SearchId),
    SearchEnded(SearchId),
    /// The disk has come to this job.
    DiskJob(CallId, StoreRequest),
    CoreWanted(SearchId),
    AnalysisEnded(SearchId),
    AdviceTimedOut(GameId),
}

#[derive(Debug)]
pub(super) enum ServerEvent {
    /// With the ply that a move was chosen for, which the real API does not carry.
    Request(CallId, Request, usize),
    /// The request has passed the proxy and the server's own delay.
    Answer(CallId, Request, usize),
    /// The second and the third step of opening a game's stream.
    Subscribe(CallId, Box<GameSnapshot>),
    SendSnapshot(StreamId, Box<GameSnapshot>),
    /// A timer of this game may be due.
    Timer(String),
    /// These two apply only if the game is still at this ply.
    Opponent(String, usize, OpponentStep),
    FlagFall(String, usize),
    KeepAlive,
    /// Somebody wants a game.
    Visitor,
    Pairing,
    Challenge(String, ChallengeStep),
}

/// What the opponent does in a game.
#[derive(Clone, Copy, Debug)]
pub(super) enum OpponentStep {
    /// Moves, or resigns if the game is long enough.
    Move,
    Leave,
    Return,
    Abort,
}

/// What another player does about a challenge.
#[derive(Clone, Copy, Debug)]
pub(super) enum ChallengeStep {
    Accept,
    Decline(&'static str),
    Withdraw,
    /// Its sender sends another in its place.
    Repeat,
    /// Its recipient, who has not seen it yet, challenges the bot.
    Cross,
    /// By now the two crossed challenges have been settled.
    AuditCrossing,
}

pub(super) struct EventQueue {
    pub now: Instant,
    pub started: Instant,
    pub rng: fastrand::Rng,
    events: BTreeMap<(Instant, u64), Scheduled>,
    scheduled: u64,
}

impl EventQueue {
    pub fn new(seed: u64) -> Self {
        let now = Instant::now();
        Self {
            now,
            started: now,
            rng: fastrand::Rng::with_seed(seed),
            events: BTreeMap::new(),
            scheduled: 0,
        }
    }

    pub fn wall_clock(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_millis(self.epoch_millis())
    }

    pub fn epoch_millis(&self) -> u64 {
        FIRST_MOMENT + (self.now - self.started).as_millis() as u64
    }

    /// Drops whatever is on its way to a bot that has been killed.
    pub fn clear_for_bot(&mut self) {
        (self.events).retain(|_, event| !matches!(event, Scheduled::Bot(_)));
    }

    pub fn at(&mut self, moment: Instant, event: Scheduled) {
        self.scheduled += 1;
        self.events.insert((moment, self.scheduled), event);
    }

    pub fn for_bot(&mut self, delay: Duration, event: BotEvent) {
        self.at(self.now + delay, Scheduled::Bot(event));
    }

    pub fn for_server(&mut self, delay: Duration, event: ServerEvent) {
        self.at(self.now + delay, Scheduled::Server(event));
    }

    /// Advances to the next event, or to `wake` if that comes first.
    pub fn next(&mut self, wake: Instant) -> Option<Scheduled> {
        let first = self
            .events
            .first_entry()
            .filter(|first| first.key().0 <= wake);
        self.now = self
            .now
            .max(first.as_ref().map_or(wake, |first| first.key().0));
        first.map(|first| first.remove())
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.rng.f64() < probability
    }

    pub fn choose<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    /// A uniformly random time.
    pub fn seconds(&mut self, least: f64, most: f64) -> Duration {
        Duration::from_secs_f64(least + (most - least) * self.rng.f64())
    }

    /// A random time whose logarithm is uniform.
    pub fn log_seconds(&mut self, least: f64, most: f64) -> Duration {
        Duration::from_secs_f64(least * (most / least).powf(self.rng.f64()))
    }
}
