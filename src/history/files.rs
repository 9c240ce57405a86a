//! The archive's files: which there are, and the games in each.

use std::ffi::OsStr;
use std::fs::{self, DirEntry, File};
use std::io::{self, ErrorKind, Seek, SeekFrom};
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{fmt, iter, thread};

use super::IndexedGame;
use crate::bot::scoresheet::Scoresheet;
use crate::lichess::{GameId, printable};
use crate::pgn::{RawGame, Reader, offset_of_game};
use crate::store::pgn;

/// How deep folders may nest, which also ends a loop of links. The bot itself needs one level.
const MAX_DEPTH: usize = 4;
const MAX_THREADS: usize = 4;
/// The coarsest timestamps in use, which are FAT's.
const TIMESTAMP_RESOLUTION: Duration = Duration::from_secs(2);
const MAX_MESSAGE_CHARS: usize = 500;

/// A file's size and modification time, which show whether it has changed, as in make and rsync.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stamp {
    pub size: i64,
    /// Nanoseconds since the epoch.
    pub modified: i64,
}

/// A folder, a file or a game that is left out.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub struct SkippedInput {
    /// The path relative to the archive's folder.
    pub path: String,
    pub cause: String,
}

impl fmt::Display for SkippedInput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = format!("{}: {}", self.path, self.cause);
        f.write_str(&printable(&text, MAX_MESSAGE_CHARS))
    }
}

#[derive(Debug, Default)]
pub(super) struct ArchiveListing {
    /// By path from the archive's folder.
    pub files: Vec<(String, Stamp)>,
    pub folders: Vec<PathBuf>,
    pub unreadable: Vec<SkippedInput>,
}

impl ArchiveListing {
    /// The PGN files under `root`. Before the first game there is no such folder.
    ///
    /// Asking for every file's stamp is the slowest part of a query, so a few threads share the
    /// folders of the months.
    pub fn of(root: &Path) -> io::Result<Self> {
        let entries = match fs::read_dir(root) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            entries => entries?.collect::<io::Result<_>>()?,
        };
        let waiting = Mutex::new(entries.into_iter());
        let work = || {
            let mut part = ArchiveListing::default();
            iter::from_fn(|| waiting.lock().ok()?.next()).for_each(|entry| part.add(&entry, "", 0));
            part
        };
        let threads =
            thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_THREADS));
        Ok(thread::scope(|scope| {
            // If the system has no thread to give, the listing is only slower.
            let spawn = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
            let helpers = Vec::from_iter((1..threads).filter_map(spawn));
            let mut listing = work();
            listing.folders.push(root.to_owned());
            for helper in helpers {
                let part = helper.join().unwrap_or_else(|panic| resume_unwind(panic));
                listing.files.extend(part.files);
                listing.folders.extend(part.folders);
                listing.unreadable.extend(part.unreadable);
            }
            listing
        }))
    }

    fn add_folder(&mut self, folder: &Path, prefix: &str, depth: usize) -> io::Result<()> {
        self.folders.push(folder.to_owned());
        if depth > MAX_DEPTH {
            let cause = format!("folders nest deeper than the limit of {MAX_DEPTH}");
            return Err(io::Error::other(cause));
        }
        fs::read_dir(folder)?
            .try_for_each(|entry| entry.map(|entry| self.add(&entry, prefix, depth)))
    }

    fn add(&mut self, entry: &DirEntry, prefix: &str, depth: usize) {
        let name = entry.file_name();
        // Hidden: a write in progress, or what an editor or a file manager leaves behind.
        if name.as_encoded_bytes().starts_with(b".") {
            return;
        }
        let path = || [prefix, &name.to_string_lossy()].concat();
        if let Err(error) = self.try_add(entry, &name, path(), depth) {
            let (path, cause) = (path(), cannot_be_read(&error));
            self.unreadable.push(SkippedInput { path, cause });
        }
    }

    fn try_add(
        &mut self,
        entry: &DirEntry,
        name: &OsStr,
        path: String,
        depth: usize,
    ) -> io::Result<()> {
        // `DirEntry::metadata` saves resolving the path, but does not follow a link.
        let metadata = match entry.metadata()? {
            link if link.is_symlink() => fs::metadata(entry.path())?,
            metadata => metadata,
        };
        if metadata.is_dir() {
            ensure_utf8(name)?;
            return self.add_folder(&entry.path(), &format!("{path}/"), depth + 1);
        }
        let extension = path.rsplit_once('.').unwrap_or_default().1;
        if metadata.is_file() && extension.eq_ignore_ascii_case("pgn") {
            ensure_utf8(name)?;
            let age = metadata.modified()?.duration_since(UNIX_EPOCH);
            let stamp = Stamp {
                size: metadata.len() as i64,
                modified: age.unwrap_or_default().as_nanos() as i64,
            };
            self.files.push((path, stamp));
        }
        Ok(())
    }
}

/// The PGN files under any folder, by their paths from it and in order, and then what cannot be read.
pub fn pgn_files(folder: &Path) -> io::Result<Vec<Result<String, SkippedInput>>> {
    let listing = ArchiveListing::of(folder)?;
    let files = listing.files.into_iter().map(|(path, _)| Ok(path));
    let mut files = Vec::from_iter(files.chain(listing.unreadable.into_iter().map(Err)));
    files.sort_unstable();
    Ok(files)
}

/// The index keeps paths as text.
fn ensure_utf8(name: &OsStr) -> io::Result<()> {
    match name.to_str() {
        Some(_) => Ok(()),
        None => Err(io::Error::other("its name is not UTF-8, so rename it")),
    }
}

/// Whether no file can have been added to `folder`, or taken from it, since `moment`.
pub(super) fn is_untouched_since(folder: &Path, moment: SystemTime) -> bool {
    let modified = fs::metadata(folder).and_then(|folder| folder.modified());
    modified.is_ok_and(|modified| modified + TIMESTAMP_RESOLUTION < moment)
}

/// What one file holds.
#[derive(Debug, Default)]
pub(super) struct Contents {
    pub games: Vec<IndexedGame>,
    /// Why anything in it is left out.
    pub faults: Vec<String>,
}

impl Contents {
    pub fn of(path: &Path, is_wanted: impl Fn(&RawGame) -> bool) -> io::Result<Self> {
        let (mut contents, mut is_empty) = (Contents::default(), true);
        for raw in Reader::new(File::open(path)?) {
            is_empty = false;
            match raw {
                Ok(raw) if !is_wanted(&raw) => {}
                Ok(raw) => match pgn::from_raw(&raw) {
                    Some(sheet) => contents.games.push(IndexedGame::of(&sheet)),
                    None => contents.faults.push(why_unread(&raw)),
                },
                Err(error) => match error.cause {
                    crate::pgn::Cause::Io(error) => return Err(error),
                    _ => contents.faults.push(error.to_string()),
                },
            }
        }
        if is_empty {
            contents.faults.push("holds no game".to_owned());
        }
        contents.games.retain(IndexedGame::has_result);
        Ok(contents)
    }
}

pub(super) fn find_game(path: &Path, id: &GameId) -> Option<Scoresheet> {
    let read_from = |offset| {
        let mut file = File::open(path).ok()?;
        file.seek(SeekFrom::Start(offset)).ok()?;
        (Reader::new(file).flatten())
            .filter(|raw| raw.tags.get("GameId") == Some(id.as_str()))
            .find_map(|raw| pgn::from_raw(&raw))
    };
    let offset = offset_of_game(File::open(path).ok()?, "GameId", id.as_str());
    offset.and_then(read_from).or_else(|| read_from(0))
}

pub(super) fn cannot_be_read(error: &io::Error) -> String {
    format!("cannot be read: {error}")
}

fn why_unread(raw: &RawGame) -> String {
    let cause = match raw.replay() {
        _ if raw.result.is_none() => "the game is cut short",
        _ if raw.tags.get("DropmateFormat").is_none() => "the game was not written by dropmate",
        Err(error) => return error.to_string(),
        Ok(_) => "a tag is missing or altered, or a later dropmate wrote the game",
    };
    format!("line {}: {cause}", raw.line)
}
