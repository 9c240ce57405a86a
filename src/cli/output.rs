//! Standard output that cannot be written, as on a full disk, fails the command.

use std::io;
use std::sync::OnceLock;

use super::failure::Failure;

static FIRST_ERROR: OnceLock<io::Error> = OnceLock::new();

/// A closed pipe is no failure: as with `| head`, the reader has what it wanted.
pub(super) fn note(written: io::Result<()>) {
    if let Err(error) = written
        && error.kind() != io::ErrorKind::BrokenPipe
    {
        FIRST_ERROR.get_or_init(|| error);
    }
}

pub(super) fn check() -> Result<(), Failure> {
    FIRST_ERROR.get().map_or(Ok(()), |error| {
        Err(Failure::other(format!("cannot write the output: {error}")))
    })
}
