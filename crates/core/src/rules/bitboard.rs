//! Bitboards: sets of squares, one bit each, with a1 as the lowest.

use std::ops::{BitAnd, BitOr, Shl, Shr};

use super::{Color, Square};

pub(crate) type Bitboard = u64;

/// A bitboard, or several that are worked on in parallel.
pub(crate) trait Bitboards:
    Copy
    + BitAnd<Bitboard, Output = Self>
    + BitOr<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
}

impl Bitboards for Bitboard {}

pub(crate) const FILE_A: Bitboard = 0x0101_0101_0101_0101;
pub(crate) const FILE_H: Bitboard = FILE_A << 7;
pub(crate) const BACK_RANKS: Bitboard = 0xff00_0000_0000_00ff;

/// The rank that `color` numbers `rank`, from 0 for its own back rank.
#[inline(always)]
pub(crate) fn relative_rank(color: Color, rank: u32) -> Bitboard {
    0xff << (8 * (rank ^ (7 * color as u32)))
}

/// Every square moved one rank towards the enemy of `color`.
#[inline(always)]
pub(crate) fn forward(color: Color, set: Bitboard) -> Bitboard {
    let down = 8 * color as u32;
    set << (8 - down) >> down
}

/// The squares one file to either side of a set.
#[inline(always)]
pub(crate) fn sideways<B: Bitboards>(set: B) -> B {
    (set & !FILE_A) >> 1 | (set & !FILE_H) << 1
}

/// A set with all its neighbours.
#[inline(always)]
pub(crate) fn widened<B: Bitboards>(set: B) -> B {
    let row = set | sideways(set);
    row | row << 8 | row >> 8
}

/// The lowest square of a set that is not empty.
#[inline(always)]
pub(crate) fn first(set: Bitboard) -> Square {
    debug_assert!(set != 0);
    Square::from_index(set.trailing_zeros())
}

#[inline(always)]
pub(crate) fn has_several(set: Bitboard) -> bool {
    set & set.wrapping_sub(1) != 0
}

#[inline(always)]
pub(crate) fn squares(set: Bitboard) -> Squares {
    Squares(set)
}

/// The squares of a set, lowest first.
pub(crate) struct Squares(Bitboard);

impl Iterator for Squares {
    type Item = Square;

    #[inline(always)]
    fn next(&mut self) -> Option<Square> {
        if self.0 == 0 {
            return None;
        }
        let square = first(self.0);
        self.0 &= self.0 - 1;
        Some(square)
    }
}
