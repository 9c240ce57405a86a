//! Watchdog for a quiet stream. If the opponent's move got lost, our clock is running.
//!
//! It polls the server's list of our games, which answers for all games in one request and leaves
//! the stream alone. The stream is reopened only if the list shows another position.

use std::time::{Duration, Instant};

use super::board::Board;
use super::context::{GameContext, Margin};
use super::messages::{GameAction, GameUpdate};
use super::stream::StreamState;
use crate::lichess::GameInfo;

/// The polling interval on a short clock, where a third of the clock would be too frequent.
const SHORT_INTERVAL: (Duration, Duration) =
    (Duration::from_millis(750), Duration::from_millis(1500));

/// How soon a new stream is checked for a move that fell into the gap of its opening: with the
/// clocks running, and before that.
const GAP_CHECK: Duration = Duration::from_secs(1);
const FIRST_MOVE_GAP_CHECK: Duration = Duration::from_secs(3);

/// Everything here concerns the present position.
#[derive(Debug, Default)]
pub(super) struct Watchdog {
    /// When the list was last asked for, if it agreed with us.
    agreed: Option<Instant>,
    /// When a list arrived that did not.
    disagreed: Option<Instant>,
    /// When the list was last asked for, if it could not tell.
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

    /// The earliest that our flag can fall. The list shows that our clock was not running yet.
    pub fn flag(&self, board: &Board) -> Instant {
        let waited = (self.agreed.filter(|_| !board.is_our_turn()))
            .map(|asked| asked.saturating_duration_since(board.confirmed));
        board.flag() + waited.unwrap_or_default()
    }

    /// Whether a list that was asked for at `moment` or later shows our position. If none has been,
    /// one is asked for when that moment has come.
    pub fn agreed_since(&mut self, moment: Instant, board: &Board, cx: &mut GameContext) -> bool {
        let agreed = self.agreed.is_some_and(|asked| asked >= moment);
        let again = self.inconclusive.map(|asked| asked + SHORT_INTERVAL.1);
        if !agreed {
            self.request_at(again.map_or(moment, |again| again.max(moment)), board, cx);
        }
        agreed
    }

    /// Has the stream reopened if it has fallen behind the list.
    pub fn check(&mut self, stream: &mut StreamState, margin: Margin, cx: &mut GameContext) {
        // The missing line may be just behind the list.
        let grace = (margin.slack / 20).min(cx.timings.echo_wait / 4);
        (self.disagreed).take_if(|at| stream.synced_since(*at + grace, cx));
    }

    /// Asks for the list at intervals while we wait for the opponent.
    pub fn poll(&mut self, board: &Board, cx: &mut GameContext) {
        // The lobby's routine poll is enough for a game of days.
        if board.is_our_turn() || board.is_correspondence() {
            return;
        }
        let clock = board.flag() - board.confirmed;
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
            let flag = self.flag(board);
            cx.act(GameAction::Update(GameUpdate::NeedsList { flag }));
        }
    }
}
