//! File handling that the jobs share.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use dropmate::engine::nnue::Net;

/// Replaces a file so that a kill leaves the old one or the new one, making its folder if needed.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let folder = path.parent().unwrap_or(Path::new(""));
        fs::create_dir_all(folder)?;
        // `File::create_new` gives the temporary file the usual permissions.
        let mut draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        draft.write_all(bytes)?;
        draft.as_file().sync_all()?;
        draft.persist(path).map(drop).map_err(io::Error::from)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Opens a file that only this run may append to, starting it with `heading` if it is new.
pub fn open_to_append(path: &Path, heading: &[u8]) -> Result<File> {
    let open = || {
        fs::create_dir_all(path.parent().unwrap_or(Path::new("")))?;
        File::options().append(true).create(true).open(path)
    };
    let cannot_write = || format!("cannot write {}", path.display());
    let mut file = open().with_context(cannot_write)?;
    file.try_lock()
        .with_context(|| format!("another run is writing {}", path.display()))?;
    // A run that was killed at once leaves part of the heading.
    let length = usize::try_from(file.metadata()?.len())?;
    if length < heading.len() && heading.starts_with(&fs::read(path)?) {
        file.write_all(&heading[length..])
            .with_context(cannot_write)?;
    }
    Ok(file)
}

/// Starts a journal of text lines, or reads the entries under its `heading`. A last line that was
/// cut short is dropped. A file with another heading is left alone, and `refusal` says why.
pub fn open_journal<T>(
    path: &Path,
    heading: &str,
    refusal: &str,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<(File, Vec<T>)> {
    let file = open_to_append(path, format!("{heading}\n").as_bytes())?;
    let text =
        fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    let whole = &text[..text.rfind('\n').map_or(0, |end| end + 1)];
    let mut lines = whole.lines();
    ensure!(
        lines.next() == Some(heading),
        "{} {refusal}",
        path.display()
    );
    let entries = lines
        .map(|line| parse(line).with_context(|| format!("{}: bad line {line:?}", path.display())))
        .collect::<Result<_>>()?;
    file.set_len(whole.len() as u64)?;
    Ok((file, entries))
}

/// The checksum of what a file holds, by which a resumed job knows that its input is the same.
pub fn fingerprint(path: &Path) -> Result<String> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(format!("{:08x}", crc32fast::hash(&bytes)))
}

pub fn read_net(path: &Path) -> Result<Net> {
    Net::read(path).with_context(|| path.display().to_string())
}
