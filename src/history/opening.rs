//! The first moves of a game, and the positions by which openings are grouped.

use crate::rules::{Game, Position};

/// The plies after which a position can name an opening.
pub const OPENING_PLIES: [usize; 5] = [4, 8, 12, 16, 20];

/// The Zobrist key after each of [`OPENING_PLIES`], or 0 if the game was over by then.
pub type OpeningKeys = [u64; OPENING_PLIES.len()];

/// A game from any but the start position has the default, which is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Opening {
    pub keys: OpeningKeys,
    /// In SAN, with spaces between and no numbers.
    pub moves: String,
}

impl Opening {
    pub fn of(game: &Game) -> Self {
        let positions = game.positions();
        if positions[0] != Position::start(positions[0].rules()) {
            return Opening::default();
        }
        let plies = game.moves().iter().zip(positions);
        let sans = (plies.take(OPENING_PLIES[OPENING_PLIES.len() - 1]))
            .map_while(|(&played, before)| before.san(played).ok());
        Opening {
            keys: OPENING_PLIES.map(|ply| positions.get(ply).map_or(0, Position::key)),
            moves: Vec::from_iter(sans).join(" "),
        }
    }
}
