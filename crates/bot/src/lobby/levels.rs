//! The levels that players have chosen, saved whenever they change.

use std::collections::BTreeMap;

use super::context::LobbyContext;
use super::messages::LobbyAction;
use crate::policy::level::LevelChoices;
use dropmate_core::engine::Level;
use dropmate_lichess::{Challenge, UserId};

#[derive(Debug)]
pub(super) struct SavedLevels {
    choices: LevelChoices,
    /// Each user's last change from before the stored choices were loaded, or `None` once they have
    /// been. A level of `None` is a reset.
    early: Option<BTreeMap<UserId, Option<Level>>>,
}

impl SavedLevels {
    pub fn new() -> Self {
        Self {
            choices: LevelChoices::default(),
            early: Some(BTreeMap::new()),
        }
    }

    /// Takes the stored choices, and replays on top of them the changes that were made before they
    /// loaded.
    pub fn restore(&mut self, stored: LevelChoices, cx: &mut LobbyContext) {
        self.choices = stored.clone();
        for (user, level) in self.early.take().unwrap_or_default() {
            self.apply(&user, level);
        }
        self.save_if_changed(&stored, cx);
    }

    pub fn choices(&self) -> &LevelChoices {
        &self.choices
    }

    pub fn choose(&mut self, user: &UserId, level: Level, cx: &mut LobbyContext) {
        self.change(user, Some(level), cx);
    }

    /// A chosen level is kept for a rematch, and reset by any other challenge.
    pub fn new_game(
        &mut self,
        user: Option<&UserId>,
        challenge: &Challenge,
        cx: &mut LobbyContext,
    ) {
        if let Some(user) = user.filter(|_| challenge.rematch_of.is_none()) {
            self.change(user, None, cx);
        }
    }

    fn change(&mut self, user: &UserId, level: Option<Level>, cx: &mut LobbyContext) {
        if let Some(early) = &mut self.early {
            early.insert(user.clone(), level);
        }
        let before = self.choices.clone();
        self.apply(user, level);
        self.save_if_changed(&before, cx);
    }

    fn apply(&mut self, user: &UserId, level: Option<Level>) {
        match level {
            Some(level) => self.choices.choose(user.as_str(), level),
            None => self.choices.accepted(user.as_str(), false),
        }
    }

    fn save_if_changed(&self, before: &LevelChoices, cx: &mut LobbyContext) {
        if self.choices != *before {
            cx.act(LobbyAction::SaveLevels(self.choices.clone()));
        }
    }
}
