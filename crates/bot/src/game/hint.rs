//! A hint for the opponent: one search on their time, and one line of chat.
//!
//! Neither can delay a move. The search yields to the moves of all games, and the line waits for a
//! token that no move needs. A hint that its position has outlived is dropped.

use std::sync::Arc;
use std::time::Duration;

use super::board::Board;
use super::context::GameContext;
use super::messages::{GameAction, OperationId};
use crate::budget::{Priority, RequestKind};
use crate::policy::chat::CommandResponder;
use crate::search::{SearchEvent, SearchRequest, Urgency};
use dropmate_core::engine::Level;
use dropmate_core::engine::time::TimeLimits;
use dropmate_core::rules::Move;

/// How long a hint is searched for, unless `engine.max_move_time` is less.
const SEARCH_TIME: Duration = Duration::from_millis(300);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum HintStage {
    #[default]
    Idle,
    /// Asked for, perhaps during our turn, and not yet searched.
    Wanted,
    Searching(OperationId),
    /// The search is over, and the line waits for a token.
    Unsent,
}

#[derive(Debug, Default)]
pub(super) struct Hint {
    stage: HintStage,
    /// The hint for the present position. Asking again repeats it.
    pub found: Option<Move>,
}

impl Hint {
    pub fn ask(&mut self) {
        if self.stage == HintStage::Idle {
            self.stage = self.found.map_or(HintStage::Wanted, |_| HintStage::Unsent);
        }
    }

    /// Drops the hint, except for one that was asked for during our turn and can now be searched.
    pub fn position_changed(&mut self, board: &Board, cx: &mut GameContext) {
        if self.stage != HintStage::Wanted || board.is_our_turn() {
            self.cancel(cx);
        }
    }

    /// Call this before the game asks for another search, which the cancellation would hit.
    pub fn cancel(&mut self, cx: &mut GameContext) {
        if let HintStage::Searching(_) = std::mem::take(self).stage {
            cx.act(GameAction::CancelSearch);
        }
    }

    /// Returns whether the event has brought a hint.
    pub fn search_event(&mut self, id: OperationId, event: &SearchEvent) -> bool {
        if self.stage != HintStage::Searching(id) {
            return false;
        }
        match event {
            SearchEvent::Progress(_) => {}
            SearchEvent::Preempted(_) => self.stage = HintStage::Wanted,
            SearchEvent::Failed => self.stage = HintStage::Unsent,
            SearchEvent::Done(report) => {
                self.found = report.best_move();
                self.stage = HintStage::Unsent;
            }
        }
        self.found.is_some()
    }

    /// Whether a search is due. The game has no other then, since it ponders only at full strength.
    pub fn needs_search(&self, board: &Board) -> bool {
        self.stage == HintStage::Wanted && !board.is_our_turn()
    }

    pub fn search(&mut self, id: OperationId, board: &Board, cx: &mut GameContext) {
        let cap = cx.settings.engine.max_move_time.unwrap_or(Duration::MAX);
        let request = SearchRequest {
            game: Arc::clone(&board.game),
            urgency: Urgency::Hint,
            time: TimeLimits::fixed(SEARCH_TIME.min(cap)),
            depth: None,
            level: Level::FULL,
            book: None,
            seed: 0,
        };
        self.stage = HintStage::Searching(id);
        cx.act(GameAction::Search(id, request));
    }

    pub fn send_if_paid(
        &mut self,
        responder: &CommandResponder,
        board: &Board,
        cx: &mut GameContext,
    ) {
        if self.stage == HintStage::Unsent && cx.try_spend(RequestKind::Chat, Priority::Low) {
            self.stage = HintStage::Idle;
            let text = responder.hint(board.game.position(), self.found);
            cx.act(GameAction::SendHint(text));
        }
    }
}
