//! File handling that the jobs share.

use std::{fs, io::Write, path::Path};

use anyhow::{Context, Result};
use dropmate::engine::net::Net;

/// Replaces a file so that a kill leaves the old one or the new one, making its folder if needed.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        fs::create_dir_all(path.parent().unwrap_or(Path::new("")))?;
        let mut draft = path.as_os_str().to_owned();
        draft.push(".part");
        let mut file = fs::File::create(&draft)?;
        file.write_all(bytes)?;
        file.sync_all()?;
        fs::rename(&draft, path)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

pub fn read_net(path: &Path) -> Result<Net> {
    Net::read(path).with_context(|| path.display().to_string())
}
