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
    pub(super) color: Color,
    flip: usize,
    pub(super) own: &'a SideAttacks,
    pub(super) enemy: &'a SideAttacks,
    pub(super) king: Square,
    /// Our pieces and pawns, without the king.
    pub(super) non_king: Bitboard,
    pub(super) by_enemy_queens: Bitboard,
}

impl<'a> ThreatFeatures<'a> {
    /// `side` is 0 for the side to move, and 1 for the other.
    #[inline(always)]
    pub(in crate::engine::nnue) fn new(
        shared: &SharedAttacks<'a>,
        side: usize,
    ) -> ThreatFeatures<'a> {
        let SharedAttacks { position, maps, .. } = *shared;
        let (color, own, enemy) = if side == 0 {
            (position.turn(), &maps.ours, &maps.theirs)
        } else {
            (!position.turn(), &maps.theirs, &maps.ours)
        };
        let king = position.king(color);
        let [diagonal, orthogonal] = shared.queen_lines[!color as usize];
        ThreatFeatures {
            position,
            color,
            flip: Perspective::new(position, color).flip(),
            own,
            enemy,
            king,
            non_king: position.side(color) ^ king.bit(),
            by_enemy_queens: diagonal | orthogonal,
        }
    }

    /// The index of a square from this perspective.
    #[inline(always)]
    pub(super) fn oriented(&self, square: Square) -> usize {
        square.index() ^ self.flip
    }

    #[inline(always)]
    pub(super) fn enemy_pieces(&self) -> Bitboard {
        self.position.side(!self.color)
    }

    #[inline(always)]
    pub(super) fn enemy_holds(&self, role: Role) -> bool {
        self.position.pocket(!self.color, role) > 0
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
    pub(in crate::engine::nnue) position: &'a Position,
    pub(super) maps: &'a AttackMaps,
    /// The squares that each colour's queens attack, as `[along diagonals, along ranks and files]`.
    pub(super) queen_lines: [[Bitboard; 2]; 2],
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
pub(super) fn any(set: Bitboard) -> usize {
    usize::from(set != 0)
}

/// 1 if `set` contains `square`, and otherwise 0.
#[inline(always)]
pub(super) fn has(set: Bitboard, square: Square) -> usize {
    (set >> square.index() & 1) as usize
}
