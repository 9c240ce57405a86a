//! Time controls, and the speeds into which Lichess sorts them.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::lenient;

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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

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
}
