//! Squares of the board.

use std::{fmt, str::FromStr};

use super::{Color, excerpt};

/// A square, written `a1` to `h8`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Square(u8);

impl Square {
    /// The square on `file` and `rank`, both counted from 0.
    pub fn at(file: u8, rank: u8) -> Option<Square> {
        (file < 8 && rank < 8).then(|| Square(rank * 8 + file))
    }

    /// Every square, rank by rank from a1 to h8.
    pub fn all() -> impl DoubleEndedIterator<Item = Square> {
        (0..64).map(Square)
    }

    /// 0 for the a-file to 7 for the h-file.
    #[inline(always)]
    pub const fn file(self) -> u8 {
        self.0 & 7
    }

    /// 0 for the first rank to 7 for the eighth.
    #[inline(always)]
    pub const fn rank(self) -> u8 {
        self.0 >> 3 & 7
    }

    #[inline(always)]
    pub(crate) const fn from_index(index: u32) -> Square {
        Square(index as u8 & 63)
    }

    /// The square's index from 0 to 63. The mask lets the compiler drop bounds checks.
    #[inline(always)]
    pub(crate) const fn index(self) -> usize {
        (self.0 & 63) as usize
    }

    /// The bitboard of this square alone.
    #[inline(always)]
    pub(crate) const fn bit(self) -> u64 {
        1 << self.index()
    }

    #[inline(always)]
    pub(crate) const fn offset(self, delta: i8) -> Square {
        Square(self.0.wrapping_add_signed(delta) & 63)
    }

    /// This square as `color` sees it, with its own back rank first.
    #[inline(always)]
    pub(crate) const fn relative_to(self, color: Color) -> Square {
        Square(self.0 ^ (color as u8 * 56))
    }

    pub(crate) fn file_letter(self) -> char {
        char::from(b'a' + self.file())
    }

    pub(crate) fn rank_digit(self) -> char {
        char::from(b'1' + self.rank())
    }

    pub(crate) fn from_ascii(file: u8, rank: u8) -> Option<Square> {
        Square::at(file.wrapping_sub(b'a'), rank.wrapping_sub(b'1'))
    }
}

/// Text that names no square.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a square from a1 to h8")]
pub struct SquareError(String);

impl FromStr for Square {
    type Err = SquareError;

    fn from_str(text: &str) -> Result<Square, SquareError> {
        match *text.as_bytes() {
            [file, rank] => Square::from_ascii(file, rank),
            _ => None,
        }
        .ok_or_else(|| SquareError(excerpt(text)))
    }
}

impl fmt::Display for Square {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.file_letter(), self.rank_digit())
    }
}

impl fmt::Debug for Square {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
