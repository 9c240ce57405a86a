//! The position and attack maps from which one perspective's threat features are computed.
//!
//! A net could infer threats from the piece features, but only from far more training data. The
//! search needs the attack maps anyway, so each feature costs little more than adding its row.

use super::pieces::Perspective;
use crate::{
    engine::attack_maps::{AttackMaps, SideAttacks},
    rules::{
        Color, Position, Role, Square, attacks,
        bitboard::{Bitboard, has_several, squares},
    },
};

pub(in crate::engine::nnue) struct ThreatFeatures<'a> {
    pub(super) position: &'a Position,
    pub(super) perspective: Perspective,
    pub(super) own: &'a SideAttacks,
    pub(super) enemy: &'a SideAttacks,
    pub(super) king: Square,
    /// Our pieces and pawns, without the king.
    pub(super) non_king: Bitboard,
    /// What the queens attack, as `[along diagonals, along ranks and files]`.
    pub(super) own_queen_lines: [Bitboard; 2],
    pub(super) enemy_queen_lines: [Bitboard; 2],
}

impl<'a> ThreatFeatures<'a> {
    #[inline(always)]
    pub(in crate::engine::nnue) fn new(
        shared: &SharedAttacks<'a>,
        perspective: Perspective,
    ) -> ThreatFeatures<'a> {
        let SharedAttacks {
            position,
            maps,
            queen_lines,
        } = shared;
        let (own, enemy) = maps.own_and_enemy(position, perspective.color);
        let king = position.king(perspective.color);
        ThreatFeatures {
            position,
            perspective,
            own,
            enemy,
            king,
            non_king: position.side(perspective.color) ^ king.bit(),
            own_queen_lines: queen_lines[perspective.color as usize],
            enemy_queen_lines: queen_lines[!perspective.color as usize],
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

    /// Classifies the attackers of a square as two digits. The first counts the enemy's, up to 2.
    /// The second is for ours, without the king: none (0), one piece (1), one pawn (2) or several
    /// (3).
    #[inline(always)]
    pub(super) fn attacker_classes(&self, pieces: Bitboard) -> [usize; 2] {
        let (theirs, ours) = (pieces & self.enemy_pieces(), pieces & self.non_king);
        let one = any(ours) + any(ours & self.position.all(Role::Pawn));
        [
            any(theirs) + usize::from(has_several(theirs)),
            one.max(3 * usize::from(has_several(ours))),
        ]
    }
}

/// The attack sets that both perspectives need, computed once.
pub(in crate::engine::nnue) struct SharedAttacks<'a> {
    position: &'a Position,
    maps: &'a AttackMaps,
    /// The squares that each colour's queens attack, as `[along diagonals, along ranks and files]`.
    queen_lines: [[Bitboard; 2]; 2],
}

impl<'a> SharedAttacks<'a> {
    #[inline(always)]
    pub(in crate::engine::nnue) fn new(position: &'a Position, maps: &'a AttackMaps) -> Self {
        let mut queen_lines = [[0; 2]; 2];
        for queen in squares(position.all(Role::Queen)) {
            let own = &mut queen_lines[has(position.side(Color::Black), queen)];
            own[0] |= attacks::bishop(queen, position.occupied());
            own[1] |= attacks::rook(queen, position.occupied());
        }
        SharedAttacks {
            position,
            maps,
            queen_lines,
        }
    }
}

/// 1 if `set` is not empty, and otherwise 0.
#[inline(always)]
pub(in crate::engine::nnue) fn any(set: Bitboard) -> usize {
    usize::from(set != 0)
}

/// How many squares a set has, up to `most`.
#[inline(always)]
pub(in crate::engine::nnue) fn count(set: Bitboard, most: u32) -> usize {
    set.count_ones().min(most) as usize
}

/// 1 if `set` contains `square`, and otherwise 0.
#[inline(always)]
pub(super) fn has(set: Bitboard, square: Square) -> usize {
    (set >> square.index() & 1) as usize
}
