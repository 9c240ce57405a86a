//! The server's whole state, behind one lock, and its open streams.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Instant;

use axum::body::Body;
use serde_json::{Value, json};
use tokio::runtime::Handle;
use tokio::sync::watch;

use super::arena::ArenaState;
use super::chat::FloodCheck;
use super::connection::ConnectionHandle;
use super::faults::Faults;
use super::ndjson::StreamSender;
use super::time::ServerTime;
use super::{
    Answer, ChallengeStatus, Kind, Options, Player, Record, Restriction, StreamTarget, wire,
};

/// A handle on the state for the server's tasks.
#[derive(Clone)]
pub(super) struct SharedWorld(Arc<Inner>);

struct Inner {
    world: Mutex<World>,
    changed: watch::Sender<()>,
    runtime: Handle,
}

impl SharedWorld {
    pub fn new(options: Options) -> Self {
        Self(Arc::new_cyclic(|this| Inner {
            world: Mutex::new(World::new(options, this.clone())),
            changed: watch::Sender::new(()),
            runtime: Handle::current(),
        }))
    }

    pub fn read<T>(&self, read: impl FnOnce(&World) -> T) -> T {
        read(&self.lock())
    }

    pub fn update<T>(&self, change: impl FnOnce(&mut World) -> T) -> T {
        let result = change(&mut self.lock());
        self.0.changed.send_replace(());
        result
    }

    pub fn changes(&self) -> watch::Receiver<()> {
        self.0.changed.subscribe()
    }

    /// Ignores poisoning, so that a test whose closure panics shows that panic, and not the lock
    /// errors that would follow.
    fn lock(&self) -> MutexGuard<'_, World> {
        self.0.world.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) struct World {
    pub options: Options,
    pub record: Record,
    /// The accounts that the bot can challenge, by id.
    pub users: BTreeMap<String, (Player, Answer)>,
    pub arenas: BTreeMap<String, ArenaState>,
    pub teams: BTreeMap<String, crate::Team>,
    pub restriction: Option<Restriction>,
    pub flood: FloodCheck,
    pub time: ServerTime,
    pub faults: Faults,
    pub connections: Vec<Weak<ConnectionHandle>>,
    /// For each live game, the channel that wakes its timer and opponent tasks. Removing an entry
    /// ends both tasks.
    pub live: BTreeMap<String, watch::Sender<()>>,
    pub rng: fastrand::Rng,
    /// The open streams by game id, the event stream under `None`.
    pub streams: HashMap<Option<String>, StreamSender>,
    streams_opened: u64,
    this: Weak<Inner>,
}

impl World {
    fn new(options: Options, this: Weak<Inner>) -> Self {
        let start = Instant::now();
        Self {
            record: Record {
                is_bot: options.is_bot,
                ..Record::default()
            },
            users: BTreeMap::new(),
            arenas: BTreeMap::new(),
            teams: BTreeMap::new(),
            restriction: None,
            flood: FloodCheck::default(),
            time: ServerTime::new(&options, start),
            faults: Faults::new(&options, start),
            connections: Vec::new(),
            live: BTreeMap::new(),
            rng: fastrand::Rng::with_seed(options.seed),
            streams: HashMap::new(),
            streams_opened: 0,
            options,
            this,
        }
    }

    pub fn now(&self) -> Instant {
        self.faults.manual_time().unwrap_or_else(Instant::now)
    }

    /// The bot's own account.
    pub fn account(&self) -> Player {
        let kind = if self.record.is_bot {
            Kind::Bot
        } else {
            Kind::Human
        };
        Player {
            kind,
            games: self.options.rated_games,
            bio: self.options.bio.clone(),
            online: self.record.event_stream_open,
            ..Player::bot(&self.options.name).rating(self.options.rating)
        }
    }

    pub fn random_id(&mut self, length: usize) -> String {
        (0..length).map(|_| self.rng.alphanumeric()).collect()
    }

    /// Runs a task on the sandbox's runtime, whichever thread asks.
    pub fn spawn<F: Future<Output = ()> + Send + 'static>(
        &self,
        task: impl FnOnce(SharedWorld) -> F,
    ) {
        if let Some(inner) = self.this.upgrade() {
            inner.runtime.clone().spawn(task(SharedWorld(inner)));
        }
    }

    pub fn cut_connections(&mut self) {
        for connection in self.connections.drain(..).filter_map(|weak| weak.upgrade()) {
            connection.cut();
        }
    }

    /// Opens the event stream. Like Lichess, it starts with the live games and the pending incoming
    /// challenges.
    pub fn open_events(&mut self, now: Instant) -> Body {
        let body = self.open(StreamTarget::Events);
        let bot = self.account();
        let games = self
            .record
            .live_games()
            .map(|game| wire::game_event("gameStart", game, now));
        let challenges = self.record.challenges.values()
            .filter(|challenge| challenge.status == ChallengeStatus::Pending && challenge.is_incoming())
            .filter(|challenge| !challenge.is_offline(now))
            .map(|challenge| json!({"type": "challenge", "challenge": wire::challenge(challenge, &bot, now)}));
        for line in games.chain(challenges).collect::<Vec<_>>() {
            self.send(StreamTarget::Events, &line);
        }
        body
    }

    /// Opens a stream in place of any older one.
    pub fn open(&mut self, stream: StreamTarget) -> Body {
        self.streams_opened += 1;
        let serial = self.streams_opened;
        let guard = DisconnectGuard {
            world: self.this.clone(),
            game: stream.key(),
            serial,
        };
        let (sender, body) = StreamSender::open(serial, self.options.keep_alive, guard);
        self.streams.insert(stream.key(), sender);
        self.mark_open(stream, true);
        body
    }

    pub fn close(&mut self, stream: StreamTarget) {
        self.streams.remove(&stream.key());
        self.mark_open(stream, false);
    }

    /// Sends a line. Returns false if the stream is not open, or if a fault loses the line.
    pub fn send(&mut self, stream: StreamTarget, line: &Value) -> bool {
        self.streams
            .get_mut(&stream.key())
            .is_some_and(|sender| self.faults.send(sender, format!("{line}\n").into()))
    }

    fn mark_open(&mut self, stream: StreamTarget, open: bool) {
        match stream {
            StreamTarget::Events => self.record.event_stream_open = open,
            StreamTarget::Game(id) => {
                if let Some(game) = self.record.games.get_mut(id) {
                    game.stream_open = open;
                }
            }
        }
    }
}

/// Lives as long as a stream's reply, so that the server notices when the client hangs up.
struct DisconnectGuard {
    world: Weak<Inner>,
    game: Option<String>,
    serial: u64,
}

impl Drop for DisconnectGuard {
    fn drop(&mut self) {
        let Some(inner) = self.world.upgrade() else {
            return;
        };
        SharedWorld(inner).update(|world| {
            if world
                .streams
                .get(&self.game)
                .is_some_and(|sender| sender.serial == self.serial)
            {
                world.close(
                    self.game
                        .as_deref()
                        .map_or(StreamTarget::Events, StreamTarget::Game),
                );
            }
        });
    }
}
