//! A streaming reader for PGN as programs and people write it. [`crate::rules::Pgn`] is the writer.
//!
//! `lines` decodes the bytes, `lexer` splits the lines into tokens, and `reader` gathers those into
//! one [`RawGame`] at a time. Only [`RawGame::replay`] plays moves, so reading tags alone is cheap.

mod annotation;
mod error;
mod game;
mod lexer;
mod lines;
mod locate;
mod notation;
mod reader;
#[cfg(test)]
mod tests;
mod tree;

pub use annotation::glyph;
pub use error::{Cause, ReadError};
pub use game::{RawGame, RawMove, Tags, command, without_command};
pub use locate::offset_of_game;
pub use reader::Reader;
pub use tree::{MoveTree, TreeMove};

/// The most text that a game, and so any one line, may hold.
pub const MAX_GAME_BYTES: usize = 1 << 20;
/// The most plies in a main line. Lichess stops a game at about 600.
pub const MAX_PLIES: usize = 2000;
pub const MAX_TAGS: usize = 200;
/// How deep variations may nest.
pub const MAX_NESTING: usize = 100;
