//! Atomic write by rename: a crash or a full disk leaves the old file or the new one, never a part.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub(super) fn write(path: &Path, contents: &[u8]) -> io::Result<()> {
    replace(path, |file| {
        file.write_all(contents).and_then(|()| file.sync_all())
    })?;
    // Directory fsync, which makes the rename durable. Not every system supports it.
    fs::File::open(directory_of(path))
        .and_then(|d| d.sync_all())
        .ok();
    Ok(())
}

/// The same without fsync, for a file that is rewritten at every move. It survives the death of the
/// process, but a power cut may leave it empty.
pub(super) fn write_unsynced(path: &Path, contents: &[u8]) -> io::Result<()> {
    replace(path, |file| file.write_all(contents))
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

/// Under `sudo` a new file or directory would be root's, and shut the bot out. Only root can give it away.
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
    path.parent().unwrap_or(Path::new("."))
}

fn replace(path: &Path, fill: impl FnOnce(&mut fs::File) -> io::Result<()>) -> io::Result<()> {
    let directory = directory_of(path);
    let attempt = || {
        create_directory(directory)?;
        // Opened as an ordinary file, so that the umask decides who may read it.
        let mut temporary =
            tempfile::Builder::new().make_in(directory, |p| fs::File::create_new(p))?;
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
    fn a_write_that_fails_half_way_leaves_the_old_file_and_nothing_else() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("file");
        write(&path, b"old").unwrap();
        let failed = replace(&path, |file| {
            file.write_all(b"ne")?;
            Err(io::ErrorKind::StorageFull.into())
        });
        assert_eq!(failed.unwrap_err().kind(), io::ErrorKind::StorageFull);
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 1);
    }
}
