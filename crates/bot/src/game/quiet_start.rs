//! The delay before we send anything in a new game, while the opponent's client opens its stream.
//!
//! An event that is sent while that stream is opening never reaches the opponent, who may then wait
//! for ever. No clock runs yet, so the delay is free. A move by the opponent shows that they are
//! connected.

use std::time::{Duration, Instant};

use super::context::GameContext;
use super::messages::GameAction;
use dropmate_lichess::GameState;

#[derive(Debug)]
pub(super) struct QuietStart {
    pub until: Instant,
    held: Vec<GameAction>,
}

impl QuietStart {
    /// The wait for a game that is first seen in `state`, unless somebody has moved.
    pub fn new(state: &GameState, cx: &GameContext) -> Option<Self> {
        let left = (state.expiration).map_or(Duration::MAX, |expiration| expiration.time_left());
        let is_unstarted = state.moves.trim().is_empty() && state.status.is_live();
        is_unstarted.then(|| Self {
            until: cx.now() + cx.timings.first_move_wait.min(left / 4),
            held: Vec::new(),
        })
    }

    /// Takes this step's chat and commands out of its actions.
    pub fn hold_back(&mut self, cx: &mut GameContext) {
        let is_sent =
            |action: &mut _| matches!(action, GameAction::Say(..) | GameAction::Command(_));
        self.held.extend(cx.actions.extract_if(.., is_sent));
    }

    /// Puts the held actions in front of this step's actions.
    pub fn release(self, cx: &mut GameContext) {
        cx.actions.splice(..0, self.held);
    }
}
