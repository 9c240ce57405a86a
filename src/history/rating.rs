//! The bot's rating through time.

use jiff::{SignedDuration, Timestamp};

/// What one game says of the rating.
#[derive(Clone, Copy, Debug)]
pub(super) struct RatedGame {
    pub started: Timestamp,
    pub ended: Timestamp,
    pub before: i32,
    /// Casual games have none, nor have those archived by dropmate 0.1.0.
    pub change: Option<i32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RatingPoint {
    pub time: Timestamp,
    pub rating: i32,
}

/// A step function, in order of time.
#[derive(Clone, Debug, Default)]
pub struct RatingHistory(Vec<RatingPoint>);

impl RatingHistory {
    /// Sweep over the games' starts and ends: a start gives the rating, and an end changes it. A
    /// game's own rating plus its change would be wrong whenever another game ended in between.
    pub(super) fn of(games: &[RatedGame]) -> Self {
        /// Within a second an end comes first, since it frees the slot for the next start.
        #[derive(PartialEq, Eq, PartialOrd, Ord)]
        enum RatingEvent {
            End { change: i32 },
            Start { rating: i32 },
        }
        let mut events = Vec::with_capacity(2 * games.len());
        for game in games {
            let rating = game.before;
            events.push((game.started, RatingEvent::Start { rating }));
            let after_start = game.started.checked_add(SignedDuration::from_secs(1));
            let ended = game.ended.max(after_start.unwrap_or(game.ended));
            events.extend(
                game.change
                    .map(|change| (ended, RatingEvent::End { change })),
            );
        }
        // The stable sort is the faster on input that is nearly in order.
        events.sort();
        let points = events.into_iter().scan(0i32, |now, (time, event)| {
            *now = match event {
                RatingEvent::Start { rating } => rating,
                RatingEvent::End { change } => now.saturating_add(change),
            };
            Some(RatingPoint { time, rating: *now })
        });
        RatingHistory(points.collect())
    }

    /// The part before `end`.
    pub fn until(mut self, end: Option<Timestamp>) -> Self {
        self.0
            .retain(|point| end.is_none_or(|end| point.time < end));
        self
    }

    /// The part from `start` on. It begins with the rating that held then.
    pub fn since(mut self, start: Option<Timestamp>) -> Self {
        if let Some(time) = start {
            let earlier = self.0.partition_point(|point| point.time < time);
            if let Some(carried) = earlier.checked_sub(1) {
                self.0.drain(..carried);
                self.0[0].time = time;
            }
        }
        self
    }

    pub fn points(&self) -> &[RatingPoint] {
        &self.0
    }

    /// The rating at `time`; before the first point, that point's.
    pub fn at(&self, time: Timestamp) -> Option<i32> {
        let reached = self.0.partition_point(|point| point.time <= time);
        Some(self.0.get(reached.saturating_sub(1))?.rating)
    }

    /// The points that a graph of this many columns needs. M4 aggregation: each column keeps its
    /// first, lowest, highest and last point, so no peak is lost.
    pub fn outline(&self, columns: u32) -> Vec<RatingPoint> {
        let (Some(first), Some(last)) = (self.0.first(), self.0.last()) else {
            return Vec::new();
        };
        let offset = |point: &RatingPoint| point.time.as_second() - first.time.as_second();
        let column = |point: &RatingPoint| offset(point) * i64::from(columns) / (offset(last) + 1);
        let mut outline = Vec::new();
        for points in self.0.chunk_by(|a, b| column(a) == column(b)) {
            let rating = |&place: &usize| points[place].rating;
            let lowest = (0..points.len()).min_by_key(rating).unwrap_or(0);
            let highest = (0..points.len()).max_by_key(rating).unwrap_or(0);
            let mut places = [0, lowest, highest, points.len() - 1];
            places.sort_unstable();
            outline.extend(places.map(|place| points[place]));
        }
        outline.dedup();
        outline
    }

    /// The rating at `count` evenly spaced times, from the first point to the last.
    pub fn sample(&self, count: u32) -> Vec<RatingPoint> {
        let (Some(first), Some(last)) = (self.0.first(), self.0.last()) else {
            return Vec::new();
        };
        let span = first.time.duration_until(last.time).as_secs();
        let steps = i64::from(count.saturating_sub(1)).min(span);
        let point = |step: i64| {
            let time = first.time + SignedDuration::from_secs(span * step / steps.max(1));
            let rating = self.at(time)?;
            Some(RatingPoint { time, rating })
        };
        (0..=steps).filter_map(point).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(seconds: i64) -> Timestamp {
        Timestamp::from_second(seconds).unwrap()
    }

    fn history(games: &[(i64, i64, i32, Option<i32>)]) -> RatingHistory {
        let games = games.iter().map(|&(start, end, before, change)| RatedGame {
            started: at(start),
            ended: at(end),
            before,
            change,
        });
        RatingHistory::of(&Vec::from_iter(games))
    }

    fn pairs(points: &[RatingPoint]) -> Vec<(i64, i32)> {
        Vec::from_iter(points.iter().map(|p| (p.time.as_second(), p.rating)))
    }

    #[test]
    fn the_changes_of_overlapping_games_add_up() {
        let slow = (0, 900, 2000, Some(-3));
        let ratings = history(&[(20, 30, 2010, Some(5)), slow, (10, 20, 2000, Some(10))]);
        let ends = [20, 30, 900].map(|time| ratings.at(at(time)).unwrap());
        assert_eq!(ends, [2010, 2015, 2012]);
    }

    #[test]
    fn without_changes_each_start_gives_the_rating() {
        let ratings = history(&[(0, 5, 1500, None), (100, 105, 1600, None)]);
        assert_eq!(
            pairs(&ratings.sample(3)),
            [(0, 1500), (50, 1500), (100, 1600)]
        );
        let part = ratings.clone().since(Some(at(40)));
        assert_eq!(pairs(part.points()), [(40, 1500), (100, 1600)]);
        assert_eq!(pairs(&ratings.until(Some(at(100))).sample(9)), [(0, 1500)]);
    }

    #[test]
    fn an_outline_is_short_and_keeps_both_ends_and_both_extremes() {
        let mut rng = fastrand::Rng::with_seed(1);
        let games = (0..5000).map(|game| (game * 9, game * 9 + 5, rng.i32(0..99_999), None));
        let ratings = history(&Vec::from_iter(games));
        let landmarks = |points: &[RatingPoint]| {
            let all = || points.iter().map(|point| point.rating);
            (points[0], all().min(), all().max(), points.last().copied())
        };
        let outline = ratings.outline(10);
        assert_eq!(landmarks(&outline), landmarks(ratings.points()));
        assert!(outline.len() <= 40 && outline.is_sorted_by_key(|point| point.time));
    }

    #[test]
    fn a_game_that_ends_in_the_second_of_its_start_keeps_its_change() {
        assert_eq!(history(&[(7, 7, 1500, Some(9))]).at(at(99)), Some(1509));
    }
}
