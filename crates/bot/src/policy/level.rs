//! Who may choose a level, and how long the choice lasts.

use dropmate_core::engine::Level;
use dropmate_settings::LevelSettings;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

/// People whose level is remembered; the oldest choice is evicted first.
const MAX_REMEMBERED: usize = 500;

/// Names for the levels from 1 to 8. Lichess drops a person's chat line that is within one
/// character of either of their last two, so `!level 4` after `!level 3` never arrives. Any two of
/// these names differ by more.
pub const NAMES: [&str; 8] = [
    "novice", "easy", "fair", "club", "hard", "expert", "master", "full",
];

/// A level by its number or its name in lower case.
pub fn parse(text: &str) -> Option<Level> {
    let by_name = (1..).zip(NAMES).find(|&(_, name)| name == text);
    Level::new(by_name.map(|(number, _)| number).or(text.parse().ok())?)
}

/// Why the opponent cannot change a game's level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LevelLock {
    Rated,
    NotAPerson,
    Disabled,
}

/// Whether the opponent may choose the level of this game.
pub fn may_choose(settings: &LevelSettings, rated: bool, is_human: bool) -> Result<(), LevelLock> {
    match (rated, is_human, settings.enabled) {
        (true, ..) => Err(LevelLock::Rated),
        (_, false, _) => Err(LevelLock::NotAPerson),
        (.., false) => Err(LevelLock::Disabled),
        _ => Ok(()),
    }
}

/// Each person's last choice. It is keyed by user id, since a rematch can start under any game id.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LevelChoices {
    chosen: VecDeque<(String, u8)>,
}

impl LevelChoices {
    /// The level at which a game starts, or resumes after a restart. `user` is `None` for an
    /// anonymous player.
    pub fn at_start(
        &self,
        settings: &LevelSettings,
        rated: bool,
        is_human: bool,
        user: Option<&str>,
    ) -> Level {
        let chosen = (self.chosen.iter()).find(|(name, _)| Some(name.as_str()) == user);
        let level = match (may_choose(settings, rated, is_human), chosen) {
            (Err(LevelLock::Rated | LevelLock::NotAPerson), _) => return Level::FULL,
            (Ok(()), Some(&(_, level))) => level,
            _ => settings.default,
        };
        Level::new(level).unwrap_or(Level::FULL)
    }

    /// Records a `!level` command that was granted.
    pub fn choose(&mut self, user: &str, level: Level) {
        self.chosen.retain(|(name, _)| name != user);
        self.chosen.push_front((user.to_owned(), level.get()));
        self.chosen.truncate(MAX_REMEMBERED);
    }

    /// Records that we accepted a challenge: only a rematch keeps the level.
    pub fn accepted(&mut self, user: &str, is_rematch: bool) {
        self.chosen.retain(|(name, _)| is_rematch || name != user);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use dropmate_settings::Settings;

    fn ann_chose_three() -> LevelChoices {
        let mut levels = LevelChoices::default();
        levels.choose("ann", Level::new(3).unwrap());
        levels
    }

    #[test]
    fn a_level_carries_over_to_rematches_only() {
        let (settings, mut levels) = (Settings::with("").levels, ann_chose_three());
        levels.accepted("bob", false);
        levels.accepted("ann", true);
        assert_eq!(
            levels.at_start(&settings, false, true, Some("ann")).get(),
            3
        );
        assert_eq!(
            levels.at_start(&settings, false, true, Some("bob")).get(),
            8
        );
        levels.accepted("ann", false);
        assert_eq!(
            levels.at_start(&settings, false, true, Some("ann")).get(),
            8
        );
    }

    #[test]
    fn rated_games_and_bots_always_meet_full_strength() {
        let (settings, levels) = (
            Settings::with("levels.default = 2").levels,
            ann_chose_three(),
        );
        assert_eq!(levels.at_start(&settings, true, true, Some("ann")).get(), 8);
        assert_eq!(
            levels.at_start(&settings, false, false, Some("ann")).get(),
            8
        );
        assert_eq!(levels.at_start(&settings, false, true, None).get(), 2);
    }

    #[test]
    fn without_the_command_only_the_default_counts() {
        let settings = Settings::with("levels.default = 5\nlevels.enabled = false").levels;
        assert_eq!(
            ann_chose_three()
                .at_start(&settings, false, true, Some("ann"))
                .get(),
            5
        );
    }

    #[test]
    fn each_name_gets_past_the_servers_flood_check_after_any_other() {
        for (index, name) in NAMES.iter().enumerate() {
            assert_eq!(usize::from(parse(name).unwrap().get()), index + 1);
            assert!(
                NAMES[..index]
                    .iter()
                    .all(|other| strsim::levenshtein(name, other) > 1)
            );
        }
    }

    #[test]
    fn the_memory_is_bounded() {
        let mut levels = LevelChoices::default();
        (0..2 * MAX_REMEMBERED).for_each(|n| levels.choose(&n.to_string(), Level::FULL));
        assert_eq!(levels.chosen.len(), MAX_REMEMBERED);
    }
}
