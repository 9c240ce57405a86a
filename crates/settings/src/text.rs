//! Reads a small text file, and ends each of its lines with `\n`.

use crate::encoding::decode;
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// The largest settings or token file, in bytes.
pub(super) const MAX_BYTES: u64 = 1 << 20;

pub(super) fn read(path: &Path) -> Result<String, String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| format!("cannot be read: {error}"))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err("is larger than the limit of 1 MiB".into());
    }
    let text = decode(&bytes);
    // DOS's end-of-file mark, and padding.
    let text = text.trim_end_matches(['\u{1a}', '\0']);
    if text.contains('\0') {
        return Err("is not text, or is UTF-16 with no byte order mark; save it as UTF-8".into());
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}
