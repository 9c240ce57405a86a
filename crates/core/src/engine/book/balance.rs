//! The loss balance of a book move: its lost games, offset by its won games.
//!
//! Between equal engines White wins nine games in ten, so a loss with Black says a ninth as much
//! against a move. Sound moves lose often too, so a win offsets four of White's losses. With either
//! colour, a balance then rises only while the move scores under about a quarter of the usual.

use crate::rules::Color;

/// A rated loss with White, in the units of a [`Balance`].
const LOSS: i16 = 144;
const LOSS_WITH_BLACK: i16 = LOSS / 9;
const WIN: i16 = -4 * LOSS;
/// A casual game counts for this fraction of a rated one, since anybody can play any number of them.
const CASUAL_DIVISOR: i16 = 4;
/// The cap on a balance, either way. Eight losses outweigh any difference in value that results may
/// overrule, and the cap on wins keeps thrown games from shielding a move for long.
const LIMIT: i16 = 8 * LOSS;
const QUARTER: i16 = LOSS / 4;

/// Whether a game was rated, which decides what its result counts for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stakes {
    Rated,
    Casual,
}

impl Stakes {
    /// What a loss adds to the balance of each move of `us`.
    pub(super) fn loss(self, us: Color) -> i16 {
        self.scale(us.pick(LOSS, LOSS_WITH_BLACK))
    }

    pub(super) fn win(self) -> i16 {
        self.scale(WIN)
    }

    fn scale(self, rated: i16) -> i16 {
        match self {
            Stakes::Rated => rated,
            Stakes::Casual => rated / CASUAL_DIVISOR,
        }
    }
}

/// A move's losses, offset by its wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Balance(i16);

impl Balance {
    /// The inverse of [`Balance::to_quarters`].
    pub fn from_quarters(quarters: i8, remainder: u8) -> Balance {
        Balance((i16::from(quarters) * QUARTER + i16::from(remainder)).clamp(-LIMIT, LIMIT))
    }

    /// The whole quarters of a loss and the remainder, as a file stores them.
    pub fn to_quarters(self) -> (i8, u8) {
        (
            self.0.div_euclid(QUARTER) as i8,
            self.0.rem_euclid(QUARTER) as u8,
        )
    }

    /// The net number of losses, rounded up; 0 if the wins outweigh them.
    pub fn losses(self) -> u8 {
        self.0.max(0).unsigned_abs().div_ceil(LOSS.unsigned_abs()) as u8
    }

    /// Returns whether the balance changed.
    pub fn add(&mut self, units: i16) -> bool {
        let new = (self.0 + units).clamp(-LIMIT, LIMIT);
        std::mem::replace(&mut self.0, new) != new
    }
}
