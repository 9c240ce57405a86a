//! Test oracle for losses on time: the clock of a player who replies at once.
//!
//! Nobody foresees a disturbance, so when one begins that player is given the bot's own clock. From
//! then on it pays the lag of each move, the time for which no move could be made, and an allowance
//! for finding out and reconnecting.
//!
//! Before a disturbance the instant player ignores the request budget, since admission control must
//! leave enough tokens for every game. After one it pays for its moves from the default token
//! bucket, which starts full, less the cost of a restart, and is shared only with the other games'
//! moves.

use std::time::{Duration, Instant};

use super::findings::Findings;

/// What a reply at once costs beyond the lag: the shortest search, and the clock's rounding.
const INSTANT_REPLY: f64 = 0.02;

/// The lag is counted a tenth above its mean, which covers a run of bad jitter.
const JITTER: f64 = 1.1;

/// A new stream and a new connection for the move, with a failed attempt at each.
const RECOVERY_ROUND_TRIPS: u32 = 12;
const RECOVERY_TIME: Duration = Duration::from_secs(1);

/// A fault that gives no sign is found only by waiting: a third of the clock, and at least this.
const DETECTION_TIME: Duration = Duration::from_secs(3);

/// A disturbance this soon after another adds to it.
const AFTERMATH: Duration = Duration::from_secs(10);

/// The default request budget: its burst, and its tokens a second.
pub(super) const BURST: f64 = 18.0;
pub(super) const TOKEN_RATE: f64 = 161.0 / 60.0;

/// What a restart costs any client before its first move: the account, the token's scopes, the
/// event stream, and the streams of two games.
const RESTART_REQUESTS: f64 = 5.0;

/// What happens between one of our moves and the next.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Interval {
    pub opponents_time: Duration,
    /// The moves a second that the bot makes in other games.
    pub other_moves: f64,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Disturbance {
    /// For how long no move can be made.
    pub stall: Duration,
    pub lasts: Duration,
    /// Whether nothing tells the bot of it.
    pub silent: bool,
    /// Whether the bot must start anew, and so spends tokens on logging in.
    pub is_restart: bool,
}

/// A checkpoint for "undisturbed since": the number of disturbances so far, or `None` if one still
/// had effects when the checkpoint was taken.
#[derive(Clone, Copy, Debug)]
pub(super) struct Calm(Option<u64>);

impl Calm {
    pub fn new(is_calm: bool, findings: &Findings) -> Self {
        Self(is_calm.then_some(findings.disturbances))
    }

    /// Whether nothing has disturbed the bot from that moment on.
    pub fn has_lasted(self, findings: &Findings) -> bool {
        self.0 == Some(findings.disturbances)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct InstantPlayer {
    /// In seconds.
    clock: f64,
    increment: f64,
    flagged: bool,
    tokens: f64,
    disturbed_until: Option<Instant>,
}

impl InstantPlayer {
    pub fn new(clock: Duration, increment: Duration, round_trip: Duration) -> Self {
        Self {
            // One handshake falls on the clock when two games first move at the same time.
            clock: clock.as_secs_f64() - 2.0 * round_trip.as_secs_f64(),
            increment: increment.as_secs_f64(),
            flagged: false,
            tokens: BURST,
            disturbed_until: None,
        }
    }

    pub fn disturb(
        &mut self,
        what: Disturbance,
        bots_clock: Duration,
        round_trip: Duration,
        now: Instant,
    ) {
        let adds_up = self.disturbed_until.is_some_and(|until| now < until);
        let start = bots_clock
            .as_secs_f64()
            .min(if adds_up { self.clock } else { f64::MAX });
        let detection = u32::from(what.silent) * (bots_clock / 3).max(DETECTION_TIME);
        let cost = what.stall + detection + RECOVERY_TIME + RECOVERY_ROUND_TRIPS * round_trip;
        self.clock = start - cost.as_secs_f64();
        self.tokens = BURST
            - if what.is_restart {
                RESTART_REQUESTS
            } else {
                0.0
            };
        self.flagged = (adds_up && self.flagged) || self.clock <= 0.0;
        self.disturbed_until = self.disturbed_until.max(Some(now + cost + AFTERMATH));
    }

    pub fn waits(&mut self, time: Duration) {
        self.clock -= time.as_secs_f64();
    }

    pub fn moves(&mut self, round_trip: Duration, interval: Interval) {
        let cost = JITTER * round_trip.as_secs_f64() + INSTANT_REPLY;
        self.clock -= cost;
        if self.was_disturbed() {
            let time = interval.opponents_time.as_secs_f64() + cost;
            let gained = time * (TOKEN_RATE - interval.other_moves).max(0.0);
            let left = (self.tokens + gained).min(BURST) - 1.0;
            // With the bucket empty, the instant player waits for a token at the full refill rate.
            self.clock += left.min(0.0) / TOKEN_RATE;
            self.tokens = left.max(0.0);
        }
        self.flagged |= self.clock <= 0.0;
        self.clock += self.increment;
    }

    pub fn survives(mut self, moves: usize, round_trip: Duration, interval: Interval) -> bool {
        (0..moves).for_each(|_| self.moves(round_trip, interval));
        !self.flagged
    }

    pub fn was_disturbed(&self) -> bool {
        self.disturbed_until.is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn only_after_a_disturbance_are_moves_bounded_by_tokens() {
        let mut player = InstantPlayer::new(4 * SECOND, Duration::ZERO, Duration::ZERO);
        let survives = |player: InstantPlayer, moves, opponents_time| {
            let other_moves = 0.0;
            player.survives(
                moves,
                Duration::ZERO,
                Interval {
                    opponents_time,
                    other_moves,
                },
            )
        };
        assert!(survives(player, 90, Duration::ZERO));
        let (stall, lasts, silent) = (Duration::ZERO, Duration::ZERO, false);
        let what = Disturbance {
            stall,
            lasts,
            silent,
            is_restart: false,
        };
        player.disturb(what, 4 * SECOND, Duration::ZERO, Instant::now());
        // Three seconds are left, and bring eight tokens beyond the burst.
        assert!(survives(player, 25, Duration::ZERO) && !survives(player, 27, Duration::ZERO));
        assert!(survives(player, 90, SECOND / 2));
    }
}
