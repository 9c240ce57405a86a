//! Why a bot cannot go on.

/// The exit code that asks the operator to fix something: `EX_CONFIG` of sysexits.h.
const EXIT_SETTINGS: u8 = 78;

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
    /// 78 for "fix the token or the settings", 1 for "restart me".
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Settings(_) => EXIT_SETTINGS,
            Self::Internal(_) => 1,
        }
    }
}
