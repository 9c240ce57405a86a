//! The reasons that Lichess offers for declining a challenge.

use std::fmt;

use serde::{Deserialize, Serialize};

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
    use super::*;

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
