//! How a command fails: a message, and an exit code that tells a supervisor what to do.

use super::journald;
use crate::bot::BotError;
use crate::settings::SettingsError;
use std::fmt::Display;
use std::process::ExitCode;

/// Fix the token or the settings. The name and the number are those of sysexits.h.
const EX_CONFIG: u8 = 78;
/// Some of the input was left out; also from sysexits.h.
const EX_DATAERR: u8 = 65;
const BAD_USAGE: u8 = 2;
const TRY_AGAIN: u8 = 1;

#[derive(Debug)]
pub(super) struct Failure {
    code: u8,
    /// Empty once the message has been printed or logged.
    message: String,
}

/// The exit codes, as `--help` lists them.
pub(super) fn exit_codes() -> String {
    format!(
        "Exit codes: 0 done or stopped; {EX_CONFIG} fix the token or the settings; \
         {BAD_USAGE} bad usage; {EX_DATAERR} bad input; {TRY_AGAIN} anything else."
    )
}

impl Failure {
    /// The token, the account or the settings must change; trying again would not help.
    pub(super) fn setup(message: impl Display) -> Self {
        let message = message.to_string();
        Failure {
            code: EX_CONFIG,
            message,
        }
    }

    pub(super) fn usage(message: impl Display) -> Self {
        Failure {
            code: BAD_USAGE,
            ..Failure::other(message)
        }
    }

    pub(super) fn data(message: impl Display) -> Self {
        Failure {
            code: EX_DATAERR,
            ..Failure::other(message)
        }
    }

    pub(super) fn other(message: impl Display) -> Self {
        let message = message.to_string();
        Failure {
            code: TRY_AGAIN,
            message,
        }
    }

    /// Writes the message to the log, where a service's fatal error belongs, instead of printing it
    /// at exit.
    pub(super) fn logged(mut self) -> Self {
        if tracing::enabled!(tracing::Level::ERROR) {
            tracing::error!("{}", std::mem::take(&mut self.message));
        }
        self
    }

    pub(super) fn is_setup(&self) -> bool {
        self.code == EX_CONFIG
    }

    /// Prints the message on standard error, unless it has been printed or logged.
    pub(super) fn printed(mut self) -> Self {
        let message = std::mem::take(&mut self.message);
        if !message.is_empty() {
            let message = format!("error: {}", message.replace('\n', "\n       "));
            journald::print(tracing::Level::ERROR, &message);
        }
        self
    }

    pub(super) fn report(self) -> ExitCode {
        ExitCode::from(self.printed().code)
    }
}

impl From<SettingsError> for Failure {
    fn from(error: SettingsError) -> Self {
        Failure::setup(error)
    }
}

impl From<BotError> for Failure {
    fn from(error: BotError) -> Self {
        match error {
            BotError::Settings(_) => Failure::setup(error),
            _ => Failure::other(error),
        }
    }
}
