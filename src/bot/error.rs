//! Why a bot cannot go on.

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
