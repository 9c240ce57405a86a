//! A level as a person or the operator chooses it.

use std::str::FromStr;

use dropmate_core::engine::{Level, LevelError};
use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum LevelChoice {
    Fixed(Level),
    /// The level follows the person's results.
    Auto,
}

impl FromStr for LevelChoice {
    type Err = LevelError;

    fn from_str(text: &str) -> Result<Self, LevelError> {
        if text.eq_ignore_ascii_case("auto") {
            Ok(Self::Auto)
        } else {
            text.parse().map(Self::Fixed)
        }
    }
}

impl TryFrom<String> for LevelChoice {
    type Error = LevelError;

    fn try_from(text: String) -> Result<Self, LevelError> {
        text.parse()
    }
}
