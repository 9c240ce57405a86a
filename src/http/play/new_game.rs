//! The choices of the new-game form, checked.

use serde::Deserialize;

use crate::engine::Level;
use crate::rules::{Color, Game, Position, RuleSet};
use crate::sandbox::{Challenge, Player};

/// Lichess's own limits, in seconds.
const MAX_LIMIT: u32 = 3 * 3600;
const MAX_INCREMENT: u32 = 180;

/// The form as it is sent.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Form {
    color: Side,
    /// `None` is no clock.
    clock: Option<Clock>,
    level: u8,
    rules: String,
    /// Empty for the usual start.
    #[serde(default)]
    fen: String,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Side {
    White,
    Black,
    Random,
}

/// In seconds.
#[derive(Clone, Copy, Debug, Deserialize)]
struct Clock {
    limit: u32,
    increment: u32,
}

/// A game that can be started.
#[derive(Clone, Debug)]
pub(super) struct Terms {
    /// The person's.
    pub color: Color,
    pub level: Level,
    pub rules: RuleSet,
    clock: Option<Clock>,
    fen: Option<String>,
}

impl Form {
    /// `coin` is the colour if the person leaves it to chance. An error is a sentence for them.
    pub(super) fn check(self, coin: Color) -> Result<Terms, String> {
        let level = Level::new(self.level).ok_or("The level must be from 1 to 8.")?;
        let rules = (self.rules.parse()).map_err(|_| "The rules must be lichess or strict.")?;
        if let Some(Clock { limit, increment }) = self.clock
            && !((1..=MAX_LIMIT).contains(&limit) && increment <= MAX_INCREMENT)
        {
            return Err(format!(
                "The clock must start with 1 to {MAX_LIMIT} seconds, and add at most {MAX_INCREMENT}."
            ));
        }
        let fen = match self.fen.trim() {
            "" => None,
            fen => Some(playable(fen, rules)?),
        };
        let color = match self.color {
            Side::White => Color::White,
            Side::Black => Color::Black,
            Side::Random => coin,
        };
        Ok(Terms {
            color,
            level,
            rules,
            clock: self.clock,
            fen,
        })
    }
}

fn playable(fen: &str, rules: RuleSet) -> Result<String, String> {
    let position = Position::from_fen(fen, rules)
        .map_err(|error| format!("That position cannot be played: {error}."))?;
    match Game::new(position).outcome() {
        Some(_) => Err("The game is already over in that position.".to_owned()),
        None => Ok(position.fen()),
    }
}

impl Terms {
    pub(super) fn challenge(&self) -> Challenge {
        let mut challenge = Challenge::by(Player::human("Guest"))
            .color(self.color)
            .rules(self.rules);
        challenge.fen.clone_from(&self.fen);
        match self.clock {
            Some(Clock { limit, increment }) => challenge.clock(limit, increment),
            None => challenge.unlimited(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn check(key: &str, value: Value) -> Result<Terms, String> {
        let mut form = json!({"color": "random", "level": 3, "rules": "lichess"});
        form[key] = value;
        serde_json::from_value::<Form>(form)
            .unwrap()
            .check(Color::Black)
    }

    #[test]
    fn only_a_random_colour_follows_the_coin() {
        assert_eq!(check("color", json!("random")).unwrap().color, Color::Black);
        assert_eq!(check("color", json!("white")).unwrap().color, Color::White);
    }

    #[test]
    fn a_bad_choice_is_named() {
        for (key, value, words) in [
            ("level", json!(9), "level"),
            ("rules", json!("atomic"), "rules"),
            ("clock", json!({"limit": 0, "increment": 0}), "clock"),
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
            let error = check(key, value).unwrap_err();
            assert!(error.contains(words), "{error}");
        }
    }
}
