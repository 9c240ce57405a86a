//! What a seed decides before its run begins.

use std::time::Duration;

use super::event_queue::EventQueue;
use dropmate_lichess::Token;
use dropmate_settings::Settings;

/// Clocks in seconds, with their increments. Most games between bots are bullet.
const CLOCKS: [(u64, u64); 12] = [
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
    Arena,
}

pub(super) struct Scenario {
    pub settings: Settings,
    pub source: GameSource,
    pub correspondence_games: u32,
    pub round_trip: Duration,
    /// The mean time between visitors, and between disturbances.
    pub visitor_interval: Duration,
    pub disturbance_interval: Duration,
}

impl Scenario {
    pub fn draw(queue: &mut EventQueue) -> Self {
        let source = match queue.rng.u8(..10) {
            0 => GameSource::Arena,
            1 | 2 => GameSource::Matchmaking,
            _ => GameSource::Challenges,
        };
        let concurrency = [1, 2, 2, 2, 4, 4][queue.rng.usize(..6)];
        let matchmaking = source == GameSource::Matchmaking;
        let toml = format!(
            "challenge.concurrency = {concurrency}\n\
             matchmaking.enabled = {matchmaking}\nmatchmaking.idle_time = 10"
        );
        let token = Token::new("unused").expect("a token");
        let mut settings =
            Settings::isolated("http://127.0.0.1", token, &toml).expect("valid settings");
        // Set here, since the settings would fit the threads to this machine. No file is opened.
        settings.engine.threads = queue.rng.usize(1..=2);
        settings.archive_directory = Some("games".into());
        Self {
            settings,
            source,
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
        }
    }
}

pub(super) fn draw_clock(queue: &mut EventQueue) -> (u64, u64) {
    CLOCKS[queue.rng.usize(..CLOCKS.len())]
}
