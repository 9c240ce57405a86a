//! Getting one move onto the board.
//!
//! A delivery lives exactly as long as its position, and only the stream can end it. A move that
//! may have landed is never sent again until a stream opened after the attempt shows that it has
//! not.

use std::time::{Duration, Instant};

use super::board::Board;
use super::stream::Link;
use super::turn::Choice;
use super::{Action, Step, Ticket};
use crate::lichess::Error;

/// After this many refusals in a position that the stream confirms, the server's rules must differ
/// from ours, and another move is better than none.
const MAX_REFUSALS: u32 = 3;

#[derive(Clone, Copy, Debug)]
enum Stage {
    /// Certainly not on the board, and to be sent at this moment.
    Due(Instant),
    /// Waiting for the reply. Without an echo by this moment, the stream is suspected.
    Sent(Instant),
    /// To be sent again if a stream opened from this moment on does not show it.
    Unconfirmed(Instant),
}

#[derive(Debug)]
pub(super) struct Delivery {
    pub ticket: Ticket,
    pub choice: Choice,
    /// The number of moves before it.
    pub ply: usize,
    draw: bool,
    stage: Stage,
    first_sent: Option<Instant>,
    attempts: u32,
    timeouts: u32,
    refusals: u32,
}

impl Delivery {
    pub fn new(ticket: Ticket, choice: Choice, ply: usize, draw: bool, at: Instant) -> Self {
        Self {
            ticket,
            choice,
            ply,
            draw,
            stage: Stage::Due(at),
            first_sent: None,
            attempts: 0,
            timeouts: 0,
            refusals: 0,
        }
    }

    pub fn first_sent(&self) -> Option<Instant> {
        self.first_sent
    }

    /// The time since the move was sent, if there is no doubt which attempt an echo belongs to.
    pub fn round_trip(&self, now: Instant) -> Option<Duration> {
        (self.first_sent.filter(|_| self.attempts == 1)).map(|sent| now - sent)
    }

    /// Ends the delivery because the position has changed. A request that is still under way is
    /// left to its reply only if it must be the one that landed.
    pub fn close(&self, landed: bool, step: &mut Step) {
        if matches!(self.stage, Stage::Sent(_)) && !(landed && self.attempts == 1) {
            step.act(Action::Withdraw);
        }
    }

    pub fn answered(&mut self, result: Result<(), Error>, board: &Board, link: &Link, step: &Step) {
        let now = step.now();
        let Err(error) = result else {
            self.stage = Stage::Unconfirmed(now + echo_wait(link, step));
            return;
        };
        let retry_at = now + step.back_off(self.attempts, Some(&error), link.slack);
        self.stage = match error {
            Error::Unreachable(_) | Error::RateLimited { .. } => Stage::Due(retry_at),
            _ => Stage::Unconfirmed(retry_at),
        };
        self.timeouts += u32::from(error == Error::TimedOut);
        self.refusals += u32::from(matches!(error, Error::Refused { .. }));
        if self.refusals == MAX_REFUSALS {
            let moves = board.game().position().legal_moves();
            let place = moves
                .iter()
                .position(|&mv| mv == self.choice.mv)
                .unwrap_or(0);
            self.choice = Choice::unsearched(moves[(place + 1) % moves.len()]);
            self.refusals = 0;
        }
    }

    pub fn advance(&mut self, board: &Board, link: &mut Link, step: &mut Step) {
        let send = match self.stage {
            Stage::Due(at) => step.due(at),
            Stage::Sent(suspect_at) => {
                link.synced_since(suspect_at, step);
                false
            }
            Stage::Unconfirmed(since) => link.synced_since(since, step),
        };
        if send {
            let now = step.now();
            step.act(Action::Post {
                ticket: self.ticket,
                mv: self.choice.mv,
                draw: self.draw,
                timeout: step.patience(self.timeouts, link.lag, link.slack),
                delay: self.first_sent.is_none().then(|| now - board.turn_began),
            });
            self.first_sent.get_or_insert(now);
            self.attempts += 1;
            self.stage = Stage::Sent(now + echo_wait(link, step));
            self.advance(board, link, step);
        }
    }
}

/// If the move did land, our clock may already be running again, so this is a small part of it.
fn echo_wait(link: &Link, step: &Step) -> Duration {
    let floor = 2 * link.lag + Duration::from_millis(100);
    (link.slack / 10).min(step.timings.echo_wait).max(floor)
}
