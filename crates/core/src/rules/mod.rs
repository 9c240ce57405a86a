//! The rules of crazyhouse: positions, legal moves, game results and notation.
//!
//! ```
//! # use dropmate_core as dropmate;
//! use dropmate::rules::{Game, Position, RuleSet};
//!
//! let game = Game::from_uci(Position::start(RuleSet::Lichess), "e2e4 d7d5 e4d5 d8d5")?;
//! let drop = game.position().parse_san("P@e4")?;
//! assert_eq!(drop.to_string(), "P@e4");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub(crate) mod attacks;
pub(crate) mod bitboard;
mod diagram;
mod excerpt;
mod fen;
mod game;
mod legality;
mod make;
pub(crate) mod movegen;
mod moves;
mod perft;
mod pgn;
mod piece;
#[doc(hidden)]
pub mod polyglot;
mod position;
mod rule_set;
mod san;
mod square;
mod uci;
mod zobrist;

#[doc(hidden)]
pub use excerpt::excerpt;
pub use fen::FenError;
pub use game::{Game, LICHESS_MAX_PLIES, MoveListError, Outcome};
pub use moves::{Move, MoveError};
pub use pgn::Pgn;
#[doc(hidden)]
pub use pgn::{Annotation, Variation};
pub use piece::{Color, Piece, Role};
pub use position::Position;
pub use rule_set::{RuleSet, RuleSetError};
pub use square::{Square, SquareError};
