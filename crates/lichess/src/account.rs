//! Accounts, players and what a token may do.

use serde::Deserialize;

use super::UserId;
use super::lenient::{optional_text, or_default, text};

/// Our own account, or an entry in the list of online bots.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Account {
    pub id: UserId,
    #[serde(default, deserialize_with = "text")]
    pub username: String,
    #[serde(default, deserialize_with = "optional_text")]
    pub title: Option<String>,
    #[serde(default, deserialize_with = "or_default")]
    perfs: Perfs,
    #[serde(default, deserialize_with = "or_default")]
    count: Count,
    #[serde(default, deserialize_with = "or_default")]
    profile: Profile,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
struct Profile {
    #[serde(default, deserialize_with = "text")]
    bio: String,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
struct Perfs {
    crazyhouse: Option<Perf>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
struct Count {
    all: u32,
}

/// A rating in one variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub struct Perf {
    #[serde(default, deserialize_with = "or_default")]
    pub games: u32,
    pub rating: i32,
    #[serde(default, rename = "prov", deserialize_with = "or_default")]
    pub provisional: bool,
}

impl Account {
    pub fn is_bot(&self) -> bool {
        self.title.as_deref() == Some("BOT")
    }

    pub fn crazyhouse(&self) -> Option<Perf> {
        self.perfs.crazyhouse
    }

    /// Whether the profile has a biography. Without one, Lichess lists a bot neither on its page of
    /// bots nor in `/api/bot/online`.
    pub fn has_biography(&self) -> bool {
        !self.profile.bio.trim().is_empty()
    }

    /// Games played in all variants. Only an account with none can become a bot.
    pub fn games_played(&self) -> u32 {
        self.count.all
    }
}

/// One side of a challenge or a game. An anonymous player has no field at all, and the server's
/// own engine only `ai_level`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Player {
    #[serde(deserialize_with = "or_default")]
    pub id: Option<UserId>,
    #[serde(deserialize_with = "text")]
    pub name: String,
    #[serde(deserialize_with = "optional_text")]
    pub title: Option<String>,
    #[serde(deserialize_with = "or_default")]
    pub rating: Option<i32>,
    #[serde(deserialize_with = "or_default")]
    pub provisional: bool,
    #[serde(deserialize_with = "or_default")]
    pub ai_level: Option<u8>,
}

impl Player {
    pub fn is_bot(&self) -> bool {
        self.title.as_deref() == Some("BOT")
    }

    pub fn is_human(&self) -> bool {
        !self.is_bot() && self.ai_level.is_none()
    }

    /// A name to show, for players without one too.
    pub fn display_name(&self) -> String {
        match (self.ai_level, &self.id) {
            _ if !self.name.is_empty() => self.name.clone(),
            (Some(level), _) => format!("Lichess AI level {level}"),
            (None, Some(id)) => id.to_string(),
            (None, None) => "Anonymous".to_owned(),
        }
    }
}

/// What the server knows about a valid token.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TokenInfo {
    #[serde(default, deserialize_with = "or_default")]
    pub user_id: Option<UserId>,
    /// Comma-separated.
    #[serde(default, deserialize_with = "or_default")]
    scopes: String,
    /// Milliseconds since the Unix epoch.
    #[serde(default, deserialize_with = "or_default")]
    pub expires: Option<u64>,
}

impl TokenInfo {
    pub fn has_scope(&self, scope: &str) -> bool {
        self.scopes.split(',').any(|held| held.trim() == scope)
    }
}
