//! The levels of the people who have played us, saved whenever they change.

use std::collections::VecDeque;

use super::context::LobbyContext;
use super::messages::LobbyAction;
use crate::policy::level::{LevelChoices, LevelEvent, MAX_REMEMBERED};
use dropmate_lichess::UserId;

#[derive(Debug)]
pub(super) struct SavedLevels {
    choices: LevelChoices,
    /// The latest events from before the stored choices were loaded, or `None` once they have been.
    early: Option<VecDeque<(UserId, LevelEvent)>>,
}

impl SavedLevels {
    pub fn new() -> Self {
        Self {
            choices: LevelChoices::default(),
            early: Some(VecDeque::new()),
        }
    }

    /// Takes the stored choices, and replays on top of them the events from before they loaded.
    pub fn restore(&mut self, stored: LevelChoices, cx: &mut LobbyContext) {
        self.choices = stored.clone();
        for (user, event) in self.early.take().unwrap_or_default() {
            (self.choices).apply(&cx.settings.levels, user.as_str(), event);
        }
        self.save_if_changed(&stored, cx);
    }

    pub fn choices(&self) -> &LevelChoices {
        &self.choices
    }

    pub fn apply(&mut self, user: UserId, event: LevelEvent, cx: &mut LobbyContext) {
        let before = self.choices.clone();
        (self.choices).apply(&cx.settings.levels, user.as_str(), event);
        self.save_if_changed(&before, cx);
        if let Some(early) = &mut self.early {
            if early.len() == MAX_REMEMBERED {
                early.pop_front();
            }
            early.push_back((user, event));
        }
    }

    fn save_if_changed(&self, before: &LevelChoices, cx: &mut LobbyContext) {
        if self.choices != *before {
            cx.act(LobbyAction::SaveLevels(self.choices.clone()));
        }
    }
}
