//! Why a file of the repertoire cannot be used.

use std::io;
use std::path::PathBuf;

use crate::lichess::printable;
use crate::pgn::ReadError;

/// Messages quote files that others may have written.
const MAX_MESSAGE_CHARS: usize = 400;

#[derive(Debug, thiserror::Error)]
#[error("engine.repertoire: {}: {}", path.display(), quotable(fault))]
pub struct RepertoireError {
    pub path: PathBuf,
    pub fault: FileFault,
}

#[derive(Debug, thiserror::Error)]
pub enum FileFault {
    #[error("cannot be read: {0}")]
    Io(#[from] io::Error),
    #[error("is not a file; name each file of a folder")]
    NotAFile,
    #[error("is larger than the limit of {} MiB for {kind}", limit >> 20)]
    TooLarge { kind: &'static str, limit: u64 },
    #[error("has no moves")]
    NoMoves,
    #[error("has no move that can be played: {0}")]
    NoLegalMoves(String),
    #[error(transparent)]
    Pgn(#[from] ReadError),
    #[error("line {0}: the Orientation tag must be white or black")]
    Orientation(usize),
    #[error("is damaged or not a Polyglot book, since {0}; a PGN file's name must end in .pgn")]
    NotPolyglot(&'static str),
}

pub(super) fn quotable(message: &impl ToString) -> String {
    printable(&message.to_string(), MAX_MESSAGE_CHARS)
}
