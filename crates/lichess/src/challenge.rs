//! Challenges, and the words for the kinds of game.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::lenient::{self, or_default};
use super::{ChallengeId, GameId, Player, UserId, printable};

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

/// A crazyhouse challenge to send. Colours are drawn by the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NewChallenge {
    pub time_control: TimeControl,
    pub rated: bool,
}

impl NewChallenge {
    pub fn form(&self) -> Vec<(&'static str, String)> {
        let mut form = vec![
            ("variant", "crazyhouse".to_owned()),
            ("rated", self.rated.to_string()),
        ];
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

/// The key of a variant, such as `crazyhouse`. It is empty if the server gave none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(from = "Value")]
pub struct Variant(String);

impl Variant {
    pub fn is_crazyhouse(&self) -> bool {
        self.0 == "crazyhouse"
    }

    pub fn key(&self) -> &str {
        &self.0
    }
}

impl From<Value> for Variant {
    fn from(value: Value) -> Self {
        Self(printable(lenient::name(&value, "key"), 40))
    }
}

/// The classes into which Lichess sorts time controls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Speed {
    UltraBullet,
    Bullet,
    Blitz,
    Rapid,
    Classical,
    Correspondence,
    #[default]
    #[serde(other)]
    Unknown,
}

impl fmt::Display for Speed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::UltraBullet => "ultraBullet",
            Self::Bullet => "bullet",
            Self::Blitz => "blitz",
            Self::Rapid => "rapid",
            Self::Classical => "classical",
            Self::Correspondence => "correspondence",
            Self::Unknown => "unknown",
        })
    }
}

/// The time that each side has. It prints as players write it: `3+2`, minutes and seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(from = "Value")]
pub enum TimeControl {
    Clock {
        limit: Duration,
        increment: Duration,
    },
    Correspondence {
        days: u32,
    },
    Unlimited,
    /// A kind that this version does not know.
    #[default]
    Unknown,
}

impl TimeControl {
    pub fn is_correspondence(self) -> bool {
        matches!(self, Self::Correspondence { .. } | Self::Unlimited)
    }

    /// The class that the server puts this time control in.
    pub fn speed(self) -> Speed {
        match self {
            Self::Clock { limit, increment } => match (limit + 40 * increment).as_secs() {
                0..30 => Speed::UltraBullet,
                30..180 => Speed::Bullet,
                180..480 => Speed::Blitz,
                480..1500 => Speed::Rapid,
                1500..21600 => Speed::Classical,
                _ => Speed::Correspondence,
            },
            Self::Correspondence { .. } | Self::Unlimited => Speed::Correspondence,
            Self::Unknown => Speed::Unknown,
        }
    }
}

impl From<Value> for TimeControl {
    fn from(value: Value) -> Self {
        let seconds = |key: &str| value[key].as_f64().map(lenient::from_seconds);
        let known = match lenient::name(&value, "type") {
            "clock" => (seconds("limit").zip(seconds("increment")))
                .map(|(limit, increment)| Self::Clock { limit, increment }),
            "correspondence" => (u32::deserialize(&value["daysPerTurn"]).ok())
                .map(|days| Self::Correspondence { days }),
            "unlimited" => Some(Self::Unlimited),
            _ => None,
        };
        known.unwrap_or_default()
    }
}

impl fmt::Display for TimeControl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Clock { limit, increment } => {
                let minutes = (limit.as_secs_f64() / 0.6).round() / 100.0;
                write!(f, "{minutes}+{}", increment.as_secs_f64())
            }
            Self::Correspondence { days: 1 } => f.write_str("1 day a move"),
            Self::Correspondence { days } => write!(f, "{days} days a move"),
            Self::Unlimited => f.write_str("unlimited"),
            Self::Unknown => f.write_str("unknown time control"),
        }
    }
}

/// Why a challenge is declined. `Rated`, `Casual` and `Standard` name what the decliner wants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", from = "String")]
pub enum DeclineReason {
    Generic,
    Later,
    TooFast,
    TooSlow,
    TimeControl,
    Rated,
    Casual,
    Standard,
    Variant,
    NoBot,
    OnlyBot,
}

impl DeclineReason {
    const KEYS: [(Self, &'static str); 11] = [
        (Self::Generic, "generic"),
        (Self::Later, "later"),
        (Self::TooFast, "tooFast"),
        (Self::TooSlow, "tooSlow"),
        (Self::TimeControl, "timeControl"),
        (Self::Rated, "rated"),
        (Self::Casual, "casual"),
        (Self::Standard, "standard"),
        (Self::Variant, "variant"),
        (Self::NoBot, "noBot"),
        (Self::OnlyBot, "onlyBot"),
    ];

    pub fn key(self) -> &'static str {
        Self::KEYS[self as usize].1
    }
}

/// Case is ignored, because events spell in lower case what requests spell in camel case.
impl From<String> for DeclineReason {
    fn from(text: String) -> Self {
        let found = Self::KEYS
            .iter()
            .find(|(_, key)| key.eq_ignore_ascii_case(&text));
        found.map_or(Self::Generic, |&(reason, _)| reason)
    }
}

impl fmt::Display for DeclineReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.key())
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

    #[test]
    fn challenge_clocks_are_in_seconds() {
        for (limit, increment, shown, speed) in [
            (15, 0, "0.25+0", Speed::UltraBullet),
            (0, 1, "0+1", Speed::Bullet),
            (180, 2, "3+2", Speed::Blitz),
            (1500, 0, "25+0", Speed::Classical),
        ] {
            let json = json!({"type": "clock", "limit": limit, "increment": increment});
            let control = TimeControl::from(json);
            assert_eq!(
                (control.to_string().as_str(), control.speed()),
                (shown, speed)
            );
        }
    }

    #[test]
    fn decline_reasons_read_in_any_case() {
        for (reason, key) in DeclineReason::KEYS {
            assert_eq!(reason.key(), key);
            assert_eq!(DeclineReason::from(key.to_lowercase()), reason);
        }
        assert_eq!(
            DeclineReason::from("new".to_owned()),
            DeclineReason::Generic
        );
    }
}
