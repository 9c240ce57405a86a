//! Which PGN files an archive has, and whether they have changed.
//!
//! Asking for every file's stamp is the slowest part of a query. So threads share the folders, and
//! each file is looked up from its open folder, which `walkdir` cannot do.

use std::fmt;
use std::fs::{self, DirEntry};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use same_file::is_same_file;

use super::parallel;
use crate::lichess::printable;

/// How deep folders may nest. The bot itself needs one level.
const MAX_DEPTH: usize = 4;
/// The coarsest timestamps in use, which are FAT's.
const TIMESTAMP_RESOLUTION: Duration = Duration::from_secs(2);
const MAX_MESSAGE_CHARS: usize = 500;
/// The width of a stamp. The sum of eight million fits in SQLite's integer.
const STAMP_BITS: u32 = 40;

/// A hash of a file's name, size and modification time, which show whether it has changed, as in
/// make and rsync. It is positive. Should another compiler hash differently, the files are only
/// read again.
pub(super) type Stamp = i64;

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

impl SkippedInput {
    pub(super) fn unreadable(path: String, error: &io::Error) -> Self {
        let cause = format!("cannot be read: {error}");
        SkippedInput { path, cause }
    }
}

#[derive(Debug, Default)]
pub(super) struct ArchiveListing {
    pub folders: Vec<Folder>,
    pub unreadable: Vec<SkippedInput>,
}

#[derive(Debug)]
pub(super) struct Folder {
    /// The path from the archive's folder with its final `/`, or empty for that folder itself.
    pub prefix: String,
    /// The PGN files by name.
    pub files: Vec<(String, Stamp)>,
    pub version: FolderVersion,
}

/// A folder's modification time just before it was listed.
#[derive(Debug)]
pub(super) struct FolderVersion {
    path: PathBuf,
    modified: Option<SystemTime>,
    /// Whether that time was so near the present that another change could leave it as it is.
    is_racy: bool,
}

impl FolderVersion {
    fn of(path: PathBuf) -> Self {
        let modified = modified(&path);
        let distance = |time: SystemTime| time.elapsed().unwrap_or_else(|ahead| ahead.duration());
        FolderVersion {
            is_racy: modified.is_some_and(|time| distance(time) <= TIMESTAMP_RESOLUTION),
            path,
            modified,
        }
    }

    /// Whether no file can have been added to the folder, or taken from it, since.
    pub fn is_current(&self) -> bool {
        !self.is_racy && modified(&self.path) == self.modified
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|folder| folder.modified()).ok()
}

impl ArchiveListing {
    /// The PGN files under `root`. Before the first game there is no such folder.
    pub fn of(root: &Path) -> io::Result<Self> {
        let (mut listing, mut level) = (ArchiveListing::default(), vec![String::new()]);
        while !level.is_empty() {
            let list = |prefix: &String| FolderEntries::of(root, prefix);
            let (listed, ()) = parallel::map(&level, parallel::cores(), list, || {});
            for (mut prefix, entries) in std::mem::take(&mut level).into_iter().zip(listed) {
                match entries {
                    Ok(entries) => {
                        level.extend(entries.subfolders);
                        listing.unreadable.extend(entries.unreadable);
                        listing.folders.push(entries.folder);
                    }
                    Err(error) if prefix.pop().is_none() => return Err(error),
                    Err(error) => {
                        (listing.unreadable).push(SkippedInput::unreadable(prefix, &error))
                    }
                }
            }
        }
        Ok(listing)
    }

    /// Each file's path from the archive's folder.
    pub fn paths(&self) -> impl Iterator<Item = String> {
        self.folders.iter().flat_map(|folder| {
            (folder.files.iter()).map(|(name, _)| format!("{}{name}", folder.prefix))
        })
    }
}

impl Folder {
    /// The sum of the files' stamps, which changes when any of them does.
    pub fn checksum(&self) -> i64 {
        self.files.iter().map(|(_, stamp)| stamp).sum()
    }
}

/// What is directly in one folder.
struct FolderEntries {
    folder: Folder,
    /// Their prefixes.
    subfolders: Vec<String>,
    unreadable: Vec<SkippedInput>,
}

impl FolderEntries {
    fn of(root: &Path, prefix: &str) -> io::Result<Self> {
        let mut entries = FolderEntries {
            folder: Folder {
                prefix: prefix.to_owned(),
                files: Vec::new(),
                version: FolderVersion::of(root.join(prefix)),
            },
            subfolders: Vec::new(),
            unreadable: Vec::new(),
        };
        let found = match fs::read_dir(&entries.folder.version.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(entries),
            found => found?,
        };
        for entry in found {
            let entry = entry?;
            if let Err(error) = entries.add(&entry) {
                let path = format!("{prefix}{}", entry.file_name().display());
                (entries.unreadable).push(SkippedInput::unreadable(path, &error));
            }
        }
        Ok(entries)
    }

    fn add(&mut self, entry: &DirEntry) -> io::Result<()> {
        let name = entry.file_name();
        let bytes = name.as_encoded_bytes();
        // Hidden: a write in progress, or what an editor or a file manager leaves behind.
        if bytes.starts_with(b".") {
            return Ok(());
        }
        let is_pgn = (bytes.last_chunk::<4>()).is_some_and(|end| end.eq_ignore_ascii_case(b".pgn"));
        let metadata = match entry.file_type()? {
            kind if kind.is_symlink() => fs::metadata(entry.path())?,
            kind if kind.is_dir() || is_pgn => entry.metadata()?,
            _ => return Ok(()),
        };
        // The index keeps paths as text.
        let name = (name.into_string())
            .map_err(|_| io::Error::other("its name is not UTF-8, so rename it"));
        if metadata.is_dir() {
            self.add_subfolder(&name?, &entry.path())?;
        } else if metadata.is_file() && is_pgn {
            let (name, mut hasher) = (name?, DefaultHasher::new());
            (&name, metadata.len(), metadata.modified()?).hash(&mut hasher);
            let stamp = (hasher.finish() >> (u64::BITS - STAMP_BITS)) as Stamp + 1;
            self.folder.files.push((name, stamp));
        }
        Ok(())
    }

    fn add_subfolder(&mut self, name: &str, path: &Path) -> io::Result<()> {
        let prefix = &self.folder.prefix;
        let depth = prefix.matches('/').count() + 1;
        if depth > MAX_DEPTH {
            let cause = format!("folders nest deeper than the limit of {MAX_DEPTH}");
            return Err(io::Error::other(cause));
        }
        let mut above = path.ancestors().skip(1).take(depth);
        if above.any(|folder| is_same_file(folder, path).unwrap_or(false)) {
            return Err(io::Error::other("it links to a folder above it"));
        }
        self.subfolders.push(format!("{prefix}{name}/"));
        Ok(())
    }
}

/// The PGN files under any folder, by their paths from it and in order, and then what cannot be read.
pub fn pgn_files(folder: &Path) -> io::Result<Vec<Result<String, SkippedInput>>> {
    let listing = ArchiveListing::of(folder)?;
    let mut files = Vec::from_iter(listing.paths().map(Ok));
    files.extend(listing.unreadable.into_iter().map(Err));
    files.sort_unstable();
    Ok(files)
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
        let mut files = Vec::from_iter(listing.paths());
        let mut left_out = Vec::from_iter(listing.unreadable.iter().map(|problem| &problem.path));
        files.sort();
        left_out.sort();
        assert_eq!(files, ["a/b/c/d/x.pgn", "linked/x.pgn", "top.PGN"]);
        assert_eq!(left_out, ["a/b/c/d/e", "a/gone.pgn", "a/loop"]);
    }
}
