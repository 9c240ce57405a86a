//! The archive's files: which there are, and the games in each.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Seek, SeekFrom};
use std::panic::resume_unwind;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{fmt, iter, thread};

use walkdir::{DirEntry, WalkDir};

use super::IndexedGame;
use crate::bot::scoresheet::Scoresheet;
use crate::lichess::{GameId, printable};
use crate::pgn::{RawGame, Reader, offset_of_game};
use crate::store::pgn;

/// How deep folders may nest. The bot itself needs one level.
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
            iter::from_fn(|| waiting.lock().ok()?.next())
                .for_each(|entry| part.walk(root, &entry.path()));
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

    /// Adds `top`, which is an entry of `root`, and all that lies under it.
    fn walk(&mut self, root: &Path, top: &Path) {
        let mut entries = WalkDir::new(top).follow_links(true).into_iter();
        while let Some(entry) = entries.next() {
            let path = match &entry {
                Ok(entry) => entry.path(),
                Err(error) => error.path().unwrap_or(top),
            };
            // Hidden: a write in progress, or what an editor or a file manager leaves behind.
            let is_hidden =
                (path.file_name()).is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
            let is_folder = (entry.as_ref()).is_ok_and(|entry| entry.file_type().is_dir());
            if !is_hidden {
                let path = path.strip_prefix(root).unwrap_or(path).to_string_lossy();
                let path = path.replace(MAIN_SEPARATOR, "/");
                match (entry.map_err(cause_of)).and_then(|entry| self.add(entry, &path)) {
                    Ok(()) => continue,
                    Err(error) => {
                        let cause = cannot_be_read(&error);
                        self.unreadable.push(SkippedInput { path, cause });
                    }
                }
            }
            if is_folder {
                entries.skip_current_dir();
            }
        }
    }

    fn add(&mut self, entry: DirEntry, path: &str) -> io::Result<()> {
        let extension = entry.path().extension().unwrap_or_default();
        if entry.file_type().is_dir() {
            ensure_utf8(&entry)?;
            if entry.depth() >= MAX_DEPTH {
                let cause = format!("folders nest deeper than the limit of {MAX_DEPTH}");
                return Err(io::Error::other(cause));
            }
            self.folders.push(entry.into_path());
        } else if entry.file_type().is_file() && extension.eq_ignore_ascii_case("pgn") {
            ensure_utf8(&entry)?;
            let metadata = entry.metadata().map_err(cause_of)?;
            let age = metadata.modified()?.duration_since(UNIX_EPOCH);
            let stamp = Stamp {
                size: metadata.len() as i64,
                modified: age.unwrap_or_default().as_nanos() as i64,
            };
            self.files.push((path.to_owned(), stamp));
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

/// The error without its absolute path, which the page must not show.
fn cause_of(error: walkdir::Error) -> io::Error {
    (error.into_io_error()).unwrap_or_else(|| io::Error::other("it links to a folder above it"))
}

/// The index keeps paths as text.
fn ensure_utf8(entry: &DirEntry) -> io::Result<()> {
    match entry.file_name().to_str() {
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

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_listing_follows_links_skips_what_is_hidden_and_names_what_it_leaves_out() {
        let (root, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let at = |path: &str| root.path().join(path);
        for file in [
            "top.PGN",
            "a/notes.txt",
            "a/.old/x.pgn",
            "a/b/c/d/x.pgn",
            "a/b/c/d/e/x.pgn",
        ] {
            fs::create_dir_all(at(file).parent().unwrap()).unwrap();
            fs::write(at(file), "").unwrap();
        }
        fs::write(elsewhere.path().join("x.pgn"), "").unwrap();
        symlink(&elsewhere, at("linked")).unwrap();
        symlink(at("a"), at("a/loop")).unwrap();
        symlink("gone", at("a/gone.pgn")).unwrap();
        symlink("gone", at("a/.#lock.pgn")).unwrap();

        let listing = ArchiveListing::of(root.path()).unwrap();
        let mut files = Vec::from_iter(listing.files.iter().map(|(path, _)| path));
        let mut left_out = Vec::from_iter(listing.unreadable.iter().map(|problem| &problem.path));
        files.sort();
        left_out.sort();
        assert_eq!(files, ["a/b/c/d/x.pgn", "linked/x.pgn", "top.PGN"]);
        assert_eq!(left_out, ["a/b/c/d/e", "a/gone.pgn", "a/loop"]);
    }
}
