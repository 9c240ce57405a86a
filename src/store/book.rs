//! The learnt book's file, which the bot and `dropmate book` may both be adding to.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use super::atomic;
use crate::engine::book::{Book, BookError};
use crate::settings::Settings;

/// About 1.5 MB, or 500 studied games.
pub const MAX_LEARNT_POSITIONS: usize = 40_000;

const LOCK_RETRY_INTERVAL: Duration = Duration::from_millis(20);

pub struct SavedBook {
    pub book: Book,
    /// The file's modification time, read under the lock, so that any other time means that another
    /// process has written.
    pub modified: Option<SystemTime>,
}

#[derive(Clone, Debug)]
pub struct BookFile {
    path: PathBuf,
}

impl BookFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path }
    }

    /// `None` if the settings keep no state.
    pub fn of(settings: &Settings) -> Option<Self> {
        (settings.state_directory.as_ref()).map(|state| Self::new(state.join("learnt.book")))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn modified(&self) -> Option<SystemTime> {
        fs::metadata(&self.path)
            .and_then(|file| file.modified())
            .ok()
    }

    /// The built-in book, with the file over it if there is one.
    pub fn read(&self) -> Result<Book, BookError> {
        match Book::read_over_built_in(&self.path) {
            Err(BookError::Io(error)) if error.kind() == ErrorKind::NotFound => {
                Ok(Book::clone(&Book::built_in()))
            }
            outcome => outcome,
        }
    }

    /// Reads, changes and writes the book under a lock. While another process holds the lock,
    /// `keep_waiting` is called with the time waited so far; giving up is a `WouldBlock` error.
    pub fn update(
        &self,
        keep_waiting: impl FnMut(Duration) -> bool,
        change: impl FnOnce(&mut Book),
    ) -> Result<SavedBook, BookError> {
        let _lock = self.lock(keep_waiting).map_err(BookError::Write)?;
        let mut book = self.read()?;
        change(&mut book);
        book.forget_beyond(MAX_LEARNT_POSITIONS);
        atomic::write(&self.path, &book.to_bytes()).map_err(BookError::Write)?;
        let modified = self.modified();
        Ok(SavedBook { book, modified })
    }

    /// Renames a file that cannot be used, so that it is not overwritten. Returns its new name.
    pub fn set_aside(&self) -> io::Result<PathBuf> {
        let aside = atomic::unused_name(&self.path, ".unread");
        fs::rename(&self.path, &aside).map(|()| aside)
    }

    /// The lock is on a file of its own, since each write replaces the book's.
    pub fn lock_path(&self) -> PathBuf {
        self.beside(".lock")
    }

    /// Where `dropmate book --grow` leaves its work if it cannot take the lock for its last save.
    pub fn unsaved(&self) -> BookFile {
        BookFile::new(self.beside(".unsaved"))
    }

    /// Deletes the book and its lock.
    pub fn remove(&self) -> io::Result<()> {
        atomic::remove(&self.path).and_then(|()| atomic::remove(&self.lock_path()))
    }

    fn lock(&self, mut keep_waiting: impl FnMut(Duration) -> bool) -> io::Result<File> {
        let (path, started) = (self.lock_path(), Instant::now());
        fs::create_dir_all(path.parent().unwrap_or(Path::new(".")))?;
        // Reading is enough to lock a file that was made under `sudo`.
        let file = File::open(&path).or_else(|_| File::create(&path))?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::Error(error)) => return Err(atomic::naming(&path, error)),
                Err(TryLockError::WouldBlock) if keep_waiting(started.elapsed()) => {
                    std::thread::sleep(LOCK_RETRY_INTERVAL);
                }
                Err(TryLockError::WouldBlock) => {
                    let cause = format!("another process holds {}", path.display());
                    return Err(io::Error::new(ErrorKind::WouldBlock, cause));
                }
            }
        }
    }

    fn beside(&self, suffix: &str) -> PathBuf {
        let mut name = self.path.clone().into_os_string();
        name.push(suffix);
        name.into()
    }
}
