//! Atomic write by rename: a crash or a full disk leaves the old file or the new one, never a part.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

const TEMPORARY_PREFIX: &str = ".dropmate-tmp-";

/// Creates a file with mode 600 on Unix. It never overwrites one.
pub fn create_private(path: &Path, contents: &[u8]) -> io::Result<()> {
    let mut temporary = temporary_in(directory_of(path), private_file())?;
    temporary.write_all(contents)?;
    temporary.persist_noclobber(path)?;
    Ok(())
}

fn private_file() -> fs::OpenOptions {
    #[allow(unused_mut)]
    let mut options = fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// The umask decides who may read the file.
pub(super) fn write(path: &Path, contents: &[u8]) -> io::Result<()> {
    write_synced(path, fs::File::options(), contents)
}

/// Like `write`, for a file that only its owner may read.
pub(super) fn write_private(path: &Path, contents: &[u8]) -> io::Result<()> {
    write_synced(path, private_file(), contents)
}

fn write_synced(path: &Path, options: fs::OpenOptions, contents: &[u8]) -> io::Result<()> {
    replace(path, options, |file| {
        file.write_all(contents).and_then(|()| file.sync_all())
    })?;
    // Directory fsync, which makes the rename durable. Not every system supports it.
    fs::File::open(directory_of(path))
        .and_then(|d| d.sync_all())
        .ok();
    Ok(())
}

/// Like `write` without fsync, for a file that is rewritten at every move. The file survives the
/// death of the process, but a power cut may leave it empty.
pub(super) fn write_unsynced(path: &Path, contents: &[u8]) -> io::Result<()> {
    replace(path, fs::File::options(), |file| file.write_all(contents))
}

/// Succeeds also if there was no such file.
pub(super) fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}

/// The error with the path in front.
pub(super) fn naming(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

/// `path` with `suffix`, and with a number too if that name is taken.
pub(super) fn unused_name(path: &Path, suffix: &str) -> PathBuf {
    let with = |ending: String| {
        let mut name = path.as_os_str().to_owned();
        name.push(ending);
        PathBuf::from(name)
    };
    let numbered = (2u64..).map(|number| format!("{suffix}.{number}"));
    let mut names = std::iter::once(suffix.to_owned()).chain(numbered).map(with);
    names.find(|name| !name.exists()).expect("endless names")
}

/// Makes a directory, and any that are missing above it.
pub(super) fn create_directory(path: &Path) -> io::Result<()> {
    let is_missing = |folder: &&Path| folder.parent().is_some() && !folder.exists();
    let missing = Vec::from_iter(path.ancestors().take_while(is_missing));
    fs::create_dir_all(path)?;
    missing.into_iter().rev().for_each(give_to_parents_owner);
    Ok(())
}

/// Gives `path` the owner of its directory. Under `sudo` a new file or directory would be root's,
/// and shut the bot out. Only root can change an owner.
pub(super) fn give_to_parents_owner(path: &Path) {
    #[cfg(unix)]
    if rustix::process::geteuid().is_root()
        && let Ok(parent) = fs::metadata(directory_of(path))
    {
        use std::os::unix::fs::{MetadataExt, lchown};
        lchown(path, Some(parent.uid()), Some(parent.gid())).ok();
    }
    #[cfg(not(unix))]
    let _ = path;
}

fn directory_of(path: &Path) -> &Path {
    let parent = path.parent().filter(|parent| *parent != Path::new(""));
    parent.unwrap_or(Path::new("."))
}

/// Creates a temporary file that stays locked while this process lives. Unlocked temporary files
/// were left by killed processes, and are removed here.
fn temporary_in(directory: &Path, mut options: fs::OpenOptions) -> io::Result<NamedTempFile> {
    remove_abandoned(directory);
    let create = |path: &Path| {
        let file = options.write(true).create_new(true).open(path)?;
        // Another writer may have removed the file as abandoned before it was locked. This error
        // makes `tempfile` try another name.
        let is_taken = matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock));
        if is_taken || !path.exists() {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        Ok(file)
    };
    (tempfile::Builder::new().prefix(TEMPORARY_PREFIX)).make_in(directory, create)
}

fn remove_abandoned(directory: &Path) {
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        if (entry.file_name().as_encoded_bytes()).starts_with(TEMPORARY_PREFIX.as_bytes())
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && let Ok(file) = fs::File::open(entry.path())
            && file.try_lock().is_ok()
        {
            fs::remove_file(entry.path()).ok();
        }
    }
}

fn replace(
    path: &Path,
    options: fs::OpenOptions,
    fill: impl FnOnce(&mut fs::File) -> io::Result<()>,
) -> io::Result<()> {
    let directory = directory_of(path);
    let attempt = || {
        create_directory(directory)?;
        let mut temporary = temporary_in(directory, options)?;
        give_to_parents_owner(temporary.path());
        fill(temporary.as_file_mut())?;
        temporary.persist(path)?;
        Ok(())
    };
    attempt().map_err(|error| naming(path, error))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[cfg(unix)]
    #[test]
    fn what_is_written_belongs_to_the_owner_of_the_folder() {
        use std::os::unix::fs::{MetadataExt, chown};
        let directory = tempfile::tempdir().unwrap();
        // Only as root does this make the owner another user.
        chown(directory.path(), Some(65532), None).ok();
        write(&directory.path().join("a/b/file"), b"").unwrap();
        let owner = |name| fs::metadata(directory.path().join(name)).unwrap().uid();
        assert_eq!(["a", "a/b", "a/b/file"].map(owner), [owner(""); 3]);
    }

    #[test]
    fn a_write_removes_what_a_killed_one_left_and_spares_one_under_way() {
        let directory = tempfile::tempdir().unwrap();
        let temporary = || temporary_in(directory.path(), fs::File::options()).unwrap();
        let under_way = temporary();
        // As a kill does, this closes the file and leaves it.
        let (_, abandoned) = temporary().keep().unwrap();
        let foreign = directory.path().join(".tmpAb12Cd");
        fs::write(&foreign, "").unwrap();
        write(&directory.path().join("file"), b"").unwrap();
        let exist = [&*abandoned, under_way.path(), &foreign].map(Path::exists);
        assert_eq!(exist, [false, true, true]);
    }

    #[test]
    fn writers_in_one_directory_do_not_remove_each_others_files() {
        let directory = tempfile::tempdir().unwrap();
        std::thread::scope(|scope| {
            for name in ["a", "b", "c"] {
                let path = directory.path().join(name);
                scope.spawn(move || (0..300).for_each(|_| write_unsynced(&path, b"").unwrap()));
            }
        });
        assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 3);
    }

    #[test]
    fn a_write_that_fails_half_way_leaves_the_old_file_and_nothing_else() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("file");
        write(&path, b"old").unwrap();
        let failed = replace(&path, fs::File::options(), |file| {
            file.write_all(b"ne")?;
            Err(io::ErrorKind::StorageFull.into())
        });
        assert_eq!(failed.unwrap_err().kind(), io::ErrorKind::StorageFull);
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 1);
    }
}
