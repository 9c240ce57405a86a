//! The new-game form and its validation.

use serde::Deserialize;
use serde_json::Value;

use crate::bot::view::GameView;
use crate::lichess;
use crate::rules::{Color, Game, Position, RuleSet};
use crate::sandbox::{Challenge, Player, TimeControl};
use crate::settings::LevelChoice;

/// Lichess's own limits, in seconds.
const MAX_LIMIT: u32 = 3 * 3600;
const MAX_INCREMENT: u32 = 180;

/// The form as it is sent.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct NewGameForm {
    color: ColorChoice,
    /// `None` is no clock.
    clock: Option<ClockChoice>,
    level: Value,
    rules: String,
    /// Empty for the usual start.
    #[serde(default)]
    fen: String,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum ColorChoice {
    White,
    Black,
    Random,
}

/// In seconds.
#[derive(Clone, Copy, Debug, Deserialize)]
struct ClockChoice {
    limit: u32,
    increment: u32,
}

/// A game that can be started.
#[derive(Clone, Debug)]
pub(super) struct NewGame {
    /// The person's colour.
    pub color: Color,
    pub level: LevelChoice,
    pub rules: RuleSet,
    clock: Option<ClockChoice>,
    fen: Option<String>,
}

impl NewGameForm {
    /// `random_color` is used if the person chose "random". An error is shown to them.
    pub(super) fn validate(self, random_color: Color) -> Result<NewGame, String> {
        let level = level_choice(&self.level)?;
        let rules = (self.rules.parse()).map_err(|_| "The rules must be lichess or strict.")?;
        self.clock.map_or(Ok(()), ClockChoice::validate)?;
        let fen = match self.fen.trim() {
            "" => None,
            fen => Some(playable_fen(fen, rules)?),
        };
        let color = match self.color {
            ColorChoice::White => Color::White,
            ColorChoice::Black => Color::Black,
            ColorChoice::Random => random_color,
        };
        Ok(NewGame {
            color,
            level,
            rules,
            clock: self.clock,
            fen,
        })
    }
}

/// A level as a number or as text. An error is shown to the person.
pub(super) fn level_choice(level: &Value) -> Result<LevelChoice, String> {
    let text = (level.as_str()).map_or_else(|| level.to_string(), str::to_owned);
    (text.parse()).map_err(|_| "The level must be auto, or from 1 to 8 in steps of 0.1.".to_owned())
}

impl ClockChoice {
    fn validate(self) -> Result<(), String> {
        let Self { limit, increment } = self;
        if limit > MAX_LIMIT || increment > MAX_INCREMENT {
            let minutes = MAX_LIMIT / 60;
            return Err(format!(
                "The clock can start with at most {minutes} minutes, and add at most {MAX_INCREMENT} seconds."
            ));
        }
        // As on Lichess, the sandbox lets no bot into such a game.
        if (TimeControl::Clock { limit, increment }).speed() == "ultraBullet" {
            return Err("The clock needs at least half a minute, or an increment.".to_owned());
        }
        Ok(())
    }
}

fn playable_fen(fen: &str, rules: RuleSet) -> Result<String, String> {
    let position = Position::from_fen(fen, rules)
        .map_err(|error| format!("That position cannot be played: {error}."))?;
    match Game::new(position).outcome() {
        Some(_) => Err("The game is already over in that position.".to_owned()),
        None => Ok(position.fen()),
    }
}

impl NewGame {
    /// The setup of a finished game, at the level at which it ended unless that was automatic.
    pub(super) fn of(view: &GameView) -> Option<Self> {
        let start = &view.game.positions()[0];
        let clock = match view.time_control {
            lichess::TimeControl::Clock { limit, increment } => Some(ClockChoice {
                limit: limit.as_secs().try_into().ok()?,
                increment: increment.as_secs().try_into().ok()?,
            }),
            _ => None,
        };
        Some(Self {
            color: !view.our_color,
            level: if view.is_auto_level {
                LevelChoice::Auto
            } else {
                LevelChoice::Fixed(view.level)
            },
            rules: start.rules(),
            clock,
            fen: (*start != Position::start(start.rules())).then(|| start.fen()),
        })
    }

    pub(super) fn challenge(&self) -> Challenge {
        let mut challenge = Challenge::by(Player::human("Guest"))
            .color(self.color)
            .rules(self.rules);
        challenge.fen.clone_from(&self.fen);
        match self.clock {
            Some(ClockChoice { limit, increment }) => challenge.clock(limit, increment),
            None => challenge.unlimited(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn validate(key: &str, value: Value) -> Result<NewGame, String> {
        let mut form = json!({"color": "random", "level": 3, "rules": "lichess"});
        form[key] = value;
        serde_json::from_value::<NewGameForm>(form)
            .unwrap()
            .validate(Color::Black)
    }

    #[test]
    fn only_a_random_colour_is_left_to_chance() {
        assert_eq!(
            validate("color", json!("random")).unwrap().color,
            Color::Black
        );
        assert_eq!(
            validate("color", json!("white")).unwrap().color,
            Color::White
        );
    }

    #[test]
    fn every_clock_that_a_bot_may_play_is_taken() {
        for (limit, increment) in [(0, 1), (30, 0), (10800, 180)] {
            let clock = json!({"limit": limit, "increment": increment});
            assert!(validate("clock", clock).is_ok(), "{limit}+{increment}");
        }
    }

    #[test]
    fn a_bad_choice_is_named() {
        for (key, value, words) in [
            ("level", json!(9), "level"),
            ("level", json!(3.55), "steps of 0.1"),
            ("level", json!("easy"), "auto"),
            ("rules", json!("atomic"), "rules"),
            ("clock", json!({"limit": 0, "increment": 0}), "clock"),
            (
                "clock",
                json!({"limit": 29, "increment": 0}),
                "half a minute",
            ),
            (
                "clock",
                json!({"limit": 10801, "increment": 0}),
                "180 minutes",
            ),
            ("clock", json!({"limit": 60, "increment": 181}), "clock"),
            (
                "fen",
                json!("8/8/8/8/8/8/8/8 w - - 0 1"),
                "cannot be played",
            ),
            (
                "fen",
                json!("R5k1/5ppp/8/8/8/8/8/4K3[p] b - - 0 1"),
                "already over",
            ),
        ] {
            let error = validate(key, value).unwrap_err();
            assert!(error.contains(words), "{error}");
        }
    }
}
