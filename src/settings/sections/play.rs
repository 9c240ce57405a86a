//! How the bot plays: the engine, time, draws and levels.

use crate::settings::reader::Reader;
use std::time::Duration;

/// `[engine]`
#[derive(Clone, Copy, Debug)]
pub struct EngineSettings {
    /// Search threads for the whole process; at least 1.
    pub threads: usize,
    /// Table memory for the whole process.
    pub hash_mb: usize,
    pub ponder: bool,
    pub book: bool,
    /// Kept back from each move on top of the measured lag.
    pub move_overhead: Duration,
    pub first_move_time: Duration,
    /// A cap on the search for any one move.
    pub max_move_time: Option<Duration>,
}

impl EngineSettings {
    pub(in crate::settings) fn read(r: &mut Reader) -> Self {
        EngineSettings {
            threads: match r.number("engine.threads", 0..=1024) {
                0 => std::thread::available_parallelism().map_or(1, usize::from),
                threads => threads,
            },
            hash_mb: r.number("engine.hash_mb", 1..=65_536),
            ponder: r.flag("engine.ponder"),
            book: r.flag("engine.book"),
            move_overhead: r.millis("engine.move_overhead", 0..=10_000),
            first_move_time: r.millis("engine.first_move_time", 1..=1500),
            max_move_time: Some(r.millis("engine.max_move_time", 0..=3_600_000))
                .filter(|cap| !cap.is_zero()),
        }
    }
}

/// `[game]`
#[derive(Clone, Copy, Debug)]
pub struct GameSettings {
    /// How long a bot may take over its first move.
    pub abort_time: Duration,
    pub abort_time_human: Duration,
    pub max_takebacks_accepted: u32,
}

impl GameSettings {
    pub(in crate::settings) fn read(r: &mut Reader) -> Self {
        GameSettings {
            abort_time: r.seconds("game.abort_time", 1..=3600),
            abort_time_human: r.seconds("game.abort_time_human", 1..=3600),
            max_takebacks_accepted: r.number("game.max_takebacks_accepted", 0..=1000),
        }
    }
}

/// `[correspondence]`, which covers unlimited games too.
#[derive(Clone, Copy, Debug)]
pub struct CorrespondenceSettings {
    pub concurrency: usize,
    pub move_time: Duration,
}

impl CorrespondenceSettings {
    pub(in crate::settings) fn read(r: &mut Reader) -> Self {
        CorrespondenceSettings {
            concurrency: r.number("correspondence.concurrency", 1..=200),
            move_time: r.seconds("correspondence.move_time", 1..=3600),
        }
    }
}

/// `[draw_or_resign]`; scores are centipawns from our side.
#[derive(Clone, Copy, Debug)]
pub struct DrawResignSettings {
    pub accept_draw_enabled: bool,
    pub offer_draw_enabled: bool,
    pub offer_draw_score: i32,
    pub offer_draw_moves: usize,
    pub offer_draw_after_move: u32,
    pub resign_enabled: bool,
    pub resign_score: i32,
    pub resign_moves: usize,
    pub resign_to_humans: bool,
}

impl DrawResignSettings {
    pub(in crate::settings) fn read(r: &mut Reader) -> Self {
        DrawResignSettings {
            accept_draw_enabled: r.flag("draw_or_resign.accept_draw_enabled"),
            offer_draw_enabled: r.flag("draw_or_resign.offer_draw_enabled"),
            offer_draw_score: r.number("draw_or_resign.offer_draw_score", 0..=100_000),
            offer_draw_moves: r.number("draw_or_resign.offer_draw_moves", 1..=300),
            offer_draw_after_move: r.number("draw_or_resign.offer_draw_after_move", 0..=300),
            resign_enabled: r.flag("draw_or_resign.resign_enabled"),
            resign_score: r.number("draw_or_resign.resign_score", -100_000..=-1),
            resign_moves: r.number("draw_or_resign.resign_moves", 1..=300),
            resign_to_humans: r.flag("draw_or_resign.resign_to_humans"),
        }
    }
}

/// `[levels]`
#[derive(Clone, Copy, Debug)]
pub struct LevelSettings {
    /// Whether a person may choose a level in a casual game.
    pub enabled: bool,
    /// The level, from 1 to 8, at which a casual game against a person starts.
    pub default: u8,
}

impl LevelSettings {
    pub(in crate::settings) fn read(r: &mut Reader) -> Self {
        LevelSettings {
            enabled: r.flag("levels.enabled"),
            default: r.number("levels.default", 1..=8),
        }
    }
}
