//! What the threat features of one perspective are read from.
//!
//! A net could infer threats from the piece features, but only from far more training data. The
//! search needs the attack maps anyway, so each feature costs little more than adding its row.

use super::pieces::Perspective;
use crate::{
    engine::attack_maps::{AttackMaps, SideAttacks},
    rules::{Position, Role, Square, bitboard::Bitboard},
};

pub(in crate::engine::nnue) struct ThreatFeatures<'a> {
    pub(super) position: &'a Position,
    pub(super) perspective: Perspective,
    pub(super) own: &'a SideAttacks,
    pub(super) enemy: &'a SideAttacks,
    pub(super) king: Square,
    /// Our pieces and pawns, without the king.
    pub(super) non_king: Bitboard,
}

impl<'a> ThreatFeatures<'a> {
    #[inline(always)]
    pub(in crate::engine::nnue) fn new(
        position: &'a Position,
        maps: &'a AttackMaps,
        perspective: Perspective,
    ) -> ThreatFeatures<'a> {
        let (own, enemy) = maps.own_and_enemy(position, perspective.color);
        let king = position.king(perspective.color);
        ThreatFeatures {
            position,
            perspective,
            own,
            enemy,
            king,
            non_king: position.side(perspective.color) ^ king.bit(),
        }
    }

    #[inline(always)]
    pub(super) fn own_pieces(&self, role: Role) -> Bitboard {
        self.position.pieces(self.perspective.color, role)
    }

    #[inline(always)]
    pub(super) fn enemy_pieces(&self) -> Bitboard {
        self.position.side(!self.perspective.color)
    }

    #[inline(always)]
    pub(super) fn enemy_holds(&self, role: Role) -> bool {
        self.position.pocket(!self.perspective.color, role) > 0
    }

    #[inline(always)]
    pub(super) fn role_at(&self, square: Square) -> usize {
        self.position.role_at(square).unwrap_or(Role::Pawn) as usize
    }
}

/// The digit 1 if a set has a square, and 0 if not.
#[inline(always)]
pub(super) fn any(set: Bitboard) -> usize {
    usize::from(set != 0)
}

/// The digit 1 if a set has this square, and 0 if not.
#[inline(always)]
pub(super) fn has(set: Bitboard, square: Square) -> usize {
    (set >> square.index() & 1) as usize
}
