//! One side's view of the dangers to it, from which the fresh inputs are read.
//!
//! A net could infer these inputs from the men, but only from far more games than we can play. The
//! search needs the attack maps anyway, so each costs little more than its row.

use super::pieces::View;
use crate::{
    engine::attack_maps::{Reach, Tactics},
    rules::{Position, Role, Square, bitboard::Bitboard},
};

pub(in crate::engine::nnue) struct Lookout<'a> {
    pub(in crate::engine::nnue) position: &'a Position,
    pub(in crate::engine::nnue) view: View,
    pub(in crate::engine::nnue) own: &'a Reach,
    pub(in crate::engine::nnue) enemy: &'a Reach,
    pub(in crate::engine::nnue) king: Square,
    /// The viewer's men but for the king.
    pub(in crate::engine::nnue) men: Bitboard,
}

impl<'a> Lookout<'a> {
    #[inline(always)]
    pub(in crate::engine::nnue) fn new(
        position: &'a Position,
        tactics: &'a Tactics,
        view: View,
    ) -> Lookout<'a> {
        let (own, enemy) = tactics.own_and_enemy(position, view.color);
        let king = position.king(view.color);
        Lookout {
            position,
            view,
            own,
            enemy,
            king,
            men: position.side(view.color) ^ king.bit(),
        }
    }

    /// Calls `visit` with the row of each fresh input that is active: fewer than 256, on any board.
    #[inline(always)]
    pub(in crate::engine::nnue) fn for_each_row(&self, mut visit: impl FnMut(usize)) {
        for row in self.signs() {
            visit(row);
        }
        self.for_each_threat(&mut visit);
        self.for_each_ring_square(&mut visit);
    }

    #[inline(always)]
    pub(in crate::engine::nnue) fn own_pieces(&self, role: Role) -> Bitboard {
        self.position.pieces(self.view.color, role)
    }

    #[inline(always)]
    pub(in crate::engine::nnue) fn enemy_men(&self) -> Bitboard {
        self.position.side(!self.view.color)
    }

    #[inline(always)]
    pub(in crate::engine::nnue) fn enemy_holds(&self, role: Role) -> bool {
        self.position.pocket(!self.view.color, role) > 0
    }

    #[inline(always)]
    pub(in crate::engine::nnue) fn role_at(&self, square: Square) -> usize {
        self.position.role_at(square).unwrap_or(Role::Pawn) as usize
    }
}

/// The digit 1 if a set has a square, and 0 if not.
#[inline(always)]
pub(in crate::engine::nnue) fn any(set: Bitboard) -> usize {
    usize::from(set != 0)
}

/// The digit 1 if a set has this square, and 0 if not.
#[inline(always)]
pub(in crate::engine::nnue) fn has(set: Bitboard, square: Square) -> usize {
    (set >> square.index() & 1) as usize
}
