//! Reads the chat of the game before a rematch. That game's stream closed at its end, so a level
//! that was chosen afterwards is to be found only there.

use std::time::Instant;

use dropmate_lichess::{Error, GameId};
use tracing::info;

use super::board::Board;
use super::context::GameContext;
use super::level::may_choose;
use super::messages::GameAction;
use crate::budget::{Priority, RequestKind};

const MAX_ATTEMPTS: u32 = 3;

#[derive(Debug, Default)]
pub(super) enum EarlierChat {
    /// It has been read, or there is none that matters.
    #[default]
    Done,
    Pending {
        game: GameId,
        attempts: u32,
        /// `None` while a request is in flight.
        ask_at: Option<Instant>,
    },
    Unreadable,
}

impl EarlierChat {
    pub fn of(game: GameId, board: &Board, cx: &GameContext) -> Self {
        if !may_choose(board, cx) {
            return Self::Done;
        }
        Self::Pending {
            game,
            attempts: 0,
            ask_at: Some(cx.now()),
        }
    }

    pub fn advance(&mut self, cx: &mut GameContext) {
        if let Self::Pending {
            game,
            attempts,
            ask_at,
        } = self
            && ask_at.is_some_and(|at| cx.due(at))
            && cx.try_spend(RequestKind::Chat, Priority::Normal)
        {
            (*attempts, *ask_at) = (*attempts + 1, None);
            cx.act(GameAction::ReadChat(game.clone()));
        }
    }

    pub fn failed(&mut self, error: &Error, cx: &GameContext) {
        let Self::Pending {
            game,
            attempts,
            ask_at,
        } = self
        else {
            return;
        };
        if error.is_transient() && *attempts < MAX_ATTEMPTS {
            *ask_at = Some(cx.now() + cx.timings.command_retry);
        } else {
            info!(%game, "cannot read the chat for the level of the rematch: {error}");
            *self = Self::Unreadable;
        }
    }
}
