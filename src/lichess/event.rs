//! What the account's event stream carries.

use serde::Deserialize;

use super::lenient::{or_default, text};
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
    pub opponent: Opponent,
    #[serde(default, deserialize_with = "or_default")]
    pub speed: Speed,
    #[serde(default)]
    pub variant: Variant,
    #[serde(default, deserialize_with = "or_default")]
    pub status: Option<Status>,
    #[serde(default, deserialize_with = "or_default")]
    pub tournament_id: Option<ArenaId>,
}

/// The other player in a [`GameInfo`].
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Opponent {
    #[serde(deserialize_with = "or_default")]
    pub id: Option<UserId>,
    /// For display: any title stands in front.
    #[serde(deserialize_with = "text")]
    pub username: String,
}

impl Opponent {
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
    fn status_is_an_object_or_a_string() {
        for status in [json!({"id": 30, "name": "mate"}), json!("mate")] {
            let game = started(json!({"gameId": "abcd1234", "status": status}));
            assert_eq!(game.status, Some(Status::Mate));
        }
    }
}
