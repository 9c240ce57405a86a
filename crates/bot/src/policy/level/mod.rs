//! Who may choose a level, what is remembered of each person, and which games move an automatic
//! level.

mod staircase;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;

use dropmate_core::engine::{Level, Score};
use dropmate_core::rules::Position;
use dropmate_lichess::Status;
use dropmate_settings::{LevelChoice, LevelSettings};
use serde::{Deserialize, Serialize};

use self::staircase::Staircase;
use crate::scoresheet::{GameResult, Scoresheet};

/// People whose level is remembered. The one who has gone longest without a game is evicted first.
pub(crate) const MAX_REMEMBERED: usize = 5000;

/// Where the automatic level starts for a person who has no level below full strength.
const AUTO_START: Level = Level::new(3).unwrap();

/// With more hints than this, a result says more about the engine than about the person.
const MAX_COUNTED_HINTS: u32 = 2;

/// A game whose level is set after this many plies says little about that level.
const MAX_PLIES_BEFORE_CHOICE: usize = 10;

/// A person who leaves a game has lost it only if our last score was at least this.
const WINNING: Score = Score::Centipawns(300);

/// Names for the whole levels from 1 to 8. Lichess drops a person's chat line that is within one
/// character of either of their last two, so `!level 4` after `!level 3` never arrives. Any two of
/// these names differ by more.
pub const NAMES: [&str; 8] = [
    "novice", "easy", "fair", "club", "hard", "expert", "master", "full",
];

/// A choice by its name in lower case, or by its number with a decimal point or comma.
pub fn parse(text: &str) -> Option<LevelChoice> {
    match (1..).zip(NAMES).find(|&(_, name)| name == text) {
        Some((number, _)) => Level::new(number).map(LevelChoice::Fixed),
        None => text.replace(',', ".").parse().ok(),
    }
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

/// Whether the person won a game that moves an automatic level; `None` if the game does not.
pub fn counted_win(sheet: &Scoresheet) -> Option<bool> {
    let start = sheet.game.positions()[0];
    let is_fair = start == Position::start(start.rules())
        && sheet.hints <= MAX_COUNTED_HINTS
        && sheet.level_since <= MAX_PLIES_BEFORE_CHOICE;
    let our_score = sheet.our_scores().last().map(|(_, score)| score);
    match sheet.result().filter(|_| is_fair)? {
        GameResult::Lost => Some(true),
        GameResult::Won if sheet.status != Status::Left || our_score >= Some(WINNING) => {
            Some(false)
        }
        _ => None,
    }
}

/// The level of one game.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GameLevel {
    pub level: Level,
    /// Whether the game's result moves the person's level.
    pub is_auto: bool,
}

impl GameLevel {
    pub fn fixed(level: Level) -> Self {
        let is_auto = false;
        Self { level, is_auto }
    }

    pub fn auto(level: Level) -> Self {
        let is_auto = true;
        Self { level, is_auto }
    }
}

/// Something that changes what is remembered of a person.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LevelEvent {
    Chose(GameLevel),
    /// The person has moved their automatic level, which stays automatic.
    Nudged(Level),
    /// A game has begun at the remembered level.
    Returned,
    /// A game at an automatic level has ended with a result that counts.
    Finished {
        level: Level,
        has_won: bool,
    },
}

/// A user id, their level, and the staircase that moves it if it is automatic.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Person(
    String,
    Level,
    #[serde(default, skip_serializing_if = "Option::is_none")] Option<Staircase>,
);

/// Each person's level, the most recently used first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LevelChoices {
    chosen: VecDeque<Person>,
}

impl LevelChoices {
    /// `user` is `None` for an anonymous player, here and below.
    pub fn remembered(&self, user: Option<&str>) -> Option<GameLevel> {
        let Person(_, level, staircase) = &self.chosen[self.index_of(user?)?];
        Some(GameLevel {
            level: *level,
            is_auto: staircase.is_some(),
        })
    }

    /// The level at which a game starts, or resumes after a restart.
    pub fn at_start(
        &self,
        settings: &LevelSettings,
        rated: bool,
        is_human: bool,
        user: Option<&str>,
    ) -> GameLevel {
        match (may_choose(settings, rated, is_human), self.remembered(user)) {
            (Err(LevelLock::Rated | LevelLock::NotAPerson), _) => GameLevel::fixed(Level::FULL),
            (Ok(()), Some(remembered)) => remembered,
            _ => self.resolve(settings.default, user, None),
        }
    }

    /// The level that a choice stands for. An automatic level goes on from where it is, and a new
    /// one starts from the `current` game's level or else the remembered one.
    pub fn resolve(
        &self,
        choice: LevelChoice,
        user: Option<&str>,
        current: Option<Level>,
    ) -> GameLevel {
        match (choice, self.remembered(user)) {
            (LevelChoice::Fixed(level), _) => GameLevel::fixed(level),
            (LevelChoice::Auto, Some(remembered)) if remembered.is_auto => remembered,
            (LevelChoice::Auto, remembered) => {
                let known = current.or(remembered.map(|it| it.level));
                GameLevel {
                    level: known.filter(|&it| it < Level::FULL).unwrap_or(AUTO_START),
                    // An anonymous player cannot be recognised in the next game.
                    is_auto: user.is_some(),
                }
            }
        }
    }

    pub fn apply(&mut self, settings: &LevelSettings, user: &str, event: LevelEvent) {
        let before = self.index_of(user).and_then(|at| self.chosen.remove(at));
        if let Some(person) = after(before, settings, user, event) {
            self.chosen.push_front(person);
            self.chosen.truncate(MAX_REMEMBERED);
        }
    }

    /// The level that `event` would leave the person with, if that is an automatic one.
    pub fn auto_level_after(
        &self,
        settings: &LevelSettings,
        user: &str,
        event: LevelEvent,
    ) -> Option<Level> {
        let before = self.index_of(user).map(|at| self.chosen[at].clone());
        let Person(_, level, staircase) = after(before, settings, user, event)?;
        staircase.map(|_| level)
    }

    fn index_of(&self, user: &str) -> Option<usize> {
        self.chosen.iter().position(|person| person.0 == user)
    }
}

fn after(
    before: Option<Person>,
    settings: &LevelSettings,
    user: &str,
    event: LevelEvent,
) -> Option<Person> {
    let auto = (before.as_ref()).and_then(|person| Some((person.1, person.2?)));
    let (level, staircase) = match event {
        LevelEvent::Returned => return before,
        LevelEvent::Chose(chosen) if chosen.is_auto && auto.is_some() => return before,
        LevelEvent::Chose(chosen) => (chosen.level, chosen.is_auto.then(Staircase::default)),
        LevelEvent::Nudged(level) => (level, Some(auto.map(|it| it.1).unwrap_or_default())),
        // The person has chosen a fixed level in another game since this one began.
        LevelEvent::Finished { .. } if settings.enabled && before.is_some() && auto.is_none() => {
            return before;
        }
        LevelEvent::Finished { level, has_won } => {
            let (level, mut staircase) = auto.unwrap_or((level, Staircase::default()));
            (staircase.next(level, has_won), Some(staircase))
        }
    };
    Some(Person(user.to_owned(), level, staircase))
}
