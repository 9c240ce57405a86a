//! A game as the export endpoints give it. Unlike the bot's streams, they write moves in SAN and
//! times in seconds and centiseconds.

use std::time::{Duration, SystemTime};

use serde::Deserialize;

use super::lenient::{from_millis, from_seconds, or_default};
use super::{GameId, Player, Side, Status, TimeControl, Variant};

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ExportedGame {
    pub id: GameId,
    #[serde(default, deserialize_with = "or_default")]
    pub rated: bool,
    #[serde(default)]
    pub variant: Variant,
    /// Milliseconds since the Unix epoch.
    pub created_at: u64,
    #[serde(default, deserialize_with = "or_default")]
    last_move_at: Option<u64>,
    pub status: Status,
    #[serde(default, deserialize_with = "or_default")]
    pub winner: Option<Side>,
    players: Players,
    #[serde(default, deserialize_with = "or_default")]
    pub initial_fen: Option<String>,
    /// In SAN, with spaces between. A game in progress lacks its last few.
    #[serde(default)]
    pub moves: String,
    #[serde(default, deserialize_with = "or_default")]
    clocks: Vec<f64>,
    #[serde(default, deserialize_with = "or_default")]
    clock: Option<ExportedClock>,
    #[serde(default, deserialize_with = "or_default")]
    days_per_turn: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
struct Players {
    white: ExportedPlayer,
    black: ExportedPlayer,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
struct ExportedClock {
    initial: f64,
    increment: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ExportedPlayer {
    #[serde(deserialize_with = "or_default")]
    user: Player,
    #[serde(deserialize_with = "or_default")]
    rating: Option<i32>,
    #[serde(deserialize_with = "or_default")]
    pub rating_diff: Option<i32>,
    #[serde(deserialize_with = "or_default")]
    ai_level: Option<u8>,
}

impl ExportedPlayer {
    /// The same player as a game's stream describes them.
    pub fn player(&self) -> Player {
        Player {
            rating: self.rating,
            ai_level: self.ai_level,
            ..self.user.clone()
        }
    }
}

impl ExportedGame {
    /// White and Black.
    pub fn players(&self) -> [&ExportedPlayer; 2] {
        [&self.players.white, &self.players.black]
    }

    pub fn started_at(&self) -> SystemTime {
        from_epoch(self.created_at).unwrap_or(SystemTime::UNIX_EPOCH)
    }

    pub fn last_move_at(&self) -> Option<SystemTime> {
        from_epoch(self.last_move_at?)
    }

    /// The mover's time after the move with this index.
    pub fn clock_after(&self, ply: usize) -> Option<Duration> {
        Some(from_millis(self.clocks.get(ply)? * 10.0))
    }

    pub fn time_control(&self) -> TimeControl {
        match (self.clock, self.days_per_turn) {
            (Some(clock), _) => TimeControl::Clock {
                limit: from_seconds(clock.initial),
                increment: from_seconds(clock.increment),
            },
            (None, Some(days)) => TimeControl::Correspondence { days },
            (None, None) => TimeControl::Unlimited,
        }
    }
}

fn from_epoch(millis: u64) -> Option<SystemTime> {
    SystemTime::UNIX_EPOCH.checked_add(Duration::from_millis(millis))
}
