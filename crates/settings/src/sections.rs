//! One struct for each section of the settings. `docs/settings.md` explains the keys.

use super::duration::{self, DAYS, SECONDS};
use super::level::LevelChoice;
use super::time_control::{ClockSetting, TimeControlFilter};
use super::validate;
use dropmate_lichess::{Token, UserId};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use std::net::SocketAddr;
use std::time::Duration;

#[derive(Clone, Debug, Deserialize)]
pub struct LichessSettings {
    /// Without a trailing slash.
    #[serde(deserialize_with = "server_url")]
    pub url: String,
    /// From a variable, the file or `token_file`.
    #[serde(skip)]
    pub token: Option<Token>,
    #[serde(skip)]
    pub token_origin: super::TokenOrigin,
    /// Whether the token may travel unencrypted beyond loopback.
    pub allow_plain_http: bool,
    pub requests_per_minute: u32,
    /// Whether `requests_per_minute` is enforced.
    pub pace_moves: bool,
}

#[derive(Clone, Debug, Deserialize)]
pub struct ChallengeSettings {
    /// Real-time games at once.
    pub concurrency: usize,
    pub games_reserved_for_humans: usize,
    pub accept_bot: bool,
    pub only_bot: bool,
    pub queue_size: usize,
    #[serde(deserialize_with = "duration")]
    pub queue_time: Duration,
    pub priority_list: Vec<String>,
    /// The most challenges from one bot within `recent_bot_challenge_age`; 0 is no limit.
    pub max_recent_bot_challenges: usize,
    #[serde(deserialize_with = "duration")]
    pub recent_bot_challenge_age: Duration,
    block_list: Vec<String>,
    pub block_list_urls: Vec<String>,
    pub human: ChallengeFilter,
    pub bot: ChallengeFilter,
}

impl ChallengeSettings {
    pub fn filter(&self, is_bot: bool) -> &ChallengeFilter {
        if is_bot { &self.bot } else { &self.human }
    }

    /// The key of a block list that holds `user`. Unlike the other filters, a subsection's list
    /// adds to the general one.
    pub fn blocked_by(&self, user: &UserId, is_bot: bool) -> Option<String> {
        let is_on = |list: &[String]| list.iter().any(|name| name == user.as_str());
        if is_on(&self.block_list) {
            return Some("challenge.block_list".to_owned());
        }
        let filter = self.filter(is_bot);
        is_on(&filter.block_list).then(|| filter.key("block_list"))
    }
}

/// What one kind of opponent may ask for: `[challenge]` with its own subsection on top. Clock
/// times are in seconds, and the lists hold user ids.
#[derive(Clone, Debug, Deserialize)]
pub struct ChallengeFilter {
    pub time_controls: Vec<TimeControlFilter>,
    pub modes: Vec<Mode>,
    #[serde(deserialize_with = "seconds")]
    pub min_base: u32,
    #[serde(deserialize_with = "seconds")]
    pub max_base: u32,
    #[serde(deserialize_with = "seconds")]
    pub min_increment: u32,
    #[serde(deserialize_with = "seconds")]
    pub max_increment: u32,
    pub bullet_requires_increment: bool,
    #[serde(deserialize_with = "days")]
    pub min_days: u32,
    #[serde(deserialize_with = "days")]
    pub max_days: u32,
    pub min_rating: u32,
    pub max_rating: u32,
    pub rating_difference: u32,
    /// See [`ChallengeSettings::blocked_by`].
    pub(super) block_list: Vec<String>,
    /// If this list is not empty, only its users are played.
    pub allow_list: Vec<String>,
    pub max_simultaneous_games_per_user: usize,
    /// Whether a challenger may choose White in rated games only as often as Black.
    pub balance_colors: bool,
    /// The dotted keys that the subsection sets rather than inherits.
    #[serde(skip)]
    pub(super) overrides: Vec<String>,
}

impl ChallengeFilter {
    /// The key that the operator would edit to change `name`, such as `challenge.bot.min_base`.
    pub fn key(&self, name: &str) -> String {
        let own = (self.overrides.iter()).find(|key| key.ends_with(&format!(".{name}")));
        own.cloned().unwrap_or_else(|| format!("challenge.{name}"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Casual,
    Rated,
}

/// `threads` and `hash_mb`, both at least 1, are for the whole process, not for each game.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct EngineSettings {
    pub threads: usize,
    pub hash_mb: usize,
    pub ponder: bool,
    pub book: bool,
    /// The node budget for the study of one game; 0 turns learning off.
    pub study_nodes: u64,
    /// Reserved for each move on top of the measured lag.
    #[serde(deserialize_with = "duration")]
    pub move_overhead: Duration,
    #[serde(deserialize_with = "duration")]
    pub first_move_time: Duration,
    #[serde(deserialize_with = "duration_unless_zero")]
    pub max_move_time: Option<Duration>,
}

impl EngineSettings {
    /// The node budget for the study of one game, or 0 if learning or the book is off.
    pub fn nodes_per_study(&self) -> u64 {
        if self.book { self.study_nodes } else { 0 }
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub struct GameSettings {
    /// How long a bot opponent may take over its first move.
    #[serde(deserialize_with = "duration")]
    pub abort_time: Duration,
    #[serde(deserialize_with = "duration")]
    pub abort_time_human: Duration,
    pub max_takebacks_accepted: u32,
}

/// The settings for correspondence games, unlimited ones included.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct CorrespondenceSettings {
    pub concurrency: usize,
    #[serde(deserialize_with = "duration")]
    pub move_time: Duration,
}

/// Scores are centipawns from our side.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct DrawResignSettings {
    pub accept_draw_enabled: bool,
    pub offer_draw_enabled: bool,
    pub offer_draw_score: i32,
    pub offer_draw_moves: usize,
    pub offer_draw_after_move: u32,
    pub offer_draw_to_humans: bool,
    pub resign_enabled: bool,
    pub resign_score: i32,
    pub resign_moves: usize,
    pub resign_to_humans: bool,
}

/// An empty line is not sent.
#[derive(Clone, Debug, Deserialize)]
pub struct GreetingSettings {
    pub hello: String,
    pub goodbye: String,
    pub hello_spectators: String,
    pub goodbye_spectators: String,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub struct ChatSettings {
    pub commands: bool,
    pub turning_point: bool,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub struct LevelSettings {
    /// Whether a person may choose a level in a casual game.
    pub enabled: bool,
    /// The level of a casual game against a person who has chosen none.
    pub default: LevelChoice,
    /// Whether `!hint` is answered in a casual game below full strength.
    pub hints: bool,
    /// Whether a level below full strength takes a person's time over its moves.
    pub human_pace: bool,
}

/// `clocks` and `modes` are not empty while matchmaking is enabled.
#[derive(Clone, Debug, Deserialize)]
pub struct MatchmakingSettings {
    pub enabled: bool,
    #[serde(deserialize_with = "duration")]
    pub idle_time: Duration,
    /// How long our challenge stays open before we cancel it.
    #[serde(deserialize_with = "duration")]
    pub answer_time: Duration,
    pub clocks: Vec<ClockSetting>,
    pub modes: Vec<Mode>,
    pub rating_difference: u32,
    pub max_games_per_day: usize,
    pub prefer: OpponentPreference,
    /// Bots that are never challenged, although their challenges are played.
    pub block_list: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OpponentPreference {
    Random,
    Strongest,
}

#[derive(Clone, Debug, Deserialize)]
pub struct StatusSettings {
    /// `None` turns the listener off.
    #[serde(deserialize_with = "listen_address")]
    pub listen: Option<SocketAddr>,
    /// Further values of the `Host` header, in lower case, each `name` or `name:port`.
    pub allowed_hosts: Vec<String>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub struct LogSettings {
    pub level: LogLevel,
    pub format: LogFormat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LogLevel {
    Error,
    Warn,
    Info,
    Debug,
    Trace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LogFormat {
    Text,
    Json,
}

fn duration<'de, D: Deserializer<'de>>(value: D) -> Result<Duration, D::Error> {
    duration::parse(&String::deserialize(value)?).ok_or_else(|| D::Error::custom("not a duration"))
}

fn duration_unless_zero<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Duration>, D::Error> {
    Ok(Some(duration(value)?).filter(|time| !time.is_zero()))
}

fn seconds<'de, D: Deserializer<'de>>(value: D) -> Result<u32, D::Error> {
    (SECONDS.count(duration(value)?).try_into()).map_err(D::Error::custom)
}

fn days<'de, D: Deserializer<'de>>(value: D) -> Result<u32, D::Error> {
    (DAYS.count(duration(value)?).try_into()).map_err(D::Error::custom)
}

fn server_url<'de, D: Deserializer<'de>>(value: D) -> Result<String, D::Error> {
    validate::server_url(&String::deserialize(value)?).map_err(D::Error::custom)
}

fn listen_address<'de, D: Deserializer<'de>>(value: D) -> Result<Option<SocketAddr>, D::Error> {
    validate::listen_address(&String::deserialize(value)?).map_err(D::Error::custom)
}
