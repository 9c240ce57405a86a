//! Keeps the index in step with the archive, and replaces it when it fails.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use rusqlite::Connection;

use super::files::{self, Contents};
use super::listing::{ArchiveListing, FolderVersion, Stamp};
use super::{Index, SkippedInput, parallel};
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
    /// Whether files are read on every core. Inside the bot they are not, since its searches need
    /// them.
    is_parallel: bool,
    /// The fallback index, for when there is no usable index file.
    in_memory: Option<Index>,
    file_error: Option<String>,
    last_scan: Option<Scan>,
}

#[derive(Debug)]
struct Scan {
    began: SystemTime,
    folders: Vec<FolderVersion>,
    left_out: Vec<SkippedInput>,
}

impl Scan {
    fn still_holds(&self) -> bool {
        self.began.elapsed().is_ok_and(|age| age < RESCAN_AFTER)
            && self.folders.iter().all(FolderVersion::is_current)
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

    /// The history as a command reads it. An archive that several accounts share is indexed in
    /// memory, since the index file there is one of all their games.
    pub fn of_account(files: &AccountFiles) -> Self {
        let own = Self::of(&files.settings);
        GameHistory {
            index_file: own.index_file.filter(|_| !files.is_archive_shared),
            is_shared: files.is_archive_shared,
            account: files.account.clone(),
            is_parallel: true,
            ..own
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
        let listing = list(directory)?;
        let Changes { changed, mut gone } = Changes::between(index, &listing)?;
        if !gone.is_empty() {
            // A file that another process has indexed since the listing only seems to be gone.
            let present: HashSet<String> = list(directory)?.paths().collect();
            gone.retain(|path| !present.contains(path));
            index.replace(gone.iter().map(|path| (path.as_str(), None)))?;
        }
        let mut left_out = listing.unreadable;
        left_out.extend(self.add_files(directory, &changed, index, progress)?);
        left_out.sort();
        left_out.extend(index.problems()?);
        let folders = listing.folders.into_iter().map(|folder| folder.version);
        Ok(Some(Scan {
            began,
            folders: folders.collect(),
            left_out,
        }))
    }

    /// Pipelining: each batch is written to the index while the next is read. Returns the files
    /// that cannot be read. They get no row, so that they are tried again.
    fn add_files(
        &self,
        directory: &Path,
        files: &[(String, Stamp)],
        index: &mut Index,
        progress: &mut impl FnMut(usize, usize),
    ) -> rusqlite::Result<Vec<SkippedInput>> {
        let (is_shared, account) = (self.is_shared, &self.account);
        let is_wanted = |game: &RawGame| {
            !is_shared || AccountKey::of_game(game).is_none_or(|named| Some(named) == *account)
        };
        let read = |(path, _): &(String, Stamp)| Contents::of(&directory.join(path), is_wanted);
        let threads = if self.is_parallel {
            parallel::cores()
        } else {
            1
        };
        let (mut unwritten, mut unreadable, mut done) = (Vec::new(), Vec::new(), 0);
        for batch in files.chunks(BATCH) {
            let write = || index.replace(unwritten.drain(..));
            let (contents, written) = parallel::map(batch, threads, read, write);
            written?;
            for ((path, stamp), contents) in batch.iter().zip(contents) {
                if let Err(error) = &contents {
                    unreadable.push(SkippedInput::unreadable(path.clone(), error));
                }
                unwritten.push((path.as_str(), contents.ok().map(|read| (*stamp, read))));
                done += 1;
                progress(done, files.len());
            }
        }
        index.replace(unwritten)?;
        Ok(unreadable)
    }
}

fn list(directory: &Path) -> Result<ArchiveListing, HistoryError> {
    ArchiveListing::of(directory).map_err(|cause| HistoryError::Archive {
        directory: directory.to_owned(),
        cause,
    })
}

/// How the archive differs from the index, by path.
struct Changes {
    /// New and changed files, by path. That is by date, so rows land in nearly the order in which
    /// they are read back.
    changed: Vec<(String, Stamp)>,
    gone: Vec<String>,
}

impl Changes {
    /// Compares file by file only in the folders whose checksums differ.
    fn between(index: &Index, listing: &ArchiveListing) -> rusqlite::Result<Self> {
        let (mut changed, mut gone) = (Vec::new(), Vec::new());
        let mut compare = |prefix: &str, files: &[(String, Stamp)]| -> rusqlite::Result<()> {
            let mut known: HashMap<String, Stamp> = index.stamps(prefix)?;
            let differing =
                (files.iter()).filter(|(name, stamp)| known.remove(name) != Some(*stamp));
            changed.extend(differing.map(|(name, stamp)| (format!("{prefix}{name}"), *stamp)));
            gone.extend(known.keys().map(|name| format!("{prefix}{name}")));
            Ok(())
        };
        let mut checksums = index.checksums()?;
        for folder in &listing.folders {
            if checksums.remove(&folder.prefix).unwrap_or(0) != folder.checksum() {
                compare(&folder.prefix, &folder.files)?;
            }
        }
        for prefix in checksums.keys() {
            compare(prefix, &[])?;
        }
        changed.sort_unstable();
        Ok(Changes { changed, gone })
    }
}
