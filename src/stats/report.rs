//! The figures, and how games add up to them. Field names are those of `--json`.

use std::cmp::Reverse;
use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use crate::bot::view::GameResult;
use crate::history::{Entry, RatingHistory, Tally};
use crate::lichess::{GameId, Speed};
use crate::rules::Color;

/// The format version, raised when a field is removed or changes its meaning.
const FORMAT: u32 = 1;
const TREND_POINTS: u32 = 40;

/// Every result is the bot's. Times are RFC 3339, in UTC.
#[derive(Debug, Serialize)]
pub struct Report {
    format: u32,
    /// The bot's name in the latest game.
    pub(super) account: Option<String>,
    pub(super) first_game: Option<String>,
    pub(super) last_game: Option<String>,
    pub(super) score: Score,
    pub(super) lost_on_time: u32,
    pub(super) rating: Option<Rating>,
    pub(super) white: Score,
    pub(super) black: Score,
    pub(super) speeds: Vec<SpeedScore>,
    pub(super) opponents: Vec<OpponentScore>,
    pub(super) openings: Vec<OpeningScore>,
    pub(super) latest_losses: Vec<Loss>,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(super) struct Score {
    pub games: u32,
    #[serde(flatten)]
    pub tally: Tally,
    /// The share of the points, to one decimal.
    pub percent: Option<f64>,
    /// The sum over the games that record theirs.
    pub rating_change: Option<i64>,
}

#[derive(Debug, Serialize)]
pub(super) struct Rating {
    pub first: i32,
    pub latest: i32,
    pub lowest: i32,
    pub highest: i32,
    pub change_7_days: i32,
    pub change_30_days: i32,
    pub trend: Vec<TrendPoint>,
}

#[derive(Debug, Serialize)]
pub(super) struct TrendPoint {
    pub time: String,
    pub rating: i32,
}

#[derive(Debug, Serialize)]
pub(super) struct SpeedScore {
    pub speed: Speed,
    #[serde(flatten)]
    pub score: Score,
}

#[derive(Debug, Serialize)]
pub(super) struct OpponentScore {
    pub name: String,
    pub bot: bool,
    #[serde(flatten)]
    pub score: Score,
}

#[derive(Debug, Serialize)]
pub(super) struct OpeningScore {
    pub moves: String,
    pub color: String,
    #[serde(flatten)]
    pub score: Score,
}

#[derive(Debug, Serialize)]
pub(super) struct Loss {
    pub id: GameId,
    pub ended: String,
    pub opponent: String,
    pub opponent_rating: Option<i32>,
    pub color: String,
    pub time_control: String,
    pub rated: bool,
    pub ending: String,
    pub rating_change: Option<i32>,
}

impl Score {
    fn add(&mut self, game: &Entry) {
        self.tally.count(game.result);
        self.games = self.tally.games();
        self.percent = Some((1000.0 * self.tally.points() / f64::from(self.games)).round() / 10.0);
        if let Some(change) = game.us.rating_diff {
            *self.rating_change.get_or_insert(0) += i64::from(change);
        }
    }

    fn half_points_dropped(&self) -> u32 {
        2 * self.tally.lost + self.tally.drawn
    }
}

/// Adds up games, which must come latest first.
#[derive(Debug, Default)]
pub struct Collector {
    /// The length of each list.
    top: usize,
    account: Option<String>,
    first_game: Option<Timestamp>,
    last_game: Option<Timestamp>,
    score: Score,
    lost_on_time: u32,
    white: Score,
    black: Score,
    speeds: HashMap<Speed, Score>,
    /// By name in lower case.
    opponents: HashMap<String, OpponentScore>,
    openings: HashMap<(String, Color), Score>,
    latest_losses: Vec<Loss>,
}

impl Collector {
    pub fn new(top: usize) -> Self {
        Collector {
            top,
            ..Collector::default()
        }
    }

    pub fn add(&mut self, mut game: Entry) {
        self.account.get_or_insert_with(|| game.us.name.clone());
        self.last_game.get_or_insert(game.ended);
        self.first_game = Some(game.ended);
        self.score.add(&game);
        match game.our_color {
            Color::White => self.white.add(&game),
            Color::Black => self.black.add(&game),
        }
        self.speeds.entry(game.speed).or_default().add(&game);
        let opponent = self
            .opponents
            .entry(game.opponent.name.to_ascii_lowercase());
        let opponent = opponent.or_insert_with(|| OpponentScore {
            name: game.opponent.name.clone(),
            bot: game.is_against_bot(),
            score: Score::default(),
        });
        opponent.score.add(&game);
        if let Some(moves) = game.opening.take() {
            let opening = self.openings.entry((moves, game.our_color));
            opening.or_default().add(&game);
        }
        if game.result == Some(GameResult::Lost) {
            self.lost_on_time += u32::from(game.out_of_time);
            if self.latest_losses.len() < self.top {
                self.latest_losses.push(Loss::of(game));
            }
        }
    }

    /// `ratings` covers the period asked about, and `end` is where that ends.
    pub fn finish(self, ratings: &RatingHistory, end: Timestamp) -> Report {
        let speeds = self.speeds.into_iter();
        let mut speeds = Vec::from_iter(speeds.map(|(speed, score)| SpeedScore { speed, score }));
        speeds.sort_by_key(|row| row.speed as u8);

        let mut opponents = Vec::from_iter(self.opponents.into_values());
        opponents.sort_by_cached_key(|row| (Reverse(row.score.games), row.name.to_lowercase()));
        opponents.truncate(self.top);

        let costly =
            (self.openings.into_iter()).filter(|(_, score)| score.half_points_dropped() > 0);
        let mut openings = Vec::from_iter(costly.map(|((moves, color), score)| OpeningScore {
            moves,
            color: color.to_string(),
            score,
        }));
        openings.sort_by_cached_key(
            |OpeningScore {
                 moves,
                 color,
                 score,
             }| {
                let dropped = Reverse(score.half_points_dropped());
                (dropped, score.games, moves.clone(), color.clone())
            },
        );
        openings.truncate(self.top);

        Report {
            format: FORMAT,
            account: self.account,
            first_game: self.first_game.map(|time| time.to_string()),
            last_game: self.last_game.map(|time| time.to_string()),
            score: self.score,
            lost_on_time: self.lost_on_time,
            rating: Rating::of(ratings, end),
            white: self.white,
            black: self.black,
            speeds,
            opponents,
            openings,
            latest_losses: self.latest_losses,
        }
    }
}

impl Report {
    pub fn games(&self) -> u32 {
        self.score.games
    }
}

impl Rating {
    fn of(history: &RatingHistory, end: Timestamp) -> Option<Self> {
        let ratings = || history.points().iter().map(|point| point.rating);
        let latest = ratings().next_back()?;
        let change = |days: i64| {
            let then = end.checked_sub(SignedDuration::from_hours(24 * days));
            Some(latest.saturating_sub(history.at(then.unwrap_or(Timestamp::MIN))?))
        };
        let trend = history
            .sample(TREND_POINTS)
            .into_iter()
            .map(|point| TrendPoint {
                time: point.time.to_string(),
                rating: point.rating,
            });
        Some(Rating {
            first: ratings().next()?,
            latest,
            lowest: ratings().min()?,
            highest: ratings().max()?,
            change_7_days: change(7)?,
            change_30_days: change(30)?,
            trend: trend.collect(),
        })
    }
}

impl Loss {
    fn of(game: Entry) -> Self {
        Loss {
            id: game.id,
            ended: game.ended.to_string(),
            opponent: game.opponent.name,
            opponent_rating: game.opponent.rating,
            color: game.our_color.to_string(),
            time_control: game.time_control,
            rated: game.rated,
            ending: game.ending,
            rating_change: game.us.rating_diff,
        }
    }
}
