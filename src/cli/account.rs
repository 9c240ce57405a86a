//! The account that a command is about when it does not ask the server.

use super::failure::Failure;
use crate::lichess::UserId;
use crate::settings::{Settings, Sources};
use crate::store::{self, AccountFiles, LookupError};

/// What the command line says: the settings, and `--account`.
#[derive(Clone, Copy)]
pub(super) struct AccountSelection<'a> {
    pub sources: &'a Sources,
    pub account: Option<&'a UserId>,
}

impl AccountSelection<'_> {
    pub fn files(self) -> Result<AccountFiles, Failure> {
        Ok(store::find_account(
            &Settings::load(self.sources)?,
            self.account,
        )?)
    }

    /// Like `files`, for a command that controls a bot or reports on one. It refuses to guess the
    /// account when the token is not that account's.
    pub fn files_of_bot(self) -> Result<AccountFiles, Failure> {
        let files = self.files()?;
        match &files.account {
            Some(account) if files.has_other_token => Err(Failure::setup(format!(
                "no bot has logged in with the token from {}. The only account here is {account}, \
                 with another token; to mean that one, pass --account {}",
                files.settings.lichess.token_origin.description, account.user
            ))),
            _ => Ok(files),
        }
    }
}

impl From<LookupError> for Failure {
    fn from(error: LookupError) -> Self {
        match error {
            LookupError::Unreadable(error) => unusable_state(error),
            _ => Failure::setup(error),
        }
    }
}

pub(super) fn unusable_state(error: std::io::Error) -> Failure {
    let advice = match error.kind() {
        std::io::ErrorKind::PermissionDenied => "; run this as the user that the bot runs as",
        _ => "",
    };
    Failure::other(format!("cannot use the state directory: {error}{advice}"))
}
