//! Sending one move, with retries, until the game's stream echoes it.
//!
//! A delivery ends only when the stream shows a new position. The move POST is not idempotent: it
//! names no position, so a duplicate could be played a turn later. A move that may have arrived is
//! therefore resent only after the server has shown the position unchanged.

use std::time::{Duration, Instant};

use super::board::Board;
use super::choice::Choice;
use super::context::{GameContext, RetryTiming};
use super::messages::{GameAction, OperationId};
use super::stream::StreamState;
use super::watchdog::Watchdog;
use crate::budget::RequestKind;
use dropmate_lichess::Error;

/// After this many refusals in a position that the server confirms, another legal move is tried:
/// the server's rules must differ from ours, and any move beats losing on time.
const MAX_REFUSALS: u32 = 3;

#[derive(Clone, Copy, Debug)]
enum DeliveryStage {
    /// The server does not have the move. It is to be sent at this moment.
    Due(Instant),
    InFlight,
    /// The server may have the move. It is resent if a snapshot or game list requested at or after
    /// this moment still shows the old position.
    Unconfirmed(Instant),
}

#[derive(Clone, Copy, Debug)]
struct MoveAttempt {
    sent: Instant,
    timeout: Duration,
}

#[derive(Debug)]
pub(super) struct Delivery {
    pub id: OperationId,
    pub choice: Choice,
    /// The number of plies played before this move.
    pub ply: usize,
    draw: bool,
    stage: DeliveryStage,
    last_attempt: Option<MoveAttempt>,
    attempts: u32,
    /// Attempts that reached the server or may still reach it, and have not been echoed.
    unconfirmed_sends: u32,
    timeouts: u32,
    refusals: u32,
}

impl Delivery {
    pub fn new(id: OperationId, choice: Choice, ply: usize, draw: bool, at: Instant) -> Self {
        Self {
            id,
            choice,
            ply,
            draw,
            stage: DeliveryStage::Due(at),
            last_attempt: None,
            attempts: 0,
            unconfirmed_sends: 0,
            timeouts: 0,
            refusals: 0,
        }
    }

    /// Round-trip time (RTT) sample, from the last attempt to an echo that arrives now. After a
    /// retry it can only be too short. `None` beyond the time-outs, where it measures a stall, not
    /// the link.
    pub fn round_trip(&self, cx: &GameContext) -> Option<Duration> {
        let attempt = self.last_attempt?;
        let longest = attempt.timeout.max(cx.timings.game_timeout) + cx.timings.echo_wait;
        Some(cx.now() - attempt.sent).filter(|&time| time <= longest)
    }

    /// Ends the delivery because the position has changed. A request in flight is cancelled, so
    /// that it cannot be played in the new position, unless it is certainly the one that was just
    /// echoed.
    pub fn close(&self, landed: bool, cx: &mut GameContext) {
        if matches!(self.stage, DeliveryStage::InFlight) && !(landed && self.unconfirmed_sends == 0)
        {
            cx.act(GameAction::CancelPost);
            cx.network.move_connection_used = None;
        }
    }

    pub fn answered(
        &mut self,
        result: Result<(), Error>,
        board: &Board,
        timing: RetryTiming,
        cx: &mut GameContext,
    ) {
        let now = cx.now();
        let Err(error) = result else {
            // The server sends the echo with the reply, so wait only briefly: if the stream is
            // dead, the opponent may have moved and our clock may be running.
            let wait = (timing.slack / 10).min(cx.timings.echo_wait);
            let shortest = timing.lag / 2 + Duration::from_millis(150);
            self.stage = DeliveryStage::Unconfirmed(now + wait.max(shortest));
            self.unconfirmed_sends += 1;
            return;
        };
        if matches!(error, Error::TimedOut | Error::Interrupted(_)) {
            cx.network.move_connection_used = None;
        }
        let retry_at = now + cx.backoff(self.attempts, timing);
        self.stage = match error {
            // The request budget has its own back-off for a 429.
            Error::RateLimited { .. } => DeliveryStage::Due(now),
            Error::Unreachable(_) => DeliveryStage::Due(retry_at),
            Error::TimedOut => DeliveryStage::Unconfirmed(now),
            _ => DeliveryStage::Unconfirmed(retry_at),
        };
        self.unconfirmed_sends += u32::from(error.may_have_arrived());
        self.timeouts += u32::from(error == Error::TimedOut);
        self.refusals += u32::from(matches!(error, Error::Refused { .. }));
        if self.refusals == MAX_REFUSALS {
            let moves = board.game.position().legal_moves();
            let place = moves.iter().position(|&mv| mv == self.choice.mv);
            self.choice = Choice::unsearched(moves[(place.unwrap_or(0) + 1) % moves.len()]);
            self.refusals = 0;
        }
    }

    /// Returns whether the move has just been sent.
    pub fn advance(
        &mut self,
        board: &Board,
        stream: &mut StreamState,
        watchdog: &mut Watchdog,
        timing: RetryTiming,
        cx: &mut GameContext,
    ) -> bool {
        let now = cx.now();
        let since = match self.stage {
            DeliveryStage::Due(at) if cx.due(at) => at,
            // Confirm by reopening the stream, which also replaces a dead one. The game list is the
            // fallback while streams fail to open.
            DeliveryStage::Unconfirmed(since)
                if (stream.failures() > 0 && watchdog.agreed_since(since, board, cx))
                    || stream.synced_since(since, cx) =>
            {
                since
            }
            _ => return false,
        };
        let waited = now.saturating_duration_since(since);
        if !cx.try_spend(RequestKind::Move, timing.priority(waited)) {
            return false;
        }
        let mut timeout = cx.timeout(self.timeouts, timing);
        if board.awaits_first_move() && board.state.expiration.is_none() {
            // No clock runs yet, so a long time-out is free and lets us measure a slow link.
            timeout = timeout.max(cx.timings.request_timeout);
        } else if board.awaits_first_move() && cx.network.lag.measured(now).is_none() {
            // The usual time-out is a fraction of the first move's deadline. On a slow link that
            // can be shorter than the handshake, and every attempt would time out.
            timeout = timeout.max(stream.opening_time() * 3 / 2);
        }
        cx.act(GameAction::PostMove {
            id: self.id,
            mv: self.choice.mv,
            draw: self.draw,
            timeout,
            delay: (self.attempts == 0).then(|| now - board.turn_began),
        });
        cx.network.move_connection_used = Some(now);
        self.last_attempt = Some(MoveAttempt { sent: now, timeout });
        self.attempts += 1;
        self.stage = DeliveryStage::InFlight;
        true
    }
}
