//! Attack maps, computed once a node for the evaluation, move ordering and pruning.
//!
//! The NNUE's threat features are read from these sets, so a change to their meaning changes the
//! net's file format.

use std::hint::select_unpredictable;

use super::nnue::Simd;
use crate::cpu::Portable;
use crate::rules::{
    Color, Move, Position, Role, attacks,
    bitboard::{BACK_RANKS, Bitboard},
};

/// The squares that one side attacks.
#[derive(Clone, Copy)]
pub(super) struct SideAttacks {
    pub(super) by_pawns: Bitboard,
    pub(super) by_knights: Bitboard,
    pub(super) by_diagonals: Bitboard,
    pub(super) by_orthogonals: Bitboard,
    /// The squares attacked by any piece or pawn other than the king.
    pub(super) by_pieces: Bitboard,
    pub(super) by_king: Bitboard,
    /// Check squares, by role: where such a piece of this side would check the enemy king.
    pub(super) checks: [Bitboard; 6],
}

impl SideAttacks {
    #[inline(always)]
    fn new(cpu: impl Simd, position: &Position, color: Color) -> SideAttacks {
        let (target, occupied) = (position.king(!color), position.occupied());
        let (diagonal, orthogonal) = (
            attacks::bishop(target, occupied),
            attacks::rook(target, occupied),
        );
        let pawn = attacks::pawn(!color, target) & !BACK_RANKS;
        let [by_pawns, by_knights, by_diagonals, by_orthogonals] = position.piece_attacks(
            color,
            #[inline(always)]
            |diagonal, orthogonal, occupied| cpu.sliders(diagonal, orthogonal, occupied),
        );
        SideAttacks {
            by_pawns,
            by_knights,
            by_diagonals,
            by_orthogonals,
            by_pieces: by_pawns | by_knights | by_diagonals | by_orthogonals,
            by_king: attacks::king(position.king(color)),
            checks: [
                pawn,
                attacks::knight(target),
                diagonal,
                orthogonal,
                diagonal | orthogonal,
                0,
            ],
        }
    }

    #[inline(always)]
    pub(super) fn all(&self) -> Bitboard {
        self.by_pieces | self.by_king
    }

    /// The squares under at least two kinds of attack: pawn, knight, diagonal, orthogonal or king.
    #[inline(always)]
    pub(super) fn twice(&self) -> Bitboard {
        self.twice_by_pieces() | self.by_pieces & self.by_king
    }

    /// [`Self::twice`] without the king's attacks.
    #[inline(always)]
    pub(super) fn twice_by_pieces(&self) -> Bitboard {
        let leapers = self.by_pawns | self.by_knights;
        let sliders = self.by_diagonals | self.by_orthogonals;
        self.by_pawns & self.by_knights
            | self.by_diagonals & self.by_orthogonals
            | leapers & sliders
    }

    /// The squares on which `enemy` could not capture a piece of this side.
    #[inline(always)]
    pub(super) fn safe_from(&self, enemy: &SideAttacks) -> Bitboard {
        !enemy.by_pieces & (!enemy.by_king | self.all())
    }

    /// The empty squares on which `color`, this side, could drop a piece from its pocket with
    /// check.
    #[inline(always)]
    pub(super) fn drop_checks(&self, position: &Position, color: Color) -> Bitboard {
        let mut checks = 0;
        for role in Role::DROPPABLE {
            let held = position.pocket(color, role) > 0;
            checks |= if held { self.checks[role as usize] } else { 0 };
        }
        checks & !position.occupied()
    }

    /// The [`Self::drop_checks`] on which `enemy` could not capture the dropped piece.
    #[inline(always)]
    pub(super) fn safe_drop_checks(
        &self,
        position: &Position,
        color: Color,
        enemy: &SideAttacks,
    ) -> Bitboard {
        self.drop_checks(position, color) & self.safe_from(enemy)
    }
}

pub(super) struct AttackMaps {
    /// The attacks of the side to move.
    pub(super) ours: SideAttacks,
    pub(super) theirs: SideAttacks,
}

impl AttackMaps {
    #[inline(always)]
    pub(super) fn new(position: &Position) -> AttackMaps {
        AttackMaps::with(Portable, position)
    }

    #[inline(always)]
    pub(super) fn with(cpu: impl Simd, position: &Position) -> AttackMaps {
        AttackMaps {
            ours: SideAttacks::new(cpu, position, position.turn()),
            theirs: SideAttacks::new(cpu, position, !position.turn()),
        }
    }

    /// The attacks of `color`, and those of its opponent.
    #[inline(always)]
    pub(super) fn own_and_enemy(
        &self,
        position: &Position,
        color: Color,
    ) -> (&SideAttacks, &SideAttacks) {
        if color == position.turn() {
            (&self.ours, &self.theirs)
        } else {
            (&self.theirs, &self.ours)
        }
    }

    /// The squares that the opponent attacks, where our king may not go.
    #[inline(always)]
    pub(super) fn danger(&self) -> Bitboard {
        self.theirs.all()
    }

    /// Whether `mv` is a direct check. Discovered checks do not count.
    #[inline(always)]
    pub(super) fn checks_directly(&self, position: &Position, mv: Move) -> bool {
        self.ours.checks[mv.promotion().unwrap_or(position.mover(mv)) as usize] & mv.to().bit() != 0
    }

    /// The squares on which the opponent could drop a piece with check without losing it.
    #[inline(always)]
    pub(super) fn their_safe_drop_checks(&self, position: &Position) -> Bitboard {
        self.theirs
            .safe_drop_checks(position, !position.turn(), &self.ours)
    }

    /// The squares on which our dropped `role` would not hang or get traded down, by the attack
    /// maps alone.
    #[inline(always)]
    pub(super) fn safe_drops(&self, role: Role) -> Bitboard {
        let cheaper_attackers = select_unpredictable(
            role == Role::Queen,
            self.theirs.by_pieces,
            select_unpredictable(role == Role::Pawn, 0, self.theirs.by_pawns),
        );
        !self.danger() | self.ours.all() & !cheaper_attackers
    }
}
