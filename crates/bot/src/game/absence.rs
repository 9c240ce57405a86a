//! Absent opponents: aborting a game that they never start, claiming victory when they leave, and
//! freeing the slot of a game that should have ended.

use std::time::{Duration, Instant};

use super::board::Board;
use super::chat;
use super::context::GameContext;
use crate::policy::chat::abort_warning;
use dropmate_lichess::{Command, Error, Room};

/// The wait for a first move in correspondence, where the opponent may be asleep at the start.
const CORRESPONDENCE_NO_SHOW: Duration = Duration::from_secs(24 * 3600);

/// Lichess's longest time per move. It caps the wait in a game that has no clock.
const LONGEST_TURN: Duration = Duration::from_secs(14 * 24 * 3600);

/// How long an `opponentGone` counts. The server repeats it about every 5 s while it is true.
const CLAIM_WINDOW: Duration = Duration::from_secs(8);

/// An abort that found the server away will work once it is back, so its game keeps the slot for
/// this many times `Timings::overdue`.
const OUTAGE_PATIENCE: u32 = 4;

/// What is known about the opponent in the present position.
#[derive(Debug, Default)]
pub(super) struct Absence {
    claimable_until: Option<Instant>,
    /// When to repeat the abort or claim. HTTP 200 does not prove that it took effect, so it is
    /// repeated until the game ends.
    repeat_at: Option<Instant>,
    commands: u32,
    abort_refused: bool,
    abort_failed: bool,
    has_warned: bool,
}

impl Absence {
    /// Handles `opponentGone`. The server's countdown may just stop when the opponent returns, so
    /// victory is claimed only within `CLAIM_WINDOW` of a countdown at 0.
    pub fn gone(&mut self, claim_in_seconds: Option<u32>, now: Instant) {
        self.claimable_until = (claim_in_seconds == Some(0)).then(|| now + CLAIM_WINDOW);
    }

    /// Resets the state for a new position. The right to claim survives our own move, since only a
    /// move by the opponent shows that they are back.
    pub fn position_changed(&mut self, board: &Board) {
        *self = Self {
            claimable_until: self.claimable_until.filter(|_| !board.is_our_turn()),
            ..Self::default()
        };
    }

    pub fn command_failed(&mut self, command: Command, error: &Error) {
        self.abort_refused |= command == Command::Abort && !error.is_transient();
        self.abort_failed |= command == Command::Abort;
    }

    /// Aborts or claims when it is time. Returns whether the game should give up its slot.
    pub fn advance(&mut self, board: &Board, cx: &mut GameContext) -> bool {
        let waiting = !board.is_our_turn();
        if waiting && board.awaits_first_move() {
            let wait = no_show(board, cx);
            let (deadline, notice) = (board.turn_began + wait, wait / 3);
            let hopeless = self.abort_refused || board.arena.is_some();
            if !self.has_warned && board.opponent.is_human() && cx.due(deadline - notice) {
                self.has_warned = true;
                chat::say(Room::Player, abort_warning(notice), board, cx);
            }
            if !hopeless && cx.due(deadline) {
                self.repeat(Command::Abort, cx);
            }
            let patience = cx.timings.overdue
                * if self.abort_failed {
                    OUTAGE_PATIENCE
                } else {
                    1
                };
            return cx.due(deadline) && (hopeless || cx.due(deadline + patience));
        }
        if waiting && self.claimable_until.is_some_and(|until| cx.now() < until) {
            self.repeat(Command::ClaimVictory, cx);
        }
        cx.due(board.turn_began + board.longest_clock.min(LONGEST_TURN) + cx.timings.overdue)
    }

    fn repeat(&mut self, command: Command, cx: &mut GameContext) {
        if self.repeat_at.is_none_or(|at| cx.due(at)) && cx.try_command(command) {
            let next = cx.now() + cx.timings.command_retry * (1 << self.commands.min(4));
            self.repeat_at = Some(next);
            self.commands += 1;
            cx.due(next);
        }
    }
}

fn no_show(board: &Board, cx: &GameContext) -> Duration {
    let settings = &cx.settings.game;
    match (board.opponent.is_human(), cx.timings.no_show) {
        _ if board.is_correspondence() => CORRESPONDENCE_NO_SHOW,
        (true, wait) => wait.map_or(settings.abort_time_human, |wait| 2 * wait),
        (false, wait) => wait.unwrap_or(settings.abort_time),
    }
}
