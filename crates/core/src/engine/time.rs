//! Time management: how much of the clock a move may take, over UCI and on a server alike.

use std::time::Duration;

use super::params;

/// For how many moves the overhead is reserved, where the increment does not cover it.
const OVERHEAD_MOVES: u32 = 30;

/// On a server, time is reserved for a game this long, and always for `FEWEST_MOVES_LEFT` more
/// moves. The median game between top bots has 40 moves, and the longest 80.
const LONG_GAME_MOVES: u32 = 90;
const FEWEST_MOVES_LEFT: u32 = 25;

/// How many round trips of lag are always reserved: two for each of two new connections, and one
/// for jitter.
const HANDSHAKE_ROUND_TRIPS: u32 = 5;

/// With more than this on the clock, the request limit never stops all thinking.
const LONG_CLOCK: Duration = Duration::from_secs(20);

/// The search time of a move when the clock has none to spare.
const SHORTEST_SEARCH: Duration = Duration::from_millis(10);

/// What a move loses to the rounding of the server's clock and to waking threads.
const ROUNDING: Duration = Duration::from_millis(5);

/// The cap on clock values. An unlimited game reports weeks, which would overflow the sums.
const LONGEST: Duration = Duration::from_secs(24 * 3600);

/// The clock of the side to move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Clock {
    pub remaining: Duration,
    pub increment: Duration,
    /// What each move costs on the clock beyond the search, such as network lag.
    pub overhead: Duration,
}

impl Clock {
    fn bounded(self) -> Clock {
        Clock {
            remaining: self.remaining.min(LONGEST),
            increment: self.increment.min(LONGEST),
            overhead: self.overhead.min(LONGEST),
        }
    }

    fn usable(self) -> Duration {
        self.remaining.saturating_sub(self.overhead)
    }
}

/// The time costs of playing on a server, which gives bots no lag compensation.
#[derive(Clone, Copy, Debug, Default)]
pub struct ServerCosts {
    /// The usual round trip, which every move pays.
    pub lag: Duration,
    /// How many moves we have made in this game.
    pub moves_played: u32,
    pub rate_limit: Option<RateLimit>,
}

impl ServerCosts {
    /// The moves for which time is reserved.
    pub fn moves_left(&self) -> u32 {
        (LONG_GAME_MOVES.saturating_sub(self.moves_played)).max(FEWEST_MOVES_LEFT)
    }
}

/// The state of the token bucket that limits requests, expressed as durations.
#[derive(Clone, Copy, Debug, Default)]
pub struct RateLimit {
    /// The time from one of our moves to the next at the steady rate, less the opponent's part.
    pub period: Duration,
    /// The time that the tokens in the bucket stand for.
    pub credit: Duration,
    /// The time until the bucket is full. Thinking until then is free for a game that will run out
    /// of tokens, since the bucket refills meanwhile.
    pub until_full: Duration,
    /// The time until a token is available to send this move.
    pub until_token: Duration,
}

/// The soft and the hard time limit of one move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimeLimits {
    /// Soft limit: no new iteration starts after about this long.
    pub soft: Duration,
    /// Hard limit: the search is aborted after this long.
    pub hard: Duration,
}

impl TimeLimits {
    pub(super) fn new(clock: Clock, moves_to_go: Option<u32>) -> TimeLimits {
        let clock = clock.bounded();
        let usable = clock.usable();
        let unpaid = clock.overhead.saturating_sub(clock.increment);
        let reserve = (unpaid * OVERHEAD_MOVES).min(usable * 7 / 8);
        let gain = clock.increment.saturating_sub(clock.overhead);
        TimeLimits::share(usable - reserve, gain, moves_to_go.unwrap_or(u32::MAX))
    }

    /// The limits on a server, where lag and the request limit are measured. `clock.overhead` is
    /// then only a safety margin, which is kept back once.
    pub fn on_server(clock: Clock, costs: ServerCosts) -> TimeLimits {
        let clock = clock.bounded();
        let usable = clock.usable();
        let moves_left = costs.moves_left();
        let cost = costs.lag + SHORTEST_SEARCH + ROUNDING;
        let gain = clock.increment.saturating_sub(cost);
        // Even where the increment pays for the lag, a lost request must not cost the game.
        let one_retry = (8 * costs.lag + Duration::from_secs(2)).min(usable / 2);
        let reserve = (cost.saturating_sub(clock.increment) * moves_left)
            .max(one_retry)
            .max(HANDSHAKE_ROUND_TRIPS * costs.lag);
        let spare = usable.saturating_sub(reserve);
        // If the reserve for lag takes most of the clock, spend the spare time within a game of
        // median length.
        let moves = match reserve > spare {
            true => (60u32.saturating_sub(costs.moves_played) * 2 / 5).max(10),
            false => u32::MAX,
        };
        let mut limits = TimeLimits::share(spare, gain, moves);
        if let Some(rate) = costs.rate_limit {
            // One token is left for a request that is not a move.
            let unpaid = rate.period.saturating_sub(clock.increment) * (moves_left + 1);
            let spare = usable.saturating_sub(unpaid.saturating_sub(rate.credit));
            // The token bucket allows little extra thinking, so spend it in the opening.
            let paid = TimeLimits::share(spare, gain, params::time_moves() as u32 / 2);
            // The token budget assumes the worst case, so a long clock always allows a little
            // thinking.
            let least = if usable > LONG_CLOCK {
                usable / 150
            } else {
                Duration::ZERO
            };
            let allowed = (paid.soft + rate.until_full).max(least);
            if allowed < limits.soft {
                // Time that a stable search gave back would only be spent waiting for tokens later.
                limits = TimeLimits::fixed(allowed);
            } else {
                limits.hard = limits.hard.min(allowed.max(paid.hard + rate.until_full));
            }
            limits = limits.at_least(rate.until_token.min(usable / 2));
        }
        limits.at_least((usable / 200).clamp(Duration::from_millis(1), SHORTEST_SEARCH))
    }

    /// Both limits at `time`.
    pub fn fixed(time: Duration) -> TimeLimits {
        TimeLimits {
            soft: time,
            hard: time,
        }
    }

    /// What is left after `spent`, and at least a millisecond.
    pub fn minus(self, spent: Duration) -> TimeLimits {
        let left = TimeLimits {
            soft: self.soft.saturating_sub(spent),
            hard: self.hard.saturating_sub(spent),
        };
        left.at_least(Duration::from_millis(1))
    }

    /// The limits of one move: an even share of `spare` over `moves`, plus three quarters of
    /// `gain`, the net increment.
    fn share(spare: Duration, gain: Duration, moves: u32) -> TimeLimits {
        let share = spare / moves.clamp(1, params::time_moves() as u32) + gain * 3 / 4;
        let hard = (share * params::time_hard_factor() as u32).min(spare / 2);
        TimeLimits {
            soft: share.min(hard),
            hard,
        }
    }

    fn at_least(self, time: Duration) -> TimeLimits {
        TimeLimits {
            soft: self.soft.max(time),
            hard: self.hard.max(time),
        }
    }

    /// The soft limit, scaled by best-move stability, node share and the fall in score.
    pub(super) fn soft_for(&self, stability: Stability) -> Duration {
        let unsettled = 1.35 - 0.09 * f64::from(stability.stable_depths.min(6));
        let contested = 1.75 - 1.25 * stability.best_move_share;
        let falling = (1.0 + f64::from(stability.score_drop) / 500.0).clamp(0.9, 1.5);
        self.soft
            .mul_f64(unsettled * contested * falling)
            .min(self.hard)
    }
}

/// Search stability after an iteration: how likely the best move is to stay the best.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stability {
    /// For how many iterations in a row the best move has not changed.
    pub(super) stable_depths: u32,
    /// The part of all nodes that went into the best move, from 0 to 1.
    pub(super) best_move_share: f64,
    /// How far the score lies below its recent average.
    pub(super) score_drop: i32,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn clock(remaining: u64, increment: u64, overhead: u64) -> Clock {
        let [remaining, increment, overhead] =
            [remaining, increment, overhead].map(Duration::from_millis);
        Clock {
            remaining,
            increment,
            overhead,
        }
    }

    #[test]
    fn a_move_never_takes_more_than_half_of_what_is_usable() {
        for remaining in [0, 1, 50, 300, 5_000, 600_000, u64::MAX] {
            for (increment, overhead, to_go) in
                [(0, 0, None), (0, 150, Some(0)), (60_000, 10, Some(1))]
            {
                let time = TimeLimits::new(clock(remaining, increment, overhead), to_go);
                assert!(time.soft <= time.hard);
                assert!(time.hard <= Duration::from_millis(remaining.saturating_sub(overhead)) / 2);
            }
        }
    }

    #[test]
    fn thirty_seconds_last_sixty_moves_at_150_ms_of_lag() {
        let mut clock = clock(30_000, 0, 150);
        for _ in 0..60 {
            let spent = TimeLimits::new(clock, None).soft + clock.overhead;
            clock.remaining = clock.remaining.checked_sub(spent).expect("the flag fell");
        }
    }

    #[test]
    fn an_unstable_search_gets_more_time() {
        let time = TimeLimits::new(clock(60_000, 0, 0), None);
        let sure = time.soft_for(Stability {
            stable_depths: 9,
            best_move_share: 0.9,
            score_drop: 0,
        });
        let unsure = time.soft_for(Stability {
            stable_depths: 0,
            best_move_share: 0.3,
            score_drop: 200,
        });
        assert!(sure < time.soft && time.soft < unsure && unsure <= time.hard);
    }

    /// The time of each move, up to 300, before the flag falls on a server with `lag` ms.
    fn on_server(
        base: u64,
        increment: u64,
        lag: u64,
        used: fn(TimeLimits) -> Duration,
    ) -> Vec<u128> {
        let mut clock = clock(base, increment, 50 + lag);
        let lag = Duration::from_millis(lag);
        let play = |moves_played| {
            let costs = ServerCosts {
                lag,
                moves_played,
                rate_limit: None,
            };
            let time = used(TimeLimits::on_server(clock, costs));
            clock.remaining = clock.remaining.checked_sub(time + lag)? + clock.increment;
            Some(time.as_millis())
        };
        (0..300).map_while(play).collect()
    }

    #[test]
    fn half_a_minute_at_150_ms_of_lag_is_mostly_thought_early_and_lasts_90_moves() {
        let times = on_server(30_000, 0, 150, |limits| limits.soft);
        let (early, by_45) = (
            times[..20].iter().sum::<u128>(),
            times[..45].iter().sum::<u128>(),
        );
        assert!(by_45 >= 12_000 && early > by_45 / 2, "{early} {by_45}");
        assert!(times.len() >= 90);
        let stable = on_server(30_000, 0, 150, |limits| limits.soft * 3 / 5);
        assert!(stable[..45].iter().sum::<u128>() >= 12_000);
        assert!(on_server(30_000, 0, 150, |limits| limits.hard).len() >= 90);
    }

    #[test]
    fn with_an_increment_even_the_hard_limit_never_loses_on_time() {
        for (base, lag) in [(3000, 150), (60_000, 5), (60_000, 600)] {
            assert_eq!(on_server(base, 1000, lag, |limits| limits.hard).len(), 300);
        }
    }

    #[test]
    fn lag_that_takes_the_whole_increment_is_survived() {
        assert!(on_server(7000, 2000, 2000, |limits| limits.hard).len() >= 90);
    }

    #[test]
    fn a_short_clock_on_a_slow_link_keeps_enough_for_a_new_connection() {
        let times = on_server(3000, 1000, 880, |limits| limits.hard);
        let spent: u128 = times[..20].iter().sum();
        assert!(3000 + 20 * (1000 - 880) - spent > 5 * 880, "{times:?}");
    }

    #[test]
    fn against_instant_replies_a_stable_search_thinks_12_s_by_move_45_and_lasts_90() {
        let [lag, period] = [150, 373].map(Duration::from_millis);
        let (mut clock, mut until_full) = (clock(30_000, 0, 200), 2 * period);
        let play = |moves_played| {
            let rate_limit = Some(RateLimit {
                period,
                credit: 18 * period - until_full,
                until_full,
                until_token: until_full.saturating_sub(17 * period),
            });
            let costs = ServerCosts {
                lag,
                moves_played,
                rate_limit,
            };
            let TimeLimits { soft, hard } = TimeLimits::on_server(clock, costs);
            let time = if soft == hard { soft } else { soft / 2 };
            let time = time.max(rate_limit?.until_token);
            until_full = until_full.saturating_sub(time) + period - lag;
            clock.remaining = clock.remaining.checked_sub(time + lag)?;
            Some(time.as_millis())
        };
        let times: Vec<_> = (1..300).map_while(play).collect();
        let by_45: u128 = times[..44].iter().sum();
        assert!(
            by_45 >= 12_000 && times.len() >= 89,
            "{by_45} {}",
            times.len()
        );
    }

    #[test]
    fn a_few_hundred_milliseconds_are_many_moves() {
        assert!(on_server(300, 0, 2, |limits| limits.hard).len() >= 80);
    }

    #[test]
    fn a_wait_for_a_token_is_spent_thinking() {
        let until_token = Duration::from_millis(300);
        let costs = ServerCosts {
            lag: Duration::from_millis(150),
            moves_played: 70,
            rate_limit: Some(RateLimit {
                until_token,
                ..RateLimit::default()
            }),
        };
        let limits = TimeLimits::on_server(clock(2000, 0, 200), costs);
        assert_eq!(limits, TimeLimits::fixed(until_token));
    }
}
