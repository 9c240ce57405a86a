//! The two readings of the rules.

use std::{fmt, str::FromStr};

use super::excerpt;

/// Which rules a position is played by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RuleSet {
    /// What the Lichess server enforces.
    #[default]
    Lichess,
    /// A pawn dropped on its second rank never double-steps, and the 50-move rule applies.
    Strict,
}

/// A name that is no rule set.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown rule set {0:?}: use lichess or strict")]
pub struct RuleSetError(String);

impl FromStr for RuleSet {
    type Err = RuleSetError;

    fn from_str(text: &str) -> Result<RuleSet, RuleSetError> {
        [RuleSet::Lichess, RuleSet::Strict]
            .into_iter()
            .find(|rules| text.eq_ignore_ascii_case(&rules.to_string()))
            .ok_or_else(|| RuleSetError(excerpt(text)))
    }
}

impl fmt::Display for RuleSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            RuleSet::Lichess => "lichess",
            RuleSet::Strict => "strict",
        })
    }
}
