//! How much of the clock a move may take.

use std::time::Duration;

use super::params;

/// The moves whose overhead is set aside, where the increment does not pay for it.
const OVERHEAD_MOVES: u32 = 30;

/// The clock of the side to move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Clock {
    pub remaining: Duration,
    pub increment: Duration,
    /// What each move costs on the clock beyond the search, such as network lag.
    pub overhead: Duration,
}

/// The soft and the hard time limit of one move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimeLimits {
    /// No new depth is started after about this long.
    pub soft: Duration,
    /// The search is cut off here.
    pub hard: Duration,
}

impl TimeLimits {
    pub(super) fn new(clock: Clock, moves_to_go: Option<u32>) -> TimeLimits {
        // An unlimited game reports weeks.
        let longest = Duration::from_secs(24 * 3600);
        let [remaining, increment, overhead] =
            [clock.remaining, clock.increment, clock.overhead].map(|time| time.min(longest));
        let usable = remaining.saturating_sub(overhead);
        let reserve = (overhead.saturating_sub(increment) * OVERHEAD_MOVES).min(usable * 7 / 8);
        let spare = usable - reserve;
        let moves = moves_to_go
            .unwrap_or(u32::MAX)
            .clamp(1, params::time_moves() as u32);
        let share = spare / moves + increment.saturating_sub(overhead) * 3 / 4;
        let hard = (share * params::time_hard_factor() as u32).min(spare / 2);
        TimeLimits {
            soft: share.min(hard),
            hard,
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
    /// For how many depths the best move has stayed.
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
}
