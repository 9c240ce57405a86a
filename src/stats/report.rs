//! The figures. Field names are those of `--json`.

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use crate::bot::scoresheet::GameResult;
use crate::history::{IndexedGame, PostMortem, RatingHistory, ResultCounts};
use crate::lichess::{ArenaId, GameId, Speed};

/// The format version, raised when a field is removed or changes its meaning.
pub(super) const FORMAT: u32 = 1;
const TREND_POINTS: u32 = 40;

/// Every result is the bot's. Times are RFC 3339, in UTC.
#[derive(Debug, Serialize)]
pub struct StatsReport {
    pub(super) format: u32,
    /// The bot's name in the latest game.
    pub(super) account: Option<String>,
    pub(super) first_game: Option<String>,
    pub(super) last_game: Option<String>,
    pub(super) score: Performance,
    pub(super) lost_on_time: u32,
    pub(super) rating: Option<Rating>,
    pub(super) white: Performance,
    pub(super) black: Performance,
    pub(super) speeds: Vec<SpeedPerformance>,
    pub(super) opponents: Vec<OpponentPerformance>,
    pub(super) openings: Vec<OpeningPerformance>,
    pub(super) latest_losses: Vec<Loss>,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
#[serde(into = "PerformanceJson")]
pub(super) struct Performance {
    pub games: u32,
    pub tally: ResultCounts,
    /// The sum over the games that record theirs.
    pub rating_change: Option<i64>,
}

#[derive(Serialize)]
struct PerformanceJson {
    games: u32,
    #[serde(flatten)]
    tally: ResultCounts,
    percent: Option<f64>,
    rating_change: Option<i64>,
}

impl From<Performance> for PerformanceJson {
    fn from(score: Performance) -> Self {
        PerformanceJson {
            games: score.games,
            tally: score.tally,
            percent: score.percent(),
            rating_change: score.rating_change,
        }
    }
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
pub(super) struct SpeedPerformance {
    pub speed: Speed,
    #[serde(flatten)]
    pub score: Performance,
}

#[derive(Debug, Default, Serialize)]
pub(super) struct OpponentPerformance {
    pub name: String,
    pub bot: bool,
    #[serde(flatten)]
    pub score: Performance,
    /// By our colour.
    pub white: Performance,
    pub black: Performance,
}

#[derive(Debug, Serialize)]
pub(super) struct OpeningPerformance {
    pub moves: String,
    pub color: String,
    #[serde(flatten)]
    pub score: Performance,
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
    pub arena: Option<ArenaId>,
    pub arena_name: Option<String>,
    /// `post_mortem` as one line.
    pub why: Option<String>,
    #[serde(flatten)]
    pub post_mortem: Option<PostMortem>,
}

impl Performance {
    pub(super) fn add(&mut self, result: GameResult, rating_diff: Option<i32>) {
        self.tally.count(Some(result));
        self.games = self.tally.games();
        if let Some(change) = rating_diff {
            *self.rating_change.get_or_insert(0) += i64::from(change);
        }
    }

    /// The share of the points, to one decimal.
    pub(super) fn percent(&self) -> Option<f64> {
        let share = 1000.0 * self.tally.points() / f64::from(self.games);
        (self.games > 0).then(|| share.round() / 10.0)
    }

    pub(super) fn half_points_dropped(&self) -> u32 {
        2 * self.tally.lost + self.tally.drawn
    }
}

impl StatsReport {
    pub fn games(&self) -> u32 {
        self.score.games
    }
}

impl Rating {
    /// The changes in 7 and 30 days reach back before `since`, and the other figures do not.
    pub(super) fn of(
        history: RatingHistory,
        since: Option<Timestamp>,
        end: Timestamp,
    ) -> Option<Self> {
        let latest = history.points().last()?.rating;
        let change = |days: i64| {
            let then = end.checked_sub(SignedDuration::from_hours(24 * days));
            Some(latest.saturating_sub(history.at(then.unwrap_or(Timestamp::MIN))?))
        };
        let (change_7_days, change_30_days) = (change(7)?, change(30)?);
        let history = history.since(since);
        let ratings = || history.points().iter().map(|point| point.rating);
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
            change_7_days,
            change_30_days,
            trend: trend.collect(),
        })
    }
}

impl Loss {
    pub(super) fn of(game: IndexedGame) -> Self {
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
            arena: game.arena.as_ref().map(|arena| arena.id.clone()),
            arena_name: game.arena.and_then(|arena| arena.name),
            why: game.post_mortem.as_ref().map(PostMortem::to_string),
            post_mortem: game.post_mortem,
        }
    }
}
