//! Challenges, as received and as sent.

use serde::Deserialize;

use super::lenient::{self, or_default};
use super::{
    ChallengeId, DeclineReason, GameId, Player, Side, Speed, TimeControl, UserId, Variant,
};

/// A challenge to us or from us.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Challenge {
    pub id: ChallengeId,
    #[serde(default, deserialize_with = "or_default")]
    pub challenger: Option<Player>,
    #[serde(default, deserialize_with = "or_default")]
    pub dest_user: Option<Player>,
    #[serde(default)]
    pub variant: Variant,
    #[serde(default, deserialize_with = "or_default")]
    pub rated: bool,
    #[serde(default, deserialize_with = "or_default")]
    pub speed: Speed,
    #[serde(default)]
    pub time_control: TimeControl,
    /// The colour that the challenger has chosen to play; `None` if the server draws it.
    #[serde(default, deserialize_with = "or_default")]
    pub color: Option<Side>,
    #[serde(default, deserialize_with = "or_default")]
    pub rematch_of: Option<GameId>,
    #[serde(default, rename = "declineReasonKey", deserialize_with = "or_default")]
    pub decline_reason: Option<DeclineReason>,
    #[serde(default, deserialize_with = "lenient::text")]
    status: String,
}

impl Challenge {
    pub fn challenger_id(&self) -> Option<&UserId> {
        self.challenger.as_ref()?.id.as_ref()
    }

    pub fn challenger_name(&self) -> String {
        self.challenger.clone().unwrap_or_default().display_name()
    }

    pub fn is_from_bot(&self) -> bool {
        self.challenger.as_ref().is_some_and(Player::is_bot)
    }

    /// Whether the challenger has left. The challenge can still be accepted, but nobody would play
    /// the game.
    pub fn is_offline(&self) -> bool {
        self.status == "offline"
    }

    /// Whether the game is played by the day, or with no clock at all.
    pub fn is_correspondence(&self) -> bool {
        self.time_control.is_correspondence()
    }
}

/// A crazyhouse challenge to send.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NewChallenge {
    pub time_control: TimeControl,
    pub rated: bool,
    /// Our colour; with `None` the server draws it.
    pub color: Option<Side>,
}

impl NewChallenge {
    pub fn form(&self) -> Vec<(&'static str, String)> {
        let mut form = vec![
            ("variant", "crazyhouse".to_owned()),
            ("rated", self.rated.to_string()),
        ];
        form.extend(self.color.map(|color| ("color", color.key().to_owned())));
        match self.time_control {
            TimeControl::Clock { limit, increment } => {
                form.push(("clock.limit", limit.as_secs().to_string()));
                form.push(("clock.increment", increment.as_secs().to_string()));
            }
            TimeControl::Correspondence { days } => form.push(("days", days.to_string())),
            TimeControl::Unlimited | TimeControl::Unknown => {}
        }
        form
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn a_challenge_needs_only_its_id() {
        let odd = json!({
            "id": "abcd1234", "challenger": null, "destUser": {"title": null}, "rated": "?",
            "speed": "warp", "timeControl": {"type": "hourglass"}, "variant": 7, "new": [1],
        });
        let challenge: Challenge = from_value(odd).unwrap();
        assert_eq!(challenge.challenger_name(), "Anonymous");
        assert_eq!(challenge.speed, Speed::Unknown);
        assert_eq!(challenge.time_control, TimeControl::Unknown);
        assert!(!challenge.variant.is_crazyhouse());
    }
}
