//! How long a move may take.

use std::time::Duration;

use crate::bot::traffic::Lag;
use crate::engine::Clock;
use crate::settings::Settings;

/// Lichess gives bots no lag compensation, so where the increment does not pay for the lag, time
/// for this many more moves is always kept back.
const RESERVED_MOVES: u32 = 60;

/// Time for the lag of a game this long is kept back too, as far as that leaves a tenth to think.
const LONG_GAME_MOVES: u32 = 140;

/// The server's clock counts in these steps.
const RESOLUTION: Duration = Duration::from_millis(10);

/// How late a search may be before we move without it, clock permitting.
const GRACE: Duration = Duration::from_millis(250);

/// How many times its thinking time a correspondence move waits behind real-time games.
const CORRESPONDENCE_PATIENCE: u32 = 10;

#[derive(Clone, Copy, Debug)]
pub(super) struct Budget {
    /// What the engine may divide as it sees fit.
    pub clock: Option<Clock>,
    /// The most that it may think.
    pub move_time: Duration,
    /// About what it will take. A wait for a thread must fit into this.
    pub share: Duration,
    /// How long the clock lets pacing hold the move, however short the thinking is.
    pub hold: Duration,
    /// When we move with whatever we have.
    pub deadline: Duration,
}

impl Budget {
    pub fn real_time(
        remaining: Duration,
        increment: Duration,
        moves_made: u32,
        lag: &Lag,
        settings: &Settings,
    ) -> Self {
        let cost = lag.typical() + RESOLUTION;
        let safe = remaining.saturating_sub(settings.engine.move_overhead + lag.worst());
        let without = |moves: u32| safe.saturating_sub(cost.saturating_sub(increment) * moves);
        let spare = without(LONG_GAME_MOVES.saturating_sub(moves_made)).max(safe / 10);
        let spare = spare.min(without(RESERVED_MOVES));
        let gain = increment.saturating_sub(cost);
        let least = (safe / 200).clamp(Duration::from_millis(1), RESOLUTION);
        let most = (spare / 8 + gain).min(spare / 2);
        let move_time = capped(most.max(least), settings);
        let hold = (spare / 40 + gain / 2).min(most);
        let share = hold.min(move_time.max(GRACE));
        Self {
            clock: (most > least).then_some(Clock {
                remaining: spare,
                increment: gain,
                overhead: Duration::ZERO,
            }),
            move_time,
            share,
            hold,
            deadline: move_time.max(share) + (safe / 8).clamp(RESOLUTION, GRACE),
        }
    }

    /// A first move is free, but people abort a bot that dawdles, and it may have to be made
    /// within `expiration`.
    pub fn first_move(expiration: Option<Duration>, settings: &Settings) -> Self {
        let left = expiration.unwrap_or(Duration::MAX);
        let move_time = capped(settings.engine.first_move_time.min(left / 4), settings);
        Self {
            clock: None,
            move_time,
            share: move_time,
            hold: Duration::ZERO,
            deadline: move_time + (left / 8).clamp(RESOLUTION, GRACE),
        }
    }

    pub fn correspondence(remaining: Duration, settings: &Settings) -> Self {
        let move_time = settings.correspondence.move_time.min(remaining / 4);
        let move_time = capped(move_time, settings);
        let share = (move_time * CORRESPONDENCE_PATIENCE).min(remaining / 4);
        Self {
            clock: None,
            move_time,
            share,
            hold: remaining / 40,
            deadline: share + move_time + GRACE,
        }
    }
}

fn capped(time: Duration, settings: &Settings) -> Duration {
    let cap = settings.engine.max_move_time.unwrap_or(Duration::MAX);
    time.min(cap).max(Duration::from_millis(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: Duration = Duration::from_millis(1);

    /// How many moves, up to 300, are made before the flag falls, if each takes `time` and the lag.
    fn moves_made(base: u32, increment: u32, lag_ms: u32, time: fn(Budget) -> Duration) -> usize {
        let (settings, mut lag) = (Settings::with(""), Lag::default());
        lag.record(lag_ms * MS);
        let mut remaining = base * MS;
        let in_time = |&made: &u32| {
            let budget = Budget::real_time(remaining, increment * MS, made, &lag, &settings);
            let left = remaining.checked_sub(time(budget) + lag_ms * MS);
            remaining = left.unwrap_or_default() + increment * MS;
            left.is_some()
        };
        (0..300).take_while(in_time).count()
    }

    #[test]
    fn half_a_minute_at_150_ms_of_lag_lasts_a_long_game() {
        assert!(moves_made(30_000, 0, 150, |budget| budget.share * 2) >= 120);
        assert!(moves_made(30_000, 0, 150, |budget| budget.move_time) >= 105);
    }

    #[test]
    fn with_an_increment_even_searches_that_never_answer_do_not_lose_on_time() {
        for (base, lag) in [(3000, 150), (60_000, 5), (60_000, 600)] {
            assert_eq!(moves_made(base, 1000, lag, |budget| budget.deadline), 300);
        }
    }

    #[test]
    fn a_few_hundred_milliseconds_are_many_moves() {
        assert!(moves_made(300, 0, 2, |budget| budget.move_time) >= 80);
    }

    #[test]
    fn a_cap_on_thinking_is_no_cap_on_pacing() {
        let settings = Settings::with("engine.max_move_time = 1");
        let budget = Budget::real_time(60_000 * MS, Duration::ZERO, 1, &Lag::default(), &settings);
        assert!(budget.move_time == MS && budget.hold > 800 * MS);
    }

    #[test]
    fn a_first_move_is_quick_and_respects_the_expiration() {
        let settings = Settings::with("engine.first_move_time = 1500");
        assert!(Budget::first_move(None, &settings).deadline < 2000 * MS);
        assert!(Budget::first_move(Some(400 * MS), &settings).deadline < 200 * MS);
    }

    #[test]
    fn an_unlimited_game_takes_the_set_time() {
        let budget = Budget::correspondence(i32::MAX as u32 * MS, &Settings::with(""));
        assert_eq!(budget.move_time, 30_000 * MS);
    }
}
