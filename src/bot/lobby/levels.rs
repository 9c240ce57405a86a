//! The levels that players have chosen, saved whenever they change.

use super::context::LobbyContext;
use super::messages::LobbyAction;
use crate::bot::policy::level::LevelChoices;
use crate::engine::Level;
use crate::lichess::{Challenge, UserId};

#[derive(Debug)]
pub(super) struct SavedLevels(pub LevelChoices);

impl SavedLevels {
    pub fn choose(&mut self, user: &UserId, level: Level, cx: &mut LobbyContext) {
        self.change(|levels| levels.choose(user.as_str(), level), cx);
    }

    /// A chosen level is kept for a rematch, and reset by any other challenge.
    pub fn new_game(
        &mut self,
        user: Option<&UserId>,
        challenge: &Challenge,
        cx: &mut LobbyContext,
    ) {
        if let Some(user) = user {
            let is_rematch = challenge.rematch_of.is_some();
            self.change(|levels| levels.accepted(user.as_str(), is_rematch), cx);
        }
    }

    fn change(&mut self, change: impl FnOnce(&mut LevelChoices), cx: &mut LobbyContext) {
        let before = self.0.clone();
        change(&mut self.0);
        if self.0 != before {
            cx.act(LobbyAction::SaveLevels(self.0.clone()));
        }
    }
}
