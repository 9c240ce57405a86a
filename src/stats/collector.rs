//! How games add up to the figures of a report.

use std::cmp::{Ordering, Reverse};
use std::collections::HashMap;

use jiff::Timestamp;

use super::openings::OpeningGroups;
use super::report::{
    FORMAT, Loss, OpeningPerformance, OpponentPerformance, Performance, Rating, SpeedPerformance,
    StatsReport,
};
use crate::bot::scoresheet::GameResult;
use crate::history::{IndexedGame, RatingHistory, ResultRow};
use crate::rules::Color;

/// Adds up games, in any order.
#[derive(Debug, Default)]
pub struct Collector {
    /// The length of each list.
    top: usize,
    first_game: Option<Timestamp>,
    last_game: Option<Timestamp>,
    score: Performance,
    lost_on_time: u32,
    by_color: [Performance; 2],
    speeds: Vec<SpeedPerformance>,
    /// By name in lower case, with the end of the latest game, whose spelling is kept.
    opponents: HashMap<String, (Timestamp, OpponentPerformance)>,
    openings: [OpeningGroups; 2],
}

/// The single games that a report shows: the latest game and the latest losses.
#[derive(Debug, Default)]
pub struct Latest {
    pub game: Option<IndexedGame>,
    /// The latest first.
    pub losses: Vec<IndexedGame>,
}

impl Collector {
    pub fn new(top: usize) -> Self {
        Collector {
            top,
            ..Collector::default()
        }
    }

    pub fn add(&mut self, game: ResultRow<'_>) {
        self.first_game = Some(self.first_game.unwrap_or(game.ended).min(game.ended));
        self.last_game = self.last_game.max(Some(game.ended));
        self.score.add(game.result, game.rating_diff);
        self.lost_on_time += u32::from(game.out_of_time && game.result == GameResult::Lost);
        self.by_color[game.our_color as usize].add(game.result, game.rating_diff);
        self.openings[game.our_color as usize].add(&game);
        self.add_speed(&game);
        self.add_opponent(&game);
    }

    fn add_speed(&mut self, game: &ResultRow<'_>) {
        let place = (self.speeds).binary_search_by_key(&(game.speed as u8), |row| row.speed as u8);
        let place = place.unwrap_or_else(|place| {
            let (speed, score) = (game.speed, Performance::default());
            self.speeds.insert(place, SpeedPerformance { speed, score });
            place
        });
        self.speeds[place].score.add(game.result, game.rating_diff);
    }

    fn add_opponent(&mut self, game: &ResultRow<'_>) {
        let opponent = self.opponents.entry(game.opponent.to_ascii_lowercase());
        let (latest, row) = opponent.or_insert((Timestamp::MIN, OpponentPerformance::default()));
        let spelling = (game.ended, game.opponent, game.against_bot);
        if spelling > (*latest, &row.name, row.bot) {
            (*latest, row.bot) = (game.ended, game.against_bot);
            game.opponent.clone_into(&mut row.name);
        }
        row.score.add(game.result, game.rating_diff);
        let in_color = match game.our_color {
            Color::White => &mut row.white,
            Color::Black => &mut row.black,
        };
        in_color.add(game.result, game.rating_diff);
    }

    /// The period asked about runs from `since` to `end`. `ratings` has all points before its end.
    pub fn finish(
        self,
        latest: Latest,
        ratings: RatingHistory,
        since: Option<Timestamp>,
        end: Timestamp,
    ) -> StatsReport {
        let opponents = first(
            self.top,
            self.opponents,
            |(a, (_, of_a)), (b, (_, of_b))| {
                (Reverse(of_a.score.games), a).cmp(&(Reverse(of_b.score.games), b))
            },
        );

        let cost = |score: &Performance| (Reverse(score.half_points_dropped()), score.games);
        let openings = Color::ALL.into_iter().flat_map(|color| {
            let rows = self.openings[color as usize].finish().into_iter();
            rows.map(move |(moves, score)| ((moves, color), score))
        });
        let costly = openings.filter(|(_, score)| score.half_points_dropped() > 0);
        let openings = first(self.top, costly, |(a, of_a), (b, of_b)| {
            (cost(of_a), &a.0, a.1 == Color::White).cmp(&(cost(of_b), &b.0, b.1 == Color::White))
        });
        let openings = openings.map(|((moves, color), score)| OpeningPerformance {
            moves,
            color: color.to_string(),
            score,
        });

        StatsReport {
            format: FORMAT,
            account: latest.game.map(|game| game.us.name),
            first_game: self.first_game.map(|time| time.to_string()),
            last_game: self.last_game.map(|time| time.to_string()),
            score: self.score,
            lost_on_time: self.lost_on_time,
            rating: Rating::of(ratings, since, end),
            white: self.by_color[Color::White as usize],
            black: self.by_color[Color::Black as usize],
            speeds: self.speeds,
            opponents: opponents.map(|(_, (_, row))| row).collect(),
            openings: openings.collect(),
            latest_losses: latest.losses.into_iter().map(Loss::of).collect(),
        }
    }
}

/// The first `count` rows by `order`. A partial sort, since there may be a row for every game.
fn first<T>(
    count: usize,
    rows: impl IntoIterator<Item = T>,
    order: impl Fn(&T, &T) -> Ordering,
) -> impl Iterator<Item = T> {
    let mut rows = Vec::from_iter(rows);
    if count < rows.len() {
        rows.select_nth_unstable_by(count, &order);
        rows.truncate(count);
    }
    rows.sort_unstable_by(order);
    rows.into_iter()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lichess::Speed;

    #[test]
    fn the_report_does_not_depend_on_the_order_of_the_games() {
        let mut games = [
            (1, "ann", GameResult::Lost, (1, "e4 e5")),
            (2, "Bob", GameResult::Lost, (2, "d4 d5")),
            (5, "ANN", GameResult::Drawn, (2, "d4 d5")),
            (4, "Cy", GameResult::Lost, (3, "c4 c5")),
            (5, "Ann", GameResult::Won, (3, "c4 c5")),
        ];
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..20 {
            rng.shuffle(&mut games);
            let mut collector = Collector::new(2);
            for (second, opponent, result, (key, opening_moves)) in games {
                collector.add(ResultRow {
                    our_color: Color::White,
                    rating_diff: None,
                    opponent,
                    against_bot: false,
                    speed: Speed::Blitz,
                    ended: Timestamp::from_second(second).unwrap(),
                    result,
                    out_of_time: true,
                    rating: None,
                    started: Timestamp::UNIX_EPOCH,
                    opening_keys: [key, 0, 0, 0, 0],
                    opening_moves,
                });
            }
            let report = collector.finish(
                Latest::default(),
                RatingHistory::default(),
                None,
                Timestamp::MAX,
            );
            let opponents = report.opponents.iter().map(|row| &*row.name);
            assert_eq!(Vec::from_iter(opponents), ["Ann", "Bob"]);
            let openings = report.openings.iter().map(|row| &*row.moves);
            assert_eq!(Vec::from_iter(openings), ["1. d4 d5", "1. e4 e5"]);
            assert_eq!(report.first_game.unwrap(), "1970-01-01T00:00:01Z");
            assert_eq!(report.last_game.unwrap(), "1970-01-01T00:00:05Z");
            assert_eq!(report.lost_on_time, 3);
        }
    }
}
