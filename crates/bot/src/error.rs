//! Why a bot cannot go on.

use dropmate_lichess::{Error, how_to_get_a_token};

/// What ends a bot other than a request to stop. Faults of the network or the server never do.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BotError {
    /// The token or the settings must change; a restart would fail in the same way.
    #[error("{0}")]
    Settings(String),
    /// Something broke that a restart may cure.
    #[error("{0}")]
    Internal(String),
}

impl BotError {
    /// The fatal error for the operator, if no retry can cure `error`.
    pub(super) fn refusal(error: &Error, url: &str) -> Option<Self> {
        let advice = match error {
            Error::Unauthorized(_) | Error::Forbidden(_) => how_to_get_a_token(url),
            Error::Url(_) | Error::NotFound(_) => format!("Check lichess.url, which is {url}"),
            _ => return None,
        };
        Some(Self::Settings(format!("{error}. {advice}")))
    }
}
