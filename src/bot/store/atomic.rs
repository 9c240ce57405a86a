//! Atomic write by rename: a crash or a full disk leaves the old file or the new one, never a part.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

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

fn directory_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new("."))
}

fn replace(path: &Path, fill: impl FnOnce(&mut fs::File) -> io::Result<()>) -> io::Result<()> {
    let directory = directory_of(path);
    let attempt = || {
        fs::create_dir_all(directory)?;
        // Opened as an ordinary file, so that the umask decides who may read it.
        let mut temporary =
            tempfile::Builder::new().make_in(directory, |p| fs::File::create_new(p))?;
        fill(temporary.as_file_mut())?;
        temporary.persist(path)?;
        Ok(())
    };
    attempt().map_err(|error| naming(path, error))
}

#[cfg(test)]
mod tests {
    use super::*;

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
