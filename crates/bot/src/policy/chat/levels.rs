//! The `!level` command, and what else the bot says about levels.

use dropmate_core::engine::Level;
use dropmate_lichess::{ChatLine, UserId};
use dropmate_settings::{LevelChoice, Settings};

use super::flood::{Forms, RecentLines};
use super::{ChatContext, split_command};
use crate::policy::level::{self, GameLevel, LevelLock};

pub(super) const HARDER: Forms = ["harder", "stronger", "up"];
pub(super) const EASIER: Forms = ["easier", "weaker", "down"];
/// Words to put after a level. The command ignores them, and the flood check does not.
const FILLERS: Forms = ["please", "thanks", "now"];

/// How far `harder` and `easier` go, in tenths of a level.
const NUDGE: i8 = 2;

/// How every confirmation of a new level begins, and no other answer.
const CONFIRMATION: &str = "Level ";

/// How many commands from after a game's end are carried out in its rematch.
const MAX_UNANSWERED: usize = 4;

/// The answer to `!level`, and the level that it sets.
pub(super) fn change(
    settings: &Settings,
    game: &ChatContext,
    is_opponent: bool,
    argument: &str,
    recent: &RecentLines,
) -> (String, Option<GameLevel>) {
    let current = describe(game.level);
    let allowed = level::may_choose(&settings.levels, game.rated, game.opponent.is_human());
    let asked = LevelRequest::parse(argument).map(|request| request.level_in(game));
    let text = match (allowed, asked) {
        (Err(LevelLock::Rated), _) => "I always play rated games at full strength.".into(),
        (Err(LevelLock::NotAPerson), _) => "I always play bots at full strength.".into(),
        (Err(LevelLock::Disabled), _) => format!("{current}, and that cannot be changed."),
        _ if !is_opponent => format!("{current}. My opponent chooses it."),
        (_, None) => format!(
            "{current}. After !level put 1.0 to 8.0, auto, harder, easier, {}.",
            level::NAMES.join(", ")
        ),
        (_, Some(chosen)) => return (confirmation(chosen, recent), Some(chosen)),
    };
    (text, None)
}

/// What the first word after `!level` asks for.
#[derive(Clone, Copy, Debug)]
enum LevelRequest {
    Choice(LevelChoice),
    /// In tenths of a level.
    Nudge(i8),
}

impl LevelRequest {
    fn parse(argument: &str) -> Option<Self> {
        let word = argument.split_whitespace().next()?;
        match word.trim_end_matches(|c: char| c.is_ascii_punctuation()) {
            word if HARDER.contains(&word) => Some(Self::Nudge(NUDGE)),
            word if EASIER.contains(&word) => Some(Self::Nudge(-NUDGE)),
            word => level::parse(word).map(Self::Choice),
        }
    }

    fn level_in(self, game: &ChatContext) -> GameLevel {
        match self {
            Self::Choice(LevelChoice::Fixed(level)) => GameLevel::fixed(level),
            Self::Choice(LevelChoice::Auto) => GameLevel::auto(game.auto_level),
            Self::Nudge(tenths) => GameLevel {
                level: game.level.level.plus_tenths(tenths),
                ..game.level
            },
        }
    }
}

fn describe(GameLevel { level, is_auto }: GameLevel) -> String {
    let auto = if is_auto { " (auto)" } else { "" };
    format!("I play at level {level} of 8{auto}")
}

fn confirmation(GameLevel { level, is_auto }: GameLevel, recent: &RecentLines) -> String {
    let [harder, easier] =
        [HARDER, EASIER].map(|forms| recent.free_forms("!level ", forms).remove(0));
    if is_auto {
        return format!(
            "{CONFIRMATION}{level} it is, and it will follow your results. To move it yourself, try {harder} or {easier}."
        );
    }
    let example = level.plus_tenths(if level == Level::FULL { -1 } else { 1 });
    let filler = recent.free_word(FILLERS);
    format!(
        "{CONFIRMATION}{level} it is, in later games too. Next, try {harder}, {easier}, or a level and a word: !level {example} {filler}."
    )
}

/// The line for the start of a game at a remembered level.
pub fn level_reminder(level: GameLevel) -> String {
    format!("{}. Type !level to change it.", describe(level))
}

/// The line for the end of a game at an automatic level. `next` is `None` if the game has not
/// moved it.
pub fn next_level(next: Option<Level>) -> String {
    match next {
        Some(level) => format!("Your next game is at level {level}."),
        None => "This game does not change your level.".into(),
    }
}

/// The `!level` commands of an earlier game's player room that came after our last confirmation.
/// The game's stream had closed by then, or we would have answered them.
pub fn unanswered_level_commands(mut lines: Vec<ChatLine>, me: &UserId) -> Vec<ChatLine> {
    let is_confirmation = |line: &ChatLine| {
        line.username.eq_ignore_ascii_case(me.as_str()) && line.text.starts_with(CONFIRMATION)
    };
    lines.drain(..lines.iter().rposition(is_confirmation).unwrap_or(0));
    lines.retain(|line| {
        split_command(&line.text).is_some_and(|(command, argument)| {
            command == "level" && LevelRequest::parse(&argument).is_some()
        })
    });
    lines.split_off(lines.len().saturating_sub(MAX_UNANSWERED))
}
