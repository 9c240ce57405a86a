//! Keeps the index in step with the archive, and replaces it when it fails.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};
use std::{fs, io};

use rusqlite::Connection;

use super::files::{self, ArchiveListing, Contents};
use super::{Index, SkippedInput};
use crate::bot::scoresheet::Scoresheet;
use crate::lichess::GameId;
use crate::pgn::RawGame;
use crate::settings::Settings;
use crate::store::{AccountFiles, AccountKey};

/// The index's name in the state directory.
pub const INDEX_FILE: &str = "index.sqlite";
/// The files in one transaction. An interrupted first run keeps the batches that it has finished.
const BATCH: usize = 2000;
/// While no folder changes, a process looks at each file only this often. The bot writes by
/// renaming, which does change the folder; an editor may not.
const RESCAN_AFTER: Duration = Duration::from_secs(300);

#[derive(Debug, thiserror::Error)]
pub enum HistoryError {
    #[error("the archive at {} cannot be read: {cause}", directory.display())]
    Archive {
        directory: PathBuf,
        cause: io::Error,
    },
    #[error("the index of the archive failed: {0}")]
    Index(#[from] rusqlite::Error),
}

/// The games of an archive; none if the settings keep no archive.
#[derive(Debug, Default)]
pub struct GameHistory {
    archive: Option<PathBuf>,
    index_file: Option<PathBuf>,
    /// Whether games that name an account other than `account` are passed over.
    is_shared: bool,
    account: Option<AccountKey>,
    /// The fallback index, for when there is no usable index file.
    in_memory: Option<Index>,
    file_error: Option<String>,
    last_scan: Option<Scan>,
}

#[derive(Debug)]
struct Scan {
    began: SystemTime,
    folders: Vec<PathBuf>,
    left_out: Vec<SkippedInput>,
}

impl Scan {
    fn still_holds(&self) -> bool {
        let untouched = |folder: &PathBuf| files::is_untouched_since(folder, self.began);
        self.began.elapsed().is_ok_and(|age| age < RESCAN_AFTER)
            && self.folders.iter().all(untouched)
    }
}

impl GameHistory {
    pub fn of(settings: &Settings) -> Self {
        let archive = settings.archive_directory.clone();
        let state = archive.as_ref().and(settings.state_directory.as_ref());
        GameHistory {
            index_file: state.map(|state| state.join(INDEX_FILE)),
            archive,
            ..GameHistory::default()
        }
    }

    /// An archive that several accounts share is indexed in memory, since the index file there is
    /// one of all their games.
    pub fn of_account(files: &AccountFiles) -> Self {
        if !files.is_archive_shared {
            return Self::of(&files.settings);
        }
        GameHistory {
            archive: files.settings.archive_directory.clone(),
            is_shared: true,
            account: files.account.clone(),
            ..GameHistory::default()
        }
    }

    /// Brings the index up to date and runs `query`, a second time if the index proves damaged.
    /// `progress` is called with the number of new files read, and their total.
    pub fn read<T>(
        &mut self,
        mut progress: impl FnMut(usize, usize),
        query: impl Fn(&Index) -> rusqlite::Result<T>,
    ) -> Result<T, HistoryError> {
        if let Some(file) = self.index_file.clone() {
            let mut attempt = || {
                // A folder that cannot be made is reported by the open.
                file.parent().map(fs::create_dir_all);
                let mut index = Index::new(Connection::open(&file)?)?;
                self.answer(&mut index, &mut progress, &query)
            };
            let mut outcome = attempt();
            if matches!(outcome, Err(HistoryError::Index(_))) && fs::remove_file(&file).is_ok() {
                outcome = attempt();
            }
            let Err(HistoryError::Index(error)) = outcome else {
                return outcome;
            };
            self.file_error = Some(format!("{} cannot be kept: {error}", file.display()));
            self.index_file = None;
        }
        let mut index = match self.in_memory.take() {
            Some(index) => index,
            None => Index::new(Connection::open_in_memory()?)?,
        };
        let outcome = self.answer(&mut index, &mut progress, &query);
        self.in_memory = Some(index);
        outcome
    }

    /// One game in full, from its file.
    pub fn find(&mut self, id: &GameId) -> Result<Option<Scoresheet>, HistoryError> {
        let path = self.read(|_, _| {}, |index| index.path_of(id))?;
        let file = self.archive.as_ref().zip(path);
        Ok(file.and_then(|(archive, path)| files::find_game(&archive.join(path), id)))
    }

    /// The folders, files and games that the last read had to skip.
    pub fn left_out(&self) -> &[SkippedInput] {
        self.last_scan.as_ref().map_or(&[], |scan| &scan.left_out)
    }

    /// Why the index is in memory, so that the next process must read every file again.
    pub fn file_error(&self) -> Option<&str> {
        self.file_error.as_deref()
    }

    fn is_wanted(&self, game: &RawGame) -> bool {
        !self.is_shared || AccountKey::of_game(game).is_none_or(|named| Some(named) == self.account)
    }

    fn answer<T>(
        &mut self,
        index: &mut Index,
        progress: &mut impl FnMut(usize, usize),
        query: &impl Fn(&Index) -> rusqlite::Result<T>,
    ) -> Result<T, HistoryError> {
        let is_new = std::mem::take(&mut index.is_new);
        if is_new || !self.last_scan.as_ref().is_some_and(Scan::still_holds) {
            self.last_scan = None;
            self.last_scan = self.update(index, progress)?;
        }
        // One transaction, so that all of the answer is about the same games.
        let snapshot = index.connection.unchecked_transaction()?;
        let answer = query(index)?;
        snapshot.commit()?;
        Ok(answer)
    }

    /// Reads the files that are new or changed, and forgets those that are gone.
    fn update(
        &self,
        index: &mut Index,
        progress: &mut impl FnMut(usize, usize),
    ) -> Result<Option<Scan>, HistoryError> {
        let Some(directory) = &self.archive else {
            return Ok(None);
        };
        let began = SystemTime::now();
        // Read the index before listing the files, or a file that another process indexes meanwhile
        // would seem deleted.
        let mut known = index.stamps()?;
        let listing = ArchiveListing::of(directory).map_err(|cause| HistoryError::Archive {
            directory: directory.clone(),
            cause,
        })?;
        let (mut changed, mut left_out) = (listing.files, listing.unreadable);
        changed.retain(|(path, stamp)| known.remove(path) != Some(*stamp));
        if !known.is_empty() {
            index.replace(known.keys().map(|gone| (gone.as_str(), None)))?;
        }
        // Paths sort by date, so rows land in nearly the order in which they are read back.
        changed.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let mut done = 0;
        for batch in changed.chunks(BATCH) {
            let files = batch.iter().map(|(path, stamp)| {
                // A file that cannot be read gets no row, so that it is tried again.
                let contents = Contents::of(&directory.join(path), |game| self.is_wanted(game));
                let contents = contents.inspect_err(|error| {
                    let (path, cause) = (path.clone(), files::cannot_be_read(error));
                    left_out.push(SkippedInput { path, cause });
                });
                done += 1;
                progress(done, changed.len());
                (path.as_str(), contents.ok().map(|read| (*stamp, read)))
            });
            // Collected first, so that the lock is not held while files are read.
            index.replace(Vec::from_iter(files))?;
        }
        left_out.sort();
        left_out.extend(index.problems()?);
        Ok(Some(Scan {
            began,
            folders: listing.folders,
            left_out,
        }))
    }
}
