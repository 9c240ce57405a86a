//! Watchdog for a silent game stream: if the event with the opponent's move was lost, our clock is
//! running.
//!
//! The watchdog polls the server's list of our games, which covers all games in one request. The
//! stream is reopened only if the list shows another position.

use std::time::{Duration, Instant};

use super::board::Board;
use super::context::{GameContext, RetryTiming};
use super::messages::{GameAction, GameUpdate};
use super::stream::StreamState;
use dropmate_lichess::GameInfo;

/// The polling interval is a third of our clock, which is too frequent on a short clock. So the
/// interval is at least half the clock, clamped to this range.
const SHORT_INTERVAL: (Duration, Duration) =
    (Duration::from_millis(750), Duration::from_millis(1500));

/// How soon after a stream opens the game list is checked for a move that was missed during the
/// opening. `FIRST_MOVE_GAP_CHECK` applies before the game's first move.
const GAP_CHECK: Duration = Duration::from_secs(1);
const FIRST_MOVE_GAP_CHECK: Duration = Duration::from_secs(3);

/// The results of polling for the current position. A new position resets all but `requested`.
#[derive(Debug, Default)]
pub(super) struct Watchdog {
    /// When the last list that matched our position was requested.
    agreed: Option<Instant>,
    /// When a list first arrived that showed another position.
    disagreed: Option<Instant>,
    /// When the last list that did not confirm our position was requested.
    inconclusive: Option<Instant>,
    /// When a stream opened that has not been checked yet.
    unchecked_open: Option<Instant>,
    requested: bool,
}

impl Watchdog {
    pub fn position_changed(&mut self) {
        *self = Self {
            requested: self.requested,
            ..Self::default()
        };
    }

    pub fn stream_opened(&mut self, now: Instant) {
        self.unchecked_open = Some(now);
    }

    pub fn listed(
        &mut self,
        asked: Instant,
        entry: Option<&GameInfo>,
        board: &Board,
        now: Instant,
    ) {
        self.requested = false;
        if asked < board.turn_began {
            return;
        }
        self.unchecked_open.take_if(|opened| asked >= *opened);
        match entry.and_then(|entry| board.matches(entry)) {
            Some(true) => (self.agreed, self.disagreed) = (Some(asked), None),
            Some(false) => {
                (self.inconclusive, self.disagreed) = (Some(asked), self.disagreed.or(Some(now)))
            }
            None => self.inconclusive = Some(asked),
        }
    }

    /// The earliest moment at which we can lose on time. A matching list on the opponent's turn
    /// postpones it, since it proves that our clock had not started when it was requested.
    pub fn flag_fall_at(&self, board: &Board) -> Instant {
        let waited = (self.agreed.filter(|_| !board.is_our_turn()))
            .map(|asked| asked.saturating_duration_since(board.confirmed));
        board.flag_fall_at() + waited.unwrap_or_default()
    }

    /// Whether a list requested at or after `moment` shows our position. If not, this requests one
    /// once `moment` has come.
    pub fn agreed_since(&mut self, moment: Instant, board: &Board, cx: &mut GameContext) -> bool {
        let agreed = self.agreed.is_some_and(|asked| asked >= moment);
        let again = self.inconclusive.map(|asked| asked + SHORT_INTERVAL.1);
        if !agreed {
            self.request_at(again.map_or(moment, |again| again.max(moment)), board, cx);
        }
        agreed
    }

    /// Asks for a new stream if the game list is ahead of the current one.
    pub fn check(&mut self, stream: &mut StreamState, timing: RetryTiming, cx: &mut GameContext) {
        // Grace period: the stream may deliver the missing move just after the list.
        let grace = (timing.slack / 20)
            .min(cx.timings.echo_wait / 4)
            .max(timing.lag / 2);
        (self.disagreed).take_if(|at| stream.synced_since(*at + grace, cx));
    }

    /// Asks for the list at intervals while we wait for the opponent.
    pub fn poll(&mut self, board: &Board, cx: &mut GameContext) {
        // The lobby's routine poll is enough for a correspondence game.
        if board.is_our_turn() || board.is_correspondence() {
            return;
        }
        let clock = board.flag_fall_at() - board.confirmed;
        let interval = (clock / 3).max((clock / 2).clamp(SHORT_INTERVAL.0, SHORT_INTERVAL.1));
        let last = (self.agreed.max(self.inconclusive))
            .map_or(board.confirmed, |asked| asked.max(board.confirmed));
        let gap_check = match board.plies() {
            0 => FIRST_MOVE_GAP_CHECK,
            _ => GAP_CHECK,
        };
        let at = match self.unchecked_open {
            Some(opened) => opened + gap_check.min(interval / 2),
            None => last + interval,
        };
        self.request_at(at, board, cx);
    }

    fn request_at(&mut self, moment: Instant, board: &Board, cx: &mut GameContext) {
        if !self.requested && cx.due(moment) {
            self.requested = true;
            let flag = self.flag_fall_at(board);
            cx.act(GameAction::Update(GameUpdate::NeedsList { flag }));
        }
    }
}
