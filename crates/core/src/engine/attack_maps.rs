//! Attack maps, computed once a node for the evaluation, move ordering and pruning.
//!
//! The NNUE's threat features are read from these sets, so a change to their meaning changes the
//! net's file format.

use super::{nnue::Simd, pair::Pair, sides::Sides};
use crate::cpu::Portable;
use crate::rules::{
    Move, Position, Role, attacks,
    bitboard::{BACK_RANKS, Bitboard},
};

/// The squares that one side attacks, or in a [`Pair`] those of both sides.
#[derive(Clone, Copy)]
pub(super) struct SideAttacks<B = Bitboard> {
    pub(super) by_pawns: B,
    pub(super) by_knights: B,
    pub(super) by_diagonals: B,
    pub(super) by_orthogonals: B,
    /// The squares attacked by any piece or pawn other than the king.
    pub(super) by_pieces: B,
    pub(super) by_king: B,
    pub(super) all: B,
    /// The squares under at least two kinds of attack: pawn, knight, diagonal, orthogonal or king.
    pub(super) twice: B,
    /// `twice` without the king's attacks.
    pub(super) twice_by_pieces: B,
    /// The empty squares on which the enemy could not capture a dropped piece.
    pub(super) safe: B,
    /// The empty squares on which this side could drop a piece from its pocket with check.
    pub(super) drop_checks: B,
    /// Check squares, by role: where such a piece of this side would check the enemy king.
    pub(super) checks: [B; 6],
}

impl<B: Copy> SideAttacks<B> {
    #[inline(always)]
    fn map<C>(&self, change: impl Fn(B) -> C) -> SideAttacks<C> {
        let check = |role: Role| change(self.checks[role as usize]);
        SideAttacks {
            by_pawns: change(self.by_pawns),
            by_knights: change(self.by_knights),
            by_diagonals: change(self.by_diagonals),
            by_orthogonals: change(self.by_orthogonals),
            by_pieces: change(self.by_pieces),
            by_king: change(self.by_king),
            all: change(self.all),
            twice: change(self.twice),
            twice_by_pieces: change(self.twice_by_pieces),
            safe: change(self.safe),
            drop_checks: change(self.drop_checks),
            checks: [
                check(Role::Pawn),
                check(Role::Knight),
                check(Role::Bishop),
                check(Role::Rook),
                check(Role::Queen),
                check(Role::King),
            ],
        }
    }
}

impl<B: Copy + std::ops::BitAnd<Output = B>> SideAttacks<B> {
    /// The `drop_checks` on which the enemy could not capture the dropped piece.
    #[inline(always)]
    pub(super) fn safe_drop_checks(&self) -> B {
        self.drop_checks & self.safe
    }
}

impl SideAttacks<Pair> {
    #[inline(always)]
    fn new(cpu: impl Simd, position: &Position) -> SideAttacks<Pair> {
        let sides = Sides::new(position);
        let [ours, theirs] = sides.colors;
        let sliders = |color| {
            position.slider_attacks(
                color,
                #[inline(always)]
                |diagonal, orthogonal, occupied| cpu.sliders(diagonal, orthogonal, occupied),
            )
        };
        let (ours, theirs) = (sliders(ours), sliders(theirs));
        let by_diagonals = Pair::new([ours[0], theirs[0]]);
        let by_orthogonals = Pair::new([ours[1], theirs[1]]);
        let by_pawns = sides.pawn_attacks(sides.own_pieces(Role::Pawn));
        let by_knights = attacks::knights(sides.own_pieces(Role::Knight));
        let by_king = sides.each(|color| attacks::king(position.king(color)));

        let (by_leapers, by_sliders) = (by_pawns | by_knights, by_diagonals | by_orthogonals);
        let by_pieces = by_leapers | by_sliders;
        let all = by_pieces | by_king;
        let twice_by_pieces =
            by_pawns & by_knights | by_diagonals & by_orthogonals | by_leapers & by_sliders;

        let checks = checks_by_role(position, &sides);
        let mut drop_checks = Pair::splat(0);
        for role in Role::DROPPABLE {
            drop_checks = drop_checks | checks[role as usize].only_if(sides.holds(role));
        }
        SideAttacks {
            by_pawns,
            by_knights,
            by_diagonals,
            by_orthogonals,
            by_pieces,
            by_king,
            all,
            twice: twice_by_pieces | by_pieces & by_king,
            twice_by_pieces,
            safe: sides.empty & !by_pieces.swapped() & (!by_king.swapped() | all),
            drop_checks: drop_checks & sides.empty,
            checks,
        }
    }
}

#[inline(always)]
fn checks_by_role(position: &Position, sides: &Sides<'_>) -> [Pair; 6] {
    let occupied = position.occupied();
    let diagonal = sides.each(|color| attacks::bishop(position.king(!color), occupied));
    let orthogonal = sides.each(|color| attacks::rook(position.king(!color), occupied));
    [
        sides.each(|color| attacks::pawn(!color, position.king(!color))) & !BACK_RANKS,
        sides.each(|color| attacks::knight(position.king(!color))),
        diagonal,
        orthogonal,
        diagonal | orthogonal,
        Pair::splat(0),
    ]
}

pub(super) struct AttackMaps {
    /// The attacks of the side to move.
    pub(super) ours: SideAttacks,
    pub(super) theirs: SideAttacks,
    /// Both, for features that are computed for the two sides at once.
    pub(super) own: SideAttacks<Pair>,
    safe_drops: [Bitboard; 6],
}

impl AttackMaps {
    #[inline(always)]
    pub(super) fn new(position: &Position) -> AttackMaps {
        AttackMaps::with(Portable, position)
    }

    #[inline(always)]
    pub(super) fn with(cpu: impl Simd, position: &Position) -> AttackMaps {
        let own = SideAttacks::new(cpu, position);
        let (ours, theirs) = (own.map(|set| set.lanes()[0]), own.map(|set| set.lanes()[1]));
        let safe = |cheaper_attackers: Bitboard| !theirs.all | ours.all & !cheaper_attackers;
        let mut safe_drops = [safe(theirs.by_pawns); 6];
        safe_drops[Role::Pawn as usize] = safe(0);
        safe_drops[Role::Queen as usize] = safe(theirs.by_pieces);
        AttackMaps {
            ours,
            theirs,
            own,
            safe_drops,
        }
    }

    /// The attacks of each side's enemy.
    #[inline(always)]
    pub(super) fn enemy(&self) -> SideAttacks<Pair> {
        self.own.map(Pair::swapped)
    }

    /// The squares that the opponent attacks, where our king may not go.
    #[inline(always)]
    pub(super) fn danger(&self) -> Bitboard {
        self.theirs.all
    }

    /// Whether `mv` is a direct check. Discovered checks do not count.
    #[inline(always)]
    pub(super) fn checks_directly(&self, position: &Position, mv: Move) -> bool {
        self.ours.checks[mv.promotion().unwrap_or(position.mover(mv)) as usize] & mv.to().bit() != 0
    }

    /// The squares from which some piece of ours would give check.
    #[inline(always)]
    pub(super) fn check_squares(&self) -> Bitboard {
        self.ours.checks[Role::Queen as usize] | self.ours.checks[Role::Knight as usize]
    }

    /// The squares on which our dropped `role` would not hang or get traded down, by the attack
    /// maps alone.
    #[inline(always)]
    pub(super) fn safe_drops(&self, role: Role) -> Bitboard {
        self.safe_drops[role as usize]
    }
}
