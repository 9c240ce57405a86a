//! What lists and statistics need to know of a game.

use std::time::{Duration, SystemTime};

use jiff::Timestamp;

use super::{Opening, PostMortem, ResultRow};
use crate::bot::scoresheet::{GameArena, GameResult, Participant, Scoresheet};
use crate::lichess::{GameId, Speed, Status, TimeControl};
use crate::rules::{Color, Outcome};

/// One row of the index.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IndexedGame {
    pub id: GameId,
    pub our_color: Color,
    pub us: Participant,
    pub opponent: Participant,
    pub rated: bool,
    pub arena: Option<GameArena>,
    /// As players write it: `3+2`.
    pub time_control: String,
    pub speed: Speed,
    pub real_time: bool,
    pub started: Timestamp,
    /// Estimated from the clocks if the game does not give it.
    pub ended: Timestamp,
    /// `None` while the game runs.
    pub result: Option<GameResult>,
    /// In words: `checkmate`.
    pub ending: String,
    pub out_of_time: bool,
    pub opening: Opening,
    /// Only a loss has one.
    pub post_mortem: Option<PostMortem>,
}

impl IndexedGame {
    pub fn of(sheet: &Scoresheet) -> Self {
        let started = whole_seconds(sheet.created_at);
        let estimate = || started.checked_add(time_used(sheet)).unwrap_or(started);
        IndexedGame {
            id: sheet.id.clone(),
            our_color: sheet.our_color,
            us: sheet.player(sheet.our_color).clone(),
            opponent: sheet.opponent().clone(),
            rated: sheet.rated,
            arena: sheet.arena.clone(),
            time_control: sheet.time_control.to_string(),
            speed: sheet.time_control.speed(),
            real_time: !sheet.time_control.is_correspondence(),
            started,
            ended: sheet.ended_at.map_or_else(estimate, whole_seconds),
            result: sheet.result(),
            ending: match (sheet.status, sheet.game.outcome()) {
                (Status::Draw, Some(Outcome::Repetition)) => "threefold repetition".to_owned(),
                (Status::Draw, Some(Outcome::FiftyMoves)) => "50-move rule".to_owned(),
                (status, _) => status.to_string(),
            },
            out_of_time: sheet.status == Status::OutOfTime,
            opening: Opening::of(&sheet.game),
            post_mortem: PostMortem::of(sheet),
        }
    }

    /// `None` unless the game counts: it is over, and was not aborted.
    pub fn summary(&self) -> Option<ResultRow<'_>> {
        Some(ResultRow {
            our_color: self.our_color,
            result: self
                .result
                .filter(|&result| result != GameResult::Aborted)?,
            speed: self.speed,
            against_bot: self.is_against_bot(),
            out_of_time: self.out_of_time,
            rating: self.us.rating,
            rating_diff: self.us.rating_diff,
            started: self.started,
            ended: self.ended,
            opening_keys: self.opening.keys,
            opening_moves: &self.opening.moves,
            opponent: &self.opponent.name,
        })
    }

    /// The server's own engine has no title, and is known by the name that we give it.
    pub fn is_against_bot(&self) -> bool {
        self.opponent.title.as_deref() == Some("BOT")
            || self.opponent.name.starts_with("Lichess AI level ")
    }
}

/// Results, from the bot's side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct ResultCounts {
    pub won: u32,
    pub drawn: u32,
    pub lost: u32,
}

impl ResultCounts {
    pub fn count(&mut self, result: Option<GameResult>) {
        match result {
            Some(GameResult::Won) => self.won += 1,
            Some(GameResult::Drawn) => self.drawn += 1,
            Some(GameResult::Lost) => self.lost += 1,
            Some(GameResult::Aborted) | None => {}
        }
    }

    pub fn games(self) -> u32 {
        self.won + self.drawn + self.lost
    }

    /// A win is a point, and a draw half of one.
    pub fn points(self) -> f64 {
        f64::from(self.won) + f64::from(self.drawn) / 2.0
    }
}

/// PGN keeps no fractions, and a game must sort the same before and after it is archived.
fn whole_seconds(time: SystemTime) -> Timestamp {
    let seconds = Timestamp::try_from(time).unwrap_or_default().as_second();
    Timestamp::from_second(seconds).unwrap_or_default()
}

/// The whole seconds that ran off both clocks. A side's first move is free and earns no increment.
fn time_used(sheet: &Scoresheet) -> Duration {
    let TimeControl::Clock { limit, increment } = sheet.time_control else {
        return Duration::ZERO;
    };
    let used = |color: Color| {
        let plies = sheet.game.positions().iter().zip(sheet.notes.iter());
        let notes = plies.filter(|(before, _)| before.turn() == color);
        let last_reading = (notes.zip(0u32..))
            .filter_map(|((_, note), increments)| Some((note.clock?, increments)))
            .last();
        let (left, increments) = last_reading.unwrap_or((limit, 0));
        let flagged = sheet.status == Status::OutOfTime && sheet.game.position().turn() == color;
        let given = limit + increment * increments;
        given.saturating_sub(if flagged { Duration::ZERO } else { left })
    };
    Duration::from_secs((used(Color::White) + used(Color::Black)).as_secs())
}
