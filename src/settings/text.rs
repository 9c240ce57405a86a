//! Reads a small text file in whichever encoding an editor saved it.

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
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
    Ok(decode(&bytes))
}

/// Decodes UTF-8, UTF-16 or Windows-1252, and ends every line with `\n`.
///
/// A statistical detector such as `chardetng` would change what valid files mean: it has no UTF-16,
/// and even with a Western hint it takes a greeting such as "Ééééé" for Hebrew.
fn decode(bytes: &[u8]) -> String {
    // A byte order mark overrides this. Without one, UTF-16 shows by the first character's zero byte.
    let encoding = match bytes {
        [0, _, ..] => UTF_16BE,
        [_, 0, ..] => UTF_16LE,
        _ if std::str::from_utf8(bytes).is_ok() => UTF_8,
        _ => WINDOWS_1252,
    };
    let (text, ..) = encoding.decode(bytes);
    text.trim_start_matches('\u{feff}')
        .trim_end_matches(['\u{1a}', '\0'])
        .replace("\r\n", "\n")
        .replace('\r', "\n")
}
