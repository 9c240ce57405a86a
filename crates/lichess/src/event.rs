//! What the account's event stream carries.

use serde::Deserialize;

use super::lenient::{optional_text, or_default, text};
use super::{ArenaId, Challenge, GameId, Side, Speed, Status, UserId, Variant};

/// One line of the event stream.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Event {
    /// Sent to us, or by us and echoed.
    Challenge {
        challenge: Challenge,
    },
    ChallengeCanceled {
        challenge: Challenge,
    },
    ChallengeDeclined {
        challenge: Challenge,
    },
    /// Started just now, or replayed because the stream was opened.
    GameStart {
        game: GameInfo,
    },
    GameFinish {
        game: GameInfo,
    },
    #[serde(other)]
    Unknown,
}

/// A game as events and the list of running games describe it. Its `fullId` lets anyone move for
/// us, so it is not even read.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct GameInfo {
    #[serde(rename = "gameId")]
    pub id: GameId,
    #[serde(default, deserialize_with = "or_default")]
    pub color: Option<Side>,
    #[serde(default, deserialize_with = "or_default")]
    pub opponent: OpponentInfo,
    #[serde(default, deserialize_with = "or_default")]
    pub speed: Speed,
    #[serde(default)]
    pub variant: Variant,
    #[serde(default, deserialize_with = "or_default")]
    pub status: Option<Status>,
    #[serde(default, deserialize_with = "or_default")]
    pub tournament_id: Option<ArenaId>,
    #[serde(default, deserialize_with = "or_default")]
    pub is_my_turn: Option<bool>,
    /// The present position, with the pockets as a ninth rank.
    #[serde(default, deserialize_with = "optional_text")]
    pub fen: Option<String>,
    /// The seconds on our clock. An unlimited game has none.
    #[serde(default, deserialize_with = "or_default")]
    pub seconds_left: Option<u64>,
    /// Our rating before the game.
    #[serde(default, deserialize_with = "or_default")]
    pub rating: Option<i32>,
    /// Our rating change. Only the `gameFinish` of a rated game has it.
    #[serde(default, deserialize_with = "or_default")]
    pub rating_diff: Option<i32>,
}

/// The other player in a [`GameInfo`].
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct OpponentInfo {
    #[serde(deserialize_with = "or_default")]
    pub id: Option<UserId>,
    /// The display name, with any title in front.
    #[serde(deserialize_with = "text")]
    pub username: String,
    #[serde(rename = "ratingDiff", deserialize_with = "or_default")]
    pub rating_diff: Option<i32>,
}

impl OpponentInfo {
    pub fn is_bot(&self) -> bool {
        self.username.starts_with("BOT ")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    fn started(game: serde_json::Value) -> GameInfo {
        match from_value(json!({"type": "gameStart", "game": game})).unwrap() {
            Event::GameStart { game } => game,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn unknown_events_are_ordinary() {
        let event: Event = from_value(json!({"type": "party", "game": 1})).unwrap();
        assert_eq!(event, Event::Unknown);
    }

    #[test]
    fn a_game_needs_only_its_id_and_forgets_its_full_id() {
        let game =
            started(json!({"gameId": "abcd1234", "fullId": "abcd1234wxyz", "opponent": null}));
        assert_eq!(game.id.as_str(), "abcd1234");
        assert!(!format!("{game:?}").contains("wxyz"));
    }

    #[test]
    fn the_turn_the_position_and_the_clock_are_optional() {
        let game =
            started(json!({"gameId": "a", "isMyTurn": true, "fen": "8/8 w", "secondsLeft": 3}));
        let read = (game.is_my_turn, game.fen.as_deref(), game.seconds_left);
        assert_eq!(read, (Some(true), Some("8/8 w"), Some(3)));
        let game = started(json!({"gameId": "a", "isMyTurn": 1, "secondsLeft": null}));
        let read = (game.is_my_turn, game.fen, game.seconds_left);
        assert_eq!(read, (None, None, None));
    }

    #[test]
    fn status_is_an_object_or_a_string() {
        for status in [json!({"id": 30, "name": "mate"}), json!("mate")] {
            let game = started(json!({"gameId": "abcd1234", "status": status}));
            assert_eq!(game.status, Some(Status::Mate));
        }
    }
}
