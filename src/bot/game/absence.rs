//! Opponents who do not play: aborting, claiming the win, and giving up the slot.

use std::time::{Duration, Instant};

use super::board::Board;
use super::context::GameContext;
use crate::lichess::{Command, Error};

/// A correspondence player may well be asleep when the game starts.
const CORRESPONDENCE_NO_SHOW: Duration = Duration::from_secs(24 * 3600);

/// The longest time for a move that Lichess has, which stands in for that of an unlimited game.
const LONGEST_TURN: Duration = Duration::from_secs(14 * 24 * 3600);

/// The server repeats `opponentGone` about every 5 s while it holds.
const CLAIM_WINDOW: Duration = Duration::from_secs(8);

/// What is known about the opponent in the present position.
#[derive(Debug, Default)]
pub(super) struct Absence {
    claimable_until: Option<Instant>,
    /// A 200 proves nothing, so commands are repeated until the game ends.
    repeat_at: Option<Instant>,
    commands: u32,
    abort_refused: bool,
}

impl Absence {
    /// Notes an `opponentGone`. A countdown just stops when the opponent is back, so only a recent
    /// 0 allows a claim.
    pub fn gone(&mut self, claim_in_seconds: Option<u32>, now: Instant) {
        self.claimable_until = (claim_in_seconds == Some(0)).then(|| now + CLAIM_WINDOW);
    }

    /// Starts afresh in a new position. Our own move does not bring the opponent back.
    pub fn position_changed(&mut self, board: &Board) {
        *self = Self {
            claimable_until: self.claimable_until.filter(|_| !board.is_our_turn()),
            ..Self::default()
        };
    }

    pub fn command_failed(&mut self, command: Command, error: &Error) {
        self.abort_refused |= command == Command::Abort && !error.is_transient();
    }

    /// Aborts or claims when it is time. Returns whether the game should give up its slot.
    pub fn advance(&mut self, board: &Board, cx: &mut GameContext) -> bool {
        let waiting = !board.is_our_turn();
        if waiting && board.awaits_first_move() {
            let deadline = board.turn_began + no_show(board, cx);
            let hopeless = self.abort_refused || board.in_tournament;
            if !hopeless && cx.due(deadline) {
                self.repeat(Command::Abort, cx);
            }
            return cx.due(deadline) && (hopeless || cx.due(deadline + cx.timings.overdue));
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
