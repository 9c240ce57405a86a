//! The variant of a game, a challenge or an arena.

use serde::Deserialize;
use serde_json::Value;

use super::{lenient, printable};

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
