//! Gathers what the engine's time manager needs to know about a game on a server: the clock, the
//! lag, the request budget and the opponent's pace. The decision itself is `engine::time`'s.

use std::time::{Duration, Instant};

use super::board::Board;
use super::context::{GameContext, RetryTiming};
use super::messages::{GameAction, GameUpdate};
use crate::budget::{Priority, running_move_rate};
use crate::lag::Lag;
use crate::policy::pace;
use dropmate_core::engine::Clock;
use dropmate_core::engine::time::{ServerCosts, TimeLimits};
use dropmate_core::rules::Move;

/// The minimum and maximum time by which a search may overrun before we move without it.
const GRACE: (Duration, Duration) = (Duration::from_millis(10), Duration::from_millis(250));

/// The most that a search is extended by in order to reach the minimum depth.
const MAX_EXTENSION: Duration = Duration::from_secs(2);
const LEAST_EXTENSION: Duration = Duration::from_millis(50);

/// How long a correspondence move may wait behind real-time games, in multiples of its own time.
const CORRESPONDENCE_PATIENCE: u32 = 10;

/// In a game against the server's own engine, the server delays each of our moves by this much, on
/// our clock.
const AI_DELAY: Duration = Duration::from_millis(500);

/// A state that is delayed by more than this has its delay taken off our clock. A shorter delay is
/// measuring noise.
const STALE: Duration = Duration::from_millis(500);

/// The opponent's pace is known after this many moves.
const PACE_KNOWN: u32 = 5;

/// The smallest change in the game's move rate that is reported to the lobby, in moves a second.
const RATE_STEP: f64 = 0.1;

/// The times of one turn, counted from its beginning.
#[derive(Clone, Copy, Debug)]
pub(super) struct TurnTimes {
    pub limits: TimeLimits,
    /// How long the turn should take, including any wait for a search thread.
    pub expected: Duration,
    /// When we stop waiting for the search.
    pub deadline: Duration,
}

/// Our last move, for comparing the time that has passed since with the opponent's clock.
#[derive(Clone, Copy, Debug)]
struct LastMove {
    ply: usize,
    sent: Instant,
    their_clock: Duration,
}

/// What has been measured in one game.
#[derive(Debug)]
pub(super) struct Measurements {
    /// A separate lag estimate for a game against the server's engine. All other games share
    /// `Network::lag`.
    ai_lag: Option<Lag>,
    /// Exponential moving average of the opponent's time for a move.
    reply_time: Duration,
    last_move: Option<LastMove>,
    reported_rate: f64,
}

impl Measurements {
    pub fn new(board: &Board, cx: &GameContext) -> Self {
        let ai_lag = board.opponent.ai_level.map(|_| {
            let mut lag = Lag::default();
            lag.record(cx.network.lag.typical(cx.now()) + AI_DELAY, cx.now());
            lag
        });
        Self {
            ai_lag,
            // The opponent is assumed to reply at once until a reply has been timed.
            reply_time: Duration::ZERO,
            last_move: None,
            reported_rate: 0.0,
        }
    }

    pub fn move_sent(&mut self, board: &Board, now: Instant) {
        self.last_move = Some(LastMove {
            ply: board.plies(),
            sent: now,
            their_clock: board.remaining(!board.us, now),
        });
    }

    pub fn measured(&mut self, round_trip: Duration, cx: &mut GameContext) {
        let now = cx.now();
        (self.ai_lag.as_mut().unwrap_or(&mut cx.network.lag)).record(round_trip, now);
    }

    /// Notes the opponent's reply, and returns how long it was held up on the way to us.
    ///
    /// A state has no timestamp, so the delay is inferred: the time since we sent our move, less
    /// the opponent's thinking time by their clock, less the usual lag. What is left came from a
    /// stalled link or a suspended process, and ran on our clock.
    pub fn reply_arrived(&mut self, board: &Board, cx: &GameContext) -> Option<Duration> {
        let (last, now) = (self.last_move.take()?, cx.now());
        (last.ply > 0 && board.plies() == last.ply + 2).then_some(())?;
        let before = last.their_clock + board.increment(!board.us);
        let thought = before.saturating_sub(board.remaining(!board.us, now));
        // Clamp outliers: one long think says little about the moves to come.
        let sample = thought.min(2 * self.reply_time + Duration::from_millis(250));
        self.reply_time = (3 * self.reply_time + sample) / 4;
        let delay = (now - last.sent).checked_sub(thought + self.lag(cx).typical(now));
        delay.filter(|&delay| delay > STALE && !board.is_correspondence())
    }

    /// Reports the game's current move rate to the lobby, for admission control.
    pub fn report_move_rate(&mut self, board: &Board, cx: &mut GameContext) {
        let moves_played = board.plies() as u32 / 2;
        if moves_played < PACE_KNOWN || board.is_correspondence() {
            return;
        }
        let clocks = [board.us, !board.us].map(|color| board.remaining(color, cx.now()));
        let increment = board.increment(board.us);
        let rate = running_move_rate(moves_played, clocks, increment, self.reply_time);
        if (rate - self.reported_rate).abs() >= RATE_STEP {
            self.reported_rate = rate;
            cx.act(GameAction::Update(GameUpdate::MoveRate(rate)));
        }
    }

    pub fn retry_timing(&self, board: &Board, flag: Instant, cx: &GameContext) -> RetryTiming {
        let mut timing = retry_timing(self.lag(cx), flag, board.is_correspondence(), cx.now());
        // A game that is resumed after a restart has no lag sample yet, so its time-out allows for
        // a slow link.
        if self.lag(cx).measured(cx.now()).is_none() {
            let allowed = (timing.slack / 3).min(cx.timings.unmeasured_timeout());
            timing.shortest_timeout = timing.shortest_timeout.max(allowed);
        }
        timing
    }

    pub fn turn_times(&self, board: &Board, cx: &GameContext) -> TurnTimes {
        let remaining = board.remaining(board.us, cx.now());
        let cap = cx.settings.engine.max_move_time.unwrap_or(Duration::MAX);
        let capped = |time: Duration| time.min(cap).max(Duration::from_millis(1));
        let (limits, expected) = if board.awaits_first_move() && board.is_our_turn() {
            // The first move costs no clock time, but people abort the game if it is slow.
            let time = cx
                .settings
                .engine
                .first_move_time
                .min(self.usable(board, cx) / 4);
            (TimeLimits::fixed(time), capped(time))
        } else if board.is_correspondence() {
            let time = capped(cx.settings.correspondence.move_time.min(remaining / 4));
            let patience = (time * CORRESPONDENCE_PATIENCE).min(remaining / 4);
            (TimeLimits::fixed(time), patience + time)
        } else {
            let limits = self.real_time(board, cx);
            (limits, limits.soft.min(cap.max(GRACE.1)))
        };
        let (soft, hard) = (capped(limits.soft), capped(limits.hard));
        TurnTimes {
            limits: TimeLimits { soft, hard },
            expected,
            deadline: hard.max(expected) + (self.usable(board, cx) / 8).clamp(GRACE.0, GRACE.1),
        }
    }

    /// The extra time past the deadline that a search may have to reach the minimum depth.
    pub fn extension(&self, board: &Board, cx: &GameContext) -> Duration {
        // One slow move can make the margin for lag larger than the whole clock.
        let least = (board.remaining(board.us, cx.now()) / 20).min(LEAST_EXTENSION);
        (self.usable(board, cx) / 4).clamp(least, MAX_EXTENSION)
    }

    /// How long a person would take over `mv`. `chance` is random, from 0 to 1.
    pub fn human_time(&self, mv: Move, chance: f64, board: &Board, cx: &GameContext) -> Duration {
        let usable = if board.is_correspondence() {
            Duration::MAX
        } else {
            self.usable(board, cx)
        };
        let time = pace::move_time(&board.game, mv, usable, board.increment(board.us), chance);
        time.min(cx.settings.engine.max_move_time.unwrap_or(time))
    }

    fn real_time(&self, board: &Board, cx: &GameContext) -> TimeLimits {
        let now = cx.now();
        let remaining = board.remaining(board.us, now);
        let clock = Clock {
            remaining,
            increment: board.increment(board.us),
            overhead: self.overhead(cx),
        };
        let (budget, priority) = (&cx.network.budget, Priority::deadline(remaining));
        let mut costs = ServerCosts {
            lag: self.lag(cx).planned(now),
            moves_played: board.plies() as u32 / 2,
            rate_limit: None,
        };
        // Cap the opponent's expected reply time by what their clock allows: half of an even share
        // of it, since most of a clock is spent early.
        let their_share = board.remaining(!board.us, now) / (2 * costs.moves_left());
        let reply_time = (self.reply_time).min(their_share + board.increment(!board.us));
        costs.rate_limit = budget.rate_limit(board.time_control, reply_time, priority, now);
        // Against a slow opponent the token bucket fills up anyway, so thinking longer gains no
        // token.
        if let Some(rate) = &mut costs.rate_limit
            && self.reply_time > reply_time + rate.period
        {
            rate.until_full = Duration::ZERO;
        }
        TimeLimits::on_server(clock, costs)
    }

    fn lag<'a>(&'a self, cx: &'a GameContext) -> &'a Lag {
        self.ai_lag.as_ref().unwrap_or(&cx.network.lag)
    }

    fn overhead(&self, cx: &GameContext) -> Duration {
        cx.settings.engine.move_overhead + self.lag(cx).worst(cx.now())
    }

    fn usable(&self, board: &Board, cx: &GameContext) -> Duration {
        if board.awaits_first_move() && board.state.expiration.is_none() {
            return Duration::MAX;
        }
        (board.flag_fall_at()).saturating_duration_since(cx.now() + self.overhead(cx))
    }
}

pub(super) fn retry_timing(
    lag: &Lag,
    flag: Instant,
    is_correspondence: bool,
    now: Instant,
) -> RetryTiming {
    RetryTiming {
        slack: flag.max(now) - flag.min(now),
        lag: lag.typical(now),
        shortest_timeout: lag.shortest_timeout(now),
        is_correspondence,
    }
}
