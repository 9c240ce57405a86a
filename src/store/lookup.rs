//! Finds an account's files for a command that does not ask the server. Nothing here writes, so the
//! files of dropmate 0.1 are used where they lie until the account's bot has adopted them.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use super::account::{AccountKey, account_of_token, separate_archive, server_name};
use super::adoption::has_adopted_games;
use super::old_layout::OldLayout;
use crate::lichess::UserId;
use crate::settings::Settings;

#[derive(Debug)]
pub struct AccountFiles {
    /// `None` if no real account has used the state directory yet. The files are then those that
    /// the first account will adopt.
    pub account: Option<AccountKey>,
    /// With the directories that hold the account's files.
    pub settings: Settings,
    /// Whether the archive may hold the games of other accounts too.
    pub is_archive_shared: bool,
    /// Whether the account was taken for being the only one, although the settings have a token
    /// that is not the one it last logged in with.
    pub has_other_token: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum LookupError {
    #[error("{place} has several accounts; choose one with --account: {}", list(.choices))]
    Several { place: String, choices: Vec<UserId> },
    #[error(
        "{place} has nothing of {wanted}; it has {}.\nFor a bot that keeps its state elsewhere, or \
         plays on another server, pass its --config.",
        list(.others)
    )]
    Missing {
        place: String,
        wanted: String,
        others: Vec<AccountKey>,
    },
    #[error("cannot use the state directory: {0}")]
    Unreadable(#[from] io::Error),
}

fn list(items: &[impl ToString]) -> String {
    if items.is_empty() {
        return "no account".to_owned();
    }
    Vec::from_iter(items.iter().map(ToString::to_string)).join(", ")
}

/// The files of the account on the settings' server that is `wanted`, or else that the token last
/// logged in to, or else that is the only one.
pub fn find_account(
    settings: &Settings,
    wanted: Option<&UserId>,
) -> Result<AccountFiles, LookupError> {
    let url = &settings.lichess.url;
    let named = wanted.cloned().or_else(|| account_of_token(settings));
    let named = named.map(|user| AccountKey::new(url, user));
    let is_adopted = |account: &&AccountKey| {
        account.token_hash(settings).is_some() && has_adopted_games(account, settings)
    };
    if let Some(account) = named.as_ref().filter(is_adopted) {
        return Ok(files_of(account.clone(), settings, &OldLayout::default()));
    }

    let state = settings.state_directory.as_deref();
    let folders = state.map_or(Ok(Vec::new()), AccountKey::all_in);
    let mut in_state = BTreeSet::from_iter(folders.iter().flatten().cloned());
    let server = server_name(url);
    // Skip the survey of a separate archive once the account has adopted its games: what is left
    // there is mostly other programs' games, which may be many.
    let mut surveyed = settings.clone();
    if named.is_none()
        && in_state
            .iter()
            .filter(is_adopted)
            .any(|account| account.server == server)
    {
        surveyed.archive_directory = None;
    }
    let old = OldLayout::survey(&surveyed);
    in_state.extend(old.in_state.iter().cloned());
    let in_archive = separate_archive(settings).and_then(|all| AccountKey::all_in(all).ok());
    let mut all = BTreeSet::from_iter(in_archive.into_iter().flatten());
    all.extend(in_state.iter().chain(&old.accounts).cloned());

    let fits = |account: &&AccountKey| match &named {
        Some(named) => *account == named,
        None => account.server == server,
    };
    let mut choices = Vec::from_iter(in_state.iter().filter(fits));
    if choices.is_empty() {
        choices.extend(all.iter().filter(fits));
    }
    let place = state
        .or(settings.archive_directory.as_deref())
        .map(Path::display);
    let place = place.map_or("the state directory".to_owned(), |path| path.to_string());
    match choices[..] {
        [account] => Ok(AccountFiles {
            has_other_token: named.is_none()
                && settings.lichess.token.is_some()
                && account.token_hash(settings).is_some(),
            ..files_of(account.clone(), settings, &old)
        }),
        [] if named.is_none() && all.iter().all(AccountKey::is_rehearsal) => {
            folders?;
            Ok(AccountFiles {
                account: None,
                settings: settings.clone(),
                is_archive_shared: true,
                has_other_token: false,
            })
        }
        [] => {
            folders?;
            let wanted = named.map_or(format!("a bot on {url}"), |named| named.to_string());
            let others = Vec::from_iter(all);
            Err(LookupError::Missing {
                place,
                wanted,
                others,
            })
        }
        _ => {
            let choices = Vec::from_iter(choices.iter().map(|account| account.user.clone()));
            Err(LookupError::Several { place, choices })
        }
    }
}

fn files_of(account: AccountKey, settings: &Settings, old: &OldLayout) -> AccountFiles {
    let mut own = account.settings(settings);
    let is_archive_shared = old.has_games_of(&account) && !has_adopted_games(&account, settings);
    if is_archive_shared {
        own.archive_directory
            .clone_from(&settings.archive_directory);
    }
    let has_run = account.token_hash(settings).is_some();
    if !has_run && !old.shared.is_empty() && old.is_heir(&account, settings) {
        own.state_directory.clone_from(&settings.state_directory);
    }
    AccountFiles {
        account: Some(account),
        settings: own,
        is_archive_shared,
        has_other_token: false,
    }
}
