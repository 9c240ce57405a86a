//! Ids, checked once so that they are safe in a URL path, a file name and a log line.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::printable;

const MAX_LENGTH: usize = 64;

/// A text that is not an id.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{text}` is not a {kind}: expected 1 to {MAX_LENGTH} letters, digits, `_` or `-`")]
pub struct IdError {
    kind: &'static str,
    text: String,
}

fn check(kind: &'static str, text: &str) -> Result<(), IdError> {
    let allowed = |b: u8| b.is_ascii_alphanumeric() || b == b'_' || b == b'-';
    if (1..=MAX_LENGTH).contains(&text.len()) && text.bytes().all(allowed) {
        return Ok(());
    }
    let text = printable(text, MAX_LENGTH);
    Err(IdError { kind, text })
}

macro_rules! id {
    ($(#[$doc:meta])* $name:ident, $kind:literal, $normalise:path) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub struct $name(String);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl FromStr for $name {
            type Err = IdError;

            fn from_str(text: &str) -> Result<Self, IdError> {
                check($kind, text).map(|()| Self($normalise(text)))
            }
        }

        impl TryFrom<String> for $name {
            type Error = IdError;

            fn try_from(text: String) -> Result<Self, IdError> {
                text.parse()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

id!(
    /// The public id of a game.
    GameId, "game id", str::to_owned
);
id!(
    /// The id of a challenge, which usually becomes the id of its game.
    ChallengeId, "challenge id", str::to_owned
);
id!(
    /// The id of an arena tournament.
    ArenaId, "tournament id", str::to_owned
);
id!(
    /// The id of a team, as in its link.
    TeamId, "team id", str::to_ascii_lowercase
);
id!(
    /// A user name in lower case.
    UserId, "user name", str::to_ascii_lowercase
);

impl ChallengeId {
    /// The id that the game will have, unless it is a rematch.
    pub fn game(&self) -> GameId {
        GameId(self.0.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_that_leaves_a_path_is_an_id() {
        let long = "a".repeat(65);
        for text in [
            "", ".", "..", "a/b", "a\\b", "a?b", "a#b", "%2e", "a b", "é", "a\n", &long,
        ] {
            assert!(text.parse::<GameId>().is_err(), "{text:?}");
            assert!(
                serde_json::from_value::<UserId>(text.into()).is_err(),
                "{text:?}"
            );
        }
    }

    #[test]
    fn only_user_ids_ignore_case() {
        assert_eq!(
            "Some-Bot_1".parse::<UserId>().unwrap().as_str(),
            "some-bot_1"
        );
        assert_eq!("rCRw1AuO".parse::<GameId>().unwrap().as_str(), "rCRw1AuO");
    }
}
