//! What a seed decides before its run begins.

use std::time::Duration;

use super::client_model::{TOKEN, token};
use super::event_queue::EventQueue;
use dropmate_sandbox::Options;
use dropmate_settings::Settings;

pub(super) const BOT_NAME: &str = "me";

/// Clocks in seconds, with their increments. Most games between bots are bullet.
const CLOCKS: [(u32, u32); 12] = [
    (30, 0),
    (30, 0),
    (30, 0),
    (30, 0),
    (60, 0),
    (60, 0),
    (0, 1),
    (15, 2),
    (60, 1),
    (180, 0),
    (180, 2),
    (600, 0),
];

/// Where the games come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum GameSource {
    Challenges,
    Matchmaking,
    /// An arena that the operator names, and challenges beside it.
    Arena,
}

/// How an opponent plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Style {
    Premoves,
    /// Spreads the clock evenly, and pays lag of its own.
    Engine,
    /// Mostly quick, with some long thinks.
    Person,
    NoShow,
    /// Leaves in the end, instead of resigning.
    Quitter,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DisturbanceKind {
    ServerAway,
    BlackHole,
    Freeze,
    SlowLink,
    DeadGameStreams,
    DeadEventStream,
    LostMove,
    Kill,
    DiskFull,
    DiskStall,
    Pause,
    /// New game streams get a 429.
    StreamsRefused,
}

impl DisturbanceKind {
    const ALL: [Self; 12] = [
        Self::ServerAway,
        Self::BlackHole,
        Self::Freeze,
        Self::SlowLink,
        Self::DeadGameStreams,
        Self::DeadEventStream,
        Self::LostMove,
        Self::Kill,
        Self::DiskFull,
        Self::DiskStall,
        Self::Pause,
        Self::StreamsRefused,
    ];
}

#[derive(Clone, Debug)]
pub(super) struct Scenario {
    /// Visitors stop coming once this many games have started.
    pub games: u64,
    pub source: GameSource,
    pub concurrency: usize,
    pub threads: usize,
    pub correspondence_games: u32,
    pub round_trip: Duration,
    /// The mean time between visitors, and between disturbances.
    pub visitor_interval: Duration,
    pub disturbance_interval: Duration,
    pub disturbances: &'static [DisturbanceKind],
    pub clocks: &'static [(u32, u32)],
    /// Every opponent's style. With `None`, each game draws one.
    pub style: Option<Style>,
    /// The least and the most seconds until an arena starts.
    pub arena_start_seconds: (f64, f64),
    /// Whether the bot is in the arena already as the run begins.
    pub has_joined_arena: bool,
    /// The share of visitors who come often, play rated and choose their colour.
    pub regular_visitors: f64,
    /// The share of visitors' challenges that their sender replaces.
    pub repeated_challenges: f64,
    /// The share of the bot's challenges that another crosses.
    pub crossed_challenges: f64,
    /// The share of searches that get nowhere in their time.
    pub starved_searches: f64,
    /// The least and the most seconds that the server takes to build a `gameFull`.
    pub snapshot_seconds: (f64, f64),
}

impl Scenario {
    /// A few games of 1+0 against engines, on a good link, with no disturbance.
    pub fn plain() -> Self {
        Self {
            games: 4,
            source: GameSource::Challenges,
            concurrency: 2,
            threads: 1,
            correspondence_games: 0,
            round_trip: Duration::from_millis(50),
            visitor_interval: Duration::from_secs(20),
            disturbance_interval: Duration::from_secs(20),
            disturbances: &[],
            clocks: &[(60, 0)],
            style: Some(Style::Engine),
            arena_start_seconds: (1.0, 1.0),
            has_joined_arena: false,
            regular_visitors: 0.0,
            repeated_challenges: 0.2,
            crossed_challenges: 0.25,
            starved_searches: 0.002,
            snapshot_seconds: (0.001, 0.1),
        }
    }

    /// About 25 games in which anything may happen.
    pub fn draw(queue: &mut EventQueue) -> Self {
        let source = match queue.rng.u8(..10) {
            0 | 1 => GameSource::Arena,
            2 | 3 => GameSource::Matchmaking,
            _ => GameSource::Challenges,
        };
        Self {
            games: 25,
            source,
            concurrency: queue.choose(&[1, 2, 2, 2, 4, 4]),
            threads: queue.rng.usize(1..=2),
            correspondence_games: if queue.chance(0.1) {
                queue.rng.u32(1..=100)
            } else {
                0
            },
            round_trip: queue.log_seconds(0.005, 2.0),
            visitor_interval: match source {
                GameSource::Matchmaking => queue.seconds(200.0, 400.0),
                _ => queue.log_seconds(5.0, 60.0),
            },
            disturbance_interval: queue.log_seconds(60.0, 2000.0),
            disturbances: &DisturbanceKind::ALL,
            clocks: &CLOCKS,
            style: None,
            arena_start_seconds: (10.0, 1500.0),
            regular_visitors: 0.2,
            ..Self::plain()
        }
    }

    /// The account, on a server with Lichess's limits and delays.
    pub fn server_options(seed: u64) -> Options {
        Options {
            name: BOT_NAME.to_owned(),
            token: TOKEN.to_owned(),
            seed,
            ..Options::default()
        }
    }

    pub fn settings(&self) -> Settings {
        let (concurrency, matchmaking) = (self.concurrency, self.source == GameSource::Matchmaking);
        let toml = format!(
            "challenge.concurrency = {concurrency}\n\
             matchmaking.enabled = {matchmaking}\nmatchmaking.idle_time = 10"
        );
        let mut settings =
            Settings::isolated("http://127.0.0.1", token(), &toml).expect("valid settings");
        // Set here, since the settings would fit the threads to this machine. No file is opened.
        settings.engine.threads = self.threads;
        settings.archive_directory = Some("games".into());
        settings
    }
}
