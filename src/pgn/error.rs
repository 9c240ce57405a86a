//! Why a game could not be read.

use super::{MAX_GAME_BYTES, MAX_NESTING, MAX_PLIES, MAX_TAGS};
use crate::rules::{FenError, MoveError, RuleSetError};

/// A fault in one game. The games after it are still read, unless the input itself is at fault.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct ReadError {
    /// From 1.
    pub line: usize,
    /// As [`super::Tags::players`] gives them.
    pub players: Option<String>,
    pub cause: Cause,
}

#[derive(Debug, thiserror::Error)]
pub enum Cause {
    #[error("cannot be read: {0}")]
    Io(#[from] std::io::Error),
    #[error("this is not text; unpack a compressed file, or save the file as UTF-8")]
    NotText,
    #[error("more than the limit of {} MiB of text in one game", MAX_GAME_BYTES >> 20)]
    TooLarge,
    #[error("more than the limit of {MAX_PLIES} plies")]
    TooManyPlies,
    #[error("more than the limit of {MAX_TAGS} tags")]
    TooManyTags,
    #[error("variations nest deeper than the limit of {MAX_NESTING}")]
    TooDeep,
    #[error("{0:?} is not a tag such as [White \"Name\"]")]
    MalformedTag(String),
    #[error("this comment's {{ is never closed")]
    UnclosedComment,
    #[error("this variation's ( is never closed")]
    UnclosedVariation,
    #[error("a ) closes no variation")]
    UnopenedVariation,
    #[error("the variant is {0:?}, not crazyhouse")]
    OtherVariant(String),
    #[error("this is crazyhouse960, which is not supported")]
    Crazyhouse960,
    #[error(
        "with no Variant tag and no drop this is standard chess, not crazyhouse; \
         otherwise add [Variant \"Crazyhouse\"]"
    )]
    NoVariant,
    #[error("the moves begin at move {0}, and no FEN tag gives that position")]
    NoStartPosition(u32),
    #[error("move 1 comes again; end the moves before it with *")]
    Restart,
    #[error("in the Rules tag: {0}")]
    Rules(RuleSetError),
    #[error("in the FEN tag: {0}")]
    Fen(FenError),
    #[error("{0} comes after checkmate or stalemate")]
    AfterTheEnd(String),
    #[error("at move {number}, {cause}")]
    Move { number: u32, cause: MoveError },
}

impl Cause {
    /// Whether the rest of the input is unreadable after this error.
    pub fn is_fatal(&self) -> bool {
        matches!(self, Cause::Io(_) | Cause::NotText)
    }
}
