//! Opponents who do not play: aborting, claiming the win, and giving up the slot.

use std::time::{Duration, Instant};

use super::board::Board;
use super::{Action, Step};
use crate::lichess::{Command, Error};

/// A correspondence player may well be asleep when the game starts.
const CORRESPONDENCE_NO_SHOW: Duration = Duration::from_secs(24 * 3600);

/// The longest time for a move that Lichess has, which stands in for that of an unlimited game.
const LONGEST_TURN: Duration = Duration::from_secs(14 * 24 * 3600);

/// What is known about the opponent in the present position.
#[derive(Debug, Default)]
pub(super) struct Absence {
    claim_at: Option<Instant>,
    /// A 200 proves nothing, so commands are repeated until the game ends.
    repeat_at: Option<Instant>,
    commands: u32,
    abort_refused: bool,
}

impl Absence {
    /// Notes in how many seconds the win can be claimed, or with `None` that the opponent is back.
    pub fn gone(&mut self, claim_in: Option<u32>, now: Instant) {
        let claim_at = claim_in.map(|seconds| now + Duration::from_secs(seconds.into()));
        // The count is repeated as it runs down, and a repeated line must not put the claim off.
        self.claim_at = claim_at.map(|at| self.claim_at.map_or(at, |earlier| earlier.min(at)));
    }

    /// Starts afresh in a new position. Our own move does not bring the opponent back.
    pub fn position_changed(&mut self, board: &Board) {
        *self = Self {
            claim_at: self.claim_at.filter(|_| !board.is_our_turn()),
            ..Self::default()
        };
    }

    pub fn command_failed(&mut self, command: Command, error: &Error) {
        self.abort_refused |= command == Command::Abort && !error.is_transient();
    }

    /// Aborts or claims when it is time. Returns whether the game should give up its slot.
    pub fn advance(&mut self, board: &Board, step: &mut Step) -> bool {
        let waiting = !board.is_our_turn();
        if waiting && board.is_opening() {
            let deadline = board.turn_began + no_show(board, step);
            let hopeless = self.abort_refused || board.in_tournament;
            if !hopeless {
                self.repeat(Command::Abort, deadline, step);
            }
            return step.due(deadline) && (hopeless || step.due(deadline + step.timings.overdue));
        }
        if let Some(claim_at) = self.claim_at.filter(|_| waiting) {
            self.repeat(Command::ClaimVictory, claim_at, step);
        }
        step.due(board.turn_began + board.longest_clock.min(LONGEST_TURN) + step.timings.overdue)
    }

    fn repeat(&mut self, command: Command, from: Instant, step: &mut Step) {
        let at = self
            .repeat_at
            .unwrap_or(from)
            .max(from)
            .max(step.paused_until);
        if step.due(at) {
            let next = step.now() + step.timings.command_retry * (1 << self.commands.min(5));
            self.repeat_at = Some(next);
            self.commands += 1;
            step.due(next);
            step.act(Action::Command(command));
        }
    }
}

fn no_show(board: &Board, step: &Step) -> Duration {
    let settings = &step.settings.game;
    match (board.opponent.is_human(), step.timings.no_show) {
        _ if board.is_correspondence() => CORRESPONDENCE_NO_SHOW,
        (true, wait) => wait.map_or(settings.abort_time_human, |wait| 2 * wait),
        (false, wait) => wait.unwrap_or(settings.abort_time),
    }
}
