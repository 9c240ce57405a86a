//! The server's whole state. It is told the time, and queues what its driver must carry out.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::{Instant, SystemTime};

use dropmate_lichess::TokenBucket;

use super::arena::ArenaState;
use super::flood::FloodCheck;
use super::streams::OpenStreams;
use super::time::ServerTime;
use super::{Answer, Kind, Line, Options, Player, Record, Restriction, StreamId, Team};

/// What the driver must carry out or take note of, in order.
#[derive(Debug)]
pub enum Output {
    Line(Line),
    /// The stream ends after the lines before this.
    Closed(StreamId),
    GameStarted(String),
    /// A game's turn, or its [`World::next_timer`], may have changed.
    GameChanged(String),
    GameEnded(String),
}

pub struct World {
    pub options: Options,
    pub record: Record,
    /// The accounts that the bot can challenge, by id.
    pub users: BTreeMap<String, (Player, Answer)>,
    pub arenas: BTreeMap<String, ArenaState>,
    pub teams: BTreeMap<String, Team>,
    pub restriction: Option<Restriction>,
    pub is_token_revoked: bool,
    /// The ids of the players who are missing from the user cache, as all are after a restart.
    pub uncached: BTreeSet<String>,
    pub(crate) flood: FloodCheck,
    pub(crate) time: ServerTime,
    /// The games whose end has not been announced.
    pub(crate) live: BTreeSet<String>,
    pub(crate) rng: fastrand::Rng,
    pub(crate) streams: OpenStreams,
    pub(crate) outputs: VecDeque<Output>,
    proxy: Option<TokenBucket>,
    now: Instant,
}

impl World {
    /// A server whose calendar shows `wall_clock` at `now`, apart from any offset in `options`.
    pub fn new(options: Options, now: Instant, wall_clock: SystemTime) -> Self {
        Self {
            record: Record {
                is_bot: options.is_bot,
                ..Record::default()
            },
            users: BTreeMap::new(),
            arenas: BTreeMap::new(),
            teams: BTreeMap::new(),
            restriction: None,
            is_token_revoked: false,
            uncached: BTreeSet::new(),
            flood: FloodCheck::default(),
            time: ServerTime::new(&options, now, wall_clock),
            live: BTreeSet::new(),
            rng: fastrand::Rng::with_seed(options.seed),
            streams: OpenStreams::default(),
            outputs: VecDeque::new(),
            proxy: options
                .request_limit
                .as_ref()
                .map(|limit| limit.bucket(now)),
            now,
            options,
        }
    }

    pub fn now(&self) -> Instant {
        self.now
    }

    /// Moves the time forward. Nothing falls due by that alone: see [`Self::fire_timers`].
    pub fn set_time(&mut self, now: Instant) {
        self.now = self.now.max(now);
    }

    pub fn poll_output(&mut self) -> Option<Output> {
        self.outputs.pop_front()
    }

    /// Counts a request at the front proxy. One that is not admitted gets a page with a 429.
    pub fn admit(&mut self) -> bool {
        self.proxy.as_mut().is_none_or(|proxy| proxy.take(self.now))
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

    pub(crate) fn random_id(&mut self, length: usize) -> String {
        (0..length).map(|_| self.rng.alphanumeric()).collect()
    }

    /// A player as a game shows them. A look-up that misses the user cache gives the id as the
    /// name, and no title.
    pub(crate) fn look_up(&mut self, player: Player) -> Player {
        match player.id().filter(|id| self.uncached.remove(id)) {
            Some(name) => Player {
                name,
                kind: Kind::Human,
                ..player
            },
            None => player,
        }
    }
}
