//! Opens an account's folders for its bot, after adoption: the migration of the account's files
//! from the layout of dropmate 0.1.
//!
//! A file is renamed, or else copied before it is removed, and none is overwritten. The files that
//! name their account move last, since they show who owns the rest. So an interrupted adoption is
//! finished by the next start.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

use tracing::{info, warn};

use super::account::{AccountKey, find_token, separate_archive};
use super::old_layout::{CONTROL, GameFile, LOCK, MARKS, Marks, OldLayout, shared_files};
use super::{Archive, FolderInUse, StateLock, atomic, pgn};
use crate::lichess::UserId;
use crate::pgn::Reader;
use crate::settings::Settings;

/// Marks an account's folder in a separate archive as complete. The rest of that directory may be
/// another program's games, too many to read at every start.
const ADOPTED: &str = ".adopted";
/// How long to wait for the state directory: long enough for a disk to spin up. A hung disk must
/// not keep the bot from playing.
const DISK_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error(transparent)]
    InUse(#[from] FolderInUse),
    #[error(
        "cannot move what dropmate 0.1 stored into the account's folder: {0}; nothing is lost, and \
         the next start goes on from there"
    )]
    Adoption(#[from] io::Error),
}

/// Returns `settings` with the state directory and the archive directory of `user`. The caller must
/// then hold a [`StateLock`] of those settings for as long as it plays.
///
/// It blocks, the first time for as long as it takes to read the old archive twice.
///
/// # Errors
/// If another bot has this account's files, and then no file is changed; or if one cannot be moved.
pub fn open_account(settings: &Settings, user: &UserId) -> Result<Settings, OpenError> {
    let account = AccountKey::new(&settings.lichess.url, user.clone());
    let own = account.settings(settings);
    if settings.has_own_directories {
        return Ok(own);
    }
    if find_token(settings, DISK_TIMEOUT).is_err() {
        warn!("the state directory does not answer");
        return Ok(own);
    }
    let adoption = Adoption { account, settings };
    let has_share = adoption.has_share();
    let mut old_lock = StateLock::of(settings);
    if has_share && (settings.state_directory.iter()).any(|state| state.join(LOCK).exists()) {
        old_lock.ensure()?;
    }
    let mut lock = StateLock::of(&own);
    lock.ensure()?;
    if has_share {
        // Surveyed again, since a bot of the old release may have been writing until the lock.
        adoption.take(OldLayout::survey(settings))?;
    }
    // A disk that cannot be written is reported by the lock and by the archive.
    adoption.mark_as_done().ok();
    Ok(own)
}

/// Whether the account's games are in its own folder.
pub(super) fn has_adopted_games(account: &AccountKey, settings: &Settings) -> bool {
    match separate_archive(settings) {
        Some(archive) => account.folder_in(archive).join(ADOPTED).exists(),
        None => account.token_hash(settings).is_some(),
    }
}

struct Adoption<'a> {
    account: AccountKey,
    settings: &'a Settings,
}

impl Adoption<'_> {
    fn has_share(&self) -> bool {
        let Self { account, settings } = self;
        // The shared files come back if dropmate 0.1 is run again.
        let has_shared = (settings.state_directory.iter()).any(|top| !shared_files(top).is_empty());
        let has_run = settings.state_directory.is_none() || account.token_hash(settings).is_some();
        if has_run && !has_shared && has_adopted_games(account, settings) {
            return false;
        }
        let old = OldLayout::survey(settings);
        old.accounts.contains(account)
            || (old.has_games_of(account) && !has_adopted_games(account, settings))
            || (!old.shared.is_empty() && old.is_heir(account, settings))
    }

    fn take(&self, old: OldLayout) -> io::Result<()> {
        let Self { account, settings } = self;
        let state = settings.state_directory.as_deref();
        if let Some(state) = state.filter(|_| old.is_heir(account, settings)) {
            let is_wanted_by = |other| other != account && old.is_heir(other, settings);
            let is_last_heir = !old.accounts.iter().any(is_wanted_by);
            for path in old.shared.iter().filter(|path| *path != Path::new(LOCK)) {
                self.take_file(state, path, is_last_heir)?;
            }
            if is_last_heir {
                fs::remove_file(state.join(LOCK)).ok();
                fs::remove_dir(state.join(CONTROL)).ok();
            }
        }
        for file in old
            .games
            .iter()
            .filter(|file| file.accounts.contains(account))
        {
            if file.is_movable {
                self.take_file(&file.root, &file.path, true)?;
            } else {
                self.copy_games(file)?;
            }
        }
        if let Some(state) = state {
            self.take_marks(state, old.marks)?;
        }
        info!("adopted what dropmate 0.1 stored for {account}, into the folder of that name");
        Ok(())
    }

    /// Moves or copies `root/path` to the same path in the account's folder.
    fn take_file(&self, root: &Path, path: &Path, is_move: bool) -> io::Result<()> {
        let (source, target) = (root.join(path), self.account.folder_in(root).join(path));
        let attempt = || {
            atomic::create_directory(target.parent().unwrap_or(root))?;
            // A rename fails across file systems, and would break a relative link.
            let can_rename = is_move && !target.exists() && !source.is_symlink();
            if can_rename && fs::rename(&source, &target).is_ok() {
                return Ok(());
            }
            match fs::read(&source) {
                // The archive may lie within the state directory, and so be listed twice.
                Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
                contents => keep(&target, &contents?)?,
            }
            if is_move {
                fs::remove_file(&source)
            } else {
                Ok(())
            }
        };
        attempt().map_err(|error| atomic::naming(&source, error))?;
        // Only an empty folder can be removed.
        let folders = path
            .ancestors()
            .skip(1)
            .filter(|folder| folder.parent().is_some());
        folders.for_each(|folder| drop(fs::remove_dir(root.join(folder))));
        Ok(())
    }

    /// Archives the account's games from a file that must stay as it is.
    fn copy_games(&self, file: &GameFile) -> io::Result<()> {
        let Some(archive) = Archive::of(&self.account.settings(self.settings)) else {
            return Ok(());
        };
        let games = Reader::new(File::open(file.root.join(&file.path))?).flatten();
        games
            .filter(|game| AccountKey::of_game(game).as_ref() == Some(&self.account))
            .filter_map(|game| pgn::from_raw(&game))
            .filter(|game| game.result().is_some() && !archive.contains(&game.id, game.created_at))
            .try_for_each(|game| archive.save(&game))
    }

    fn take_marks(
        &self,
        state: &Path,
        Marks {
            version,
            state: all,
        }: Marks,
    ) -> io::Result<()> {
        let is_own =
            |(link, _): &(String, u64)| Marks::account(link).as_ref() == Some(&self.account);
        let (own, others) = all.into_iter().partition(is_own);
        let [own, others] = [own, others].map(|state| Marks { version, state });
        if own.state.is_empty() {
            return Ok(());
        }
        keep(
            &self.account.folder_in(state).join(MARKS),
            &serde_json::to_vec(&own)?,
        )?;
        if others.state.is_empty() {
            return atomic::remove(&state.join(MARKS));
        }
        atomic::write(&state.join(MARKS), &serde_json::to_vec(&others)?)
    }

    fn mark_as_done(&self) -> io::Result<()> {
        let Self { account, settings } = self;
        account.save_token_hash(settings)?;
        match separate_archive(settings).filter(|_| !has_adopted_games(account, settings)) {
            Some(archive) => atomic::write(&account.folder_in(archive).join(ADOPTED), b""),
            None => Ok(()),
        }
    }
}

/// Writes `contents` to `path`, or beside it if a different file is there.
fn keep(path: &Path, contents: &[u8]) -> io::Result<()> {
    if !path.exists() {
        return atomic::write(path, contents);
    }
    if fs::read(path)? != contents {
        let beside = atomic::unused_name(path, ".old");
        atomic::write(&beside, contents)?;
        warn!(
            "the account has its own {}, so dropmate 0.1's is kept as {}",
            path.display(),
            beside.display()
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests;
