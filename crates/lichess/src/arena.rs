//! Arena tournaments.

use serde::Deserialize;

use super::Variant;
use super::lenient::or_default;

/// What decides whether the bot can play in an arena.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Arena {
    pub variant: Variant,
    #[serde(default, deserialize_with = "or_default")]
    pub is_finished: bool,
    #[serde(default, deserialize_with = "or_default")]
    pub bots_allowed: bool,
}
