//! The state of the bot in brief: the JSON of `/status.json`.

mod text;

use crate::bot::view::{ArenaView, GameView, Snapshot};
use crate::engine::Level;
use serde::{Deserialize, Serialize};
use std::time::Instant;

/// The format version, raised when a field is removed or changes its meaning.
const FORMAT: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct StatusSummary {
    format: u32,
    version: String,
    pub account: Option<String>,
    pub connected: bool,
    pub stopping: bool,
    uptime_seconds: u64,
    lag_ms: Option<u128>,
    slots: SlotSummary,
    results: ResultSummary,
    games: Vec<GameSummary>,
    queue: Vec<ChallengeSummary>,
    rating: Option<i32>,
    archive_error: Option<String>,
    paused: bool,
    /// How many users; their names are for the operator alone.
    blocked: usize,
    pub search_error: Option<String>,
    /// As in the name of the account's folder.
    pub server: Option<String>,
    arenas: Vec<ArenaSummary>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct ArenaSummary {
    id: String,
    name: String,
    time_control: String,
    /// In seconds since the Unix epoch.
    starts_at: i64,
    ends_at: i64,
    joined: bool,
}

impl ArenaSummary {
    pub fn of(arena: &ArenaView) -> Self {
        let seconds = |time| jiff::Timestamp::try_from(time).map_or(0, jiff::Timestamp::as_second);
        Self {
            id: arena.id.to_string(),
            name: arena.name.clone(),
            time_control: arena.time_control.to_string(),
            starts_at: seconds(arena.starts_at),
            ends_at: seconds(arena.ends_at),
            joined: arena.is_joined,
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
struct SlotSummary {
    used: usize,
    limit: usize,
    correspondence: usize,
}

#[derive(Debug, Serialize, Deserialize)]
struct ResultSummary {
    won: u64,
    lost: u64,
    drawn: u64,
    aborted: u64,
}

#[derive(Debug, Serialize, Deserialize)]
struct GameSummary {
    id: String,
    opponent: String,
    color: String,
    time_control: String,
    rated: bool,
    level: Level,
    move_number: u32,
    /// From White's side.
    eval: Option<String>,
    our_clock_ms: Option<u128>,
    their_clock_ms: Option<u128>,
}

#[derive(Debug, Serialize, Deserialize)]
struct ChallengeSummary {
    challenger: String,
    time_control: String,
    rated: bool,
}

impl StatusSummary {
    pub(super) fn of(bot: &Snapshot, started: Instant, now: Instant) -> Self {
        let total = &bot.counters;
        let waiting = bot.queue.iter().map(|queued| ChallengeSummary {
            challenger: queued.challenger.name.clone(),
            time_control: queued.time_control.to_string(),
            rated: queued.rated,
        });
        StatusSummary {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION").into(),
            account: bot.account.clone(),
            connected: bot.connected,
            stopping: bot.stopping,
            uptime_seconds: now.duration_since(started).as_secs(),
            lag_ms: bot.lag.map(|lag| lag.as_millis()),
            slots: SlotSummary {
                used: bot.slots.used,
                limit: bot.slots.limit,
                correspondence: bot.slots.correspondence,
            },
            results: ResultSummary {
                won: total.won,
                lost: total.lost,
                drawn: total.drawn,
                aborted: total.aborted,
            },
            games: bot
                .games
                .iter()
                .map(|game| GameSummary::of(game, now))
                .collect(),
            queue: waiting.collect(),
            rating: bot.rating,
            archive_error: bot.archive_error.clone(),
            paused: bot.paused,
            blocked: bot.blocked,
            search_error: bot.search_error.clone(),
            server: None,
            arenas: bot.arenas.iter().map(ArenaSummary::of).collect(),
        }
    }
}

impl GameSummary {
    fn of(game: &GameView, now: Instant) -> Self {
        let clock = |color| (game.clocks).map(|clocks| clocks.remaining(color, now).as_millis());
        GameSummary {
            id: game.id.to_string(),
            opponent: game.opponent().name.clone(),
            color: game.our_color.to_string(),
            time_control: game.time_control.to_string(),
            rated: game.rated,
            level: game.level,
            move_number: game.game.position().fullmove(),
            eval: game.thinking.as_ref().map(|search| search.eval.to_string()),
            our_clock_ms: clock(game.our_color),
            their_clock_ms: clock(!game.our_color),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bot::scoresheet::finished_game;
    use std::time::Duration;

    #[test]
    fn the_released_fields_are_still_written() {
        let released = include_str!("../../../tests/formats/status.json");
        let fields = released.strip_suffix('}').unwrap();
        let json = format!(r#"{fields},"paused":false,"blocked":0,"arenas":[]}}"#);
        let summary: StatusSummary = serde_json::from_str(&json).unwrap();
        assert_eq!(summary.format, FORMAT);
        let written = serde_json::to_string(&summary).unwrap();
        assert!(written.starts_with(&format!("{fields},")), "{written}");
        let text = summary.to_string();
        assert!(
            text.ends_with("180 s to 180 s\nwaiting  Bob, 3+2 casual"),
            "{text}"
        );
    }

    #[test]
    fn it_survives_json_and_prints_other_peoples_names_as_text() {
        let mut game = finished_game();
        game.black.name = "Ann\n\u{1b}[2J".into();
        let bot = Snapshot {
            account: Some("Us".into()),
            connected: true,
            lag: Some(Duration::from_millis(42)),
            games: vec![std::sync::Arc::new(game.into())],
            ..Snapshot::default()
        };
        let start = Instant::now();
        let summary = StatusSummary::of(&bot, start, start + Duration::from_secs(3720));
        let summary: StatusSummary =
            serde_json::from_slice(&serde_json::to_vec(&summary).unwrap()).unwrap();
        let text = summary.to_string();
        assert!(
            text.starts_with("Us is online") && text.contains("up 1 h 2 min"),
            "{text}"
        );
        assert!(
            text.ends_with("42 ms\nplaying  abcd1234 as white against Ann  [2J, 3+2 rated, move 7"),
            "{text}"
        );
    }
}
