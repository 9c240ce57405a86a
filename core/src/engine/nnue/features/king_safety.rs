//! One-hot threat features, one row for each kind of danger: attacks on the king ring, safe checks,
//! hanging pieces, space, forks and pins. "We" are the side whose perspective it is.

use super::{
    context::{ThreatFeatures, any, count},
    group::{FeatureGroup, ONE_HOT_GROUPS},
};
use crate::rules::{
    Role, attacks,
    bitboard::{BACK_RANKS, Bitboard, FILE_A, FILE_H, forward, relative_rank},
};

/// By whether ranks and files are flipped: a 3 x 3 pattern in that orientation, without its centre.
static RING_PATTERNS: [[u8; 512]; 4] = {
    let (mut table, mut index) = ([[0; 512]; 4], 0);
    while index < 4 * 512 * 9 {
        let (flips, pattern, cell) = (index / 9 / 512, index / 9 % 512, index % 9);
        let file = if flips & 1 == 1 {
            2 - cell % 3
        } else {
            cell % 3
        };
        let oriented = 3 * if flips & 2 == 2 {
            2 - cell / 3
        } else {
            cell / 3
        } + file;
        if pattern >> cell & 1 == 1 && oriented != 4 {
            table[flips][pattern] |= 1 << if oriented > 4 { oriented - 1 } else { oriented };
        }
        index += 1;
    }
    table
};

impl ThreatFeatures<'_> {
    /// The active row of each one-hot group.
    #[inline(always)]
    pub(super) fn one_hot_rows(&self) -> [usize; ONE_HOT_GROUPS] {
        let attacked = self.own.by_king & self.enemy.all();
        [
            FeatureGroup::AttackedRing.row_of_number(self.ring_pattern(attacked)),
            FeatureGroup::WeakRing.row_of_number(self.ring_pattern(attacked & !self.own.by_pieces)),
            FeatureGroup::Flights
                .row_of_number(self.ring_pattern(self.own.by_king & !attacked & !self.non_king)),
            FeatureGroup::DropChecks.row(self.drop_checks()),
            FeatureGroup::BoardThreats.row(self.board_threats()),
            FeatureGroup::Space.row(self.space()),
            FeatureGroup::OtherChecks.row(self.other_checks()),
            FeatureGroup::Forks.row(self.forks()),
            FeatureGroup::Pins.row(self.pins()),
            FeatureGroup::RingApproaches.row(self.ring_approaches()),
        ]
    }

    /// Eight bits for a set of squares next to the king.
    #[inline(always)]
    fn ring_pattern(&self, set: Bitboard) -> usize {
        let near = set.rotate_right((self.king.index() as u32 + 64 - 9) % 64) as usize;
        let cells = near & 0o7 | near >> 5 & 0o70 | near >> 10 & 0o700;
        usize::from(RING_PATTERNS[usize::from(self.perspective.flip >> 2 & 3)][cells])
    }

    /// The empty squares on which we could not take a dropped piece.
    #[inline(always)]
    fn safe_drop_squares(&self) -> Bitboard {
        self.enemy.safe_from(self.own) & !self.position.occupied()
    }

    /// Weak squares: empty, attacked by the enemy, and guarded by one piece of ours that is not a
    /// pawn.
    #[inline(always)]
    fn contested_drop_squares(&self) -> Bitboard {
        let own = self.own;
        self.enemy.all() & own.by_pieces & !own.twice() & !own.by_pawns & !self.position.occupied()
    }

    /// The digit 1 if there is one of these squares to drop `role` on, and 2 if the enemy holds one
    /// too.
    #[inline(always)]
    fn drop_threat(&self, role: Role, targets: Bitboard) -> usize {
        any(targets) << usize::from(self.enemy_holds(role))
    }

    #[inline(always)]
    fn check_threat(&self, role: Role, targets: Bitboard) -> usize {
        self.drop_threat(role, targets & self.enemy.checks[role as usize])
    }

    /// For each role, the threat of a safe drop with check.
    #[inline(always)]
    fn drop_checks(&self) -> [usize; 5] {
        let mut digits = [0; 5];
        for role in Role::DROPPABLE {
            digits[role as usize] = self.check_threat(role, self.safe_drop_squares());
        }
        digits
    }

    /// For each role up to the rook, the threat of a supported drop with check that can be taken;
    /// then how many squares there are for safe checks with what the enemy holds; then 1 if its
    /// queen has a safe check on the board, and 2 if that touches the king.
    #[inline(always)]
    fn other_checks(&self) -> [usize; 6] {
        let ThreatFeatures { own, enemy, .. } = self;
        let [diagonal, orthogonal] = self.enemy_queen_lines;
        let safe = !own.by_pieces & (!own.by_king | enemy.twice()) & !self.enemy_pieces();
        let queen_checks = (diagonal | orthogonal) & enemy.checks[Role::Queen as usize] & safe;
        let mut held = 0;
        for role in Role::DROPPABLE {
            held |= if self.enemy_holds(role) {
                self.enemy.checks[role as usize]
            } else {
                0
            };
        }
        [
            self.check_threat(Role::Pawn, self.enemy.all() & !self.position.occupied()),
            self.check_threat(Role::Knight, self.contested_drop_squares()),
            self.check_threat(Role::Bishop, self.contested_drop_squares()),
            self.check_threat(Role::Rook, self.contested_drop_squares()),
            ((held & self.safe_drop_squares()).count_ones() as usize / 2).min(2),
            any(queen_checks) + any(queen_checks & own.by_king),
        ]
    }

    /// The threats of drops that gain time or material: a knight that forks the king and a heavy
    /// piece, or attacks the queen; a pawn that forks, or attacks a piece; a supported bishop or
    /// rook that attacks the queen.
    #[inline(always)]
    fn forks(&self) -> [usize; 6] {
        let (own, enemy, color) = (self.own, self.enemy, self.perspective.color);
        let (queens, empty) = (self.own_pieces(Role::Queen), !self.position.occupied());
        let at_heavy = attacks::knights(queens | self.own_pieces(Role::Rook));
        let ahead = forward(
            color,
            self.position.side(color) & !self.position.all(Role::Pawn),
        );
        let (left, right) = (ahead >> 1 & !FILE_H, ahead << 1 & !FILE_A);
        let for_pawns = empty & !BACK_RANKS & (enemy.all() | !own.all());
        let for_sliders = empty & enemy.all() & !own.twice() & !own.by_pawns;
        let [diagonal, orthogonal] = self.own_queen_lines;
        [
            self.check_threat(Role::Knight, self.safe_drop_squares() & at_heavy),
            self.drop_threat(
                Role::Knight,
                self.safe_drop_squares() & attacks::knights(queens),
            ),
            self.drop_threat(Role::Pawn, for_pawns & left & right),
            self.drop_threat(Role::Pawn, for_pawns & (left | right)),
            self.drop_threat(Role::Bishop, for_sliders & diagonal),
            self.drop_threat(Role::Rook, for_sliders & orthogonal),
        ]
    }

    /// Bits for a pinned pawn, minor piece and heavy piece; a pinned piece attacked twice; an enemy
    /// pawn or piece that can uncover a check; a promoted piece of ours; and an enemy pawn
    /// that can promote.
    #[inline(always)]
    fn pins(&self) -> [usize; 8] {
        let (position, color) = (self.position, self.perspective.color);
        let (_, blockers) = position.slider_checks_and_blockers(color);
        let (pinned, uncovering) = (blockers & self.non_king, blockers & self.enemy_pieces());
        let pushes = forward(!color, position.pieces(!color, Role::Pawn)) & !position.occupied();
        [
            any(pinned & position.all(Role::Pawn)),
            any(pinned & (position.all(Role::Knight) | position.all(Role::Bishop))),
            any(pinned & position.orthogonal_sliders()),
            any(pinned & self.enemy.twice()),
            any(uncovering & position.all(Role::Pawn)),
            any(uncovering & !position.all(Role::Pawn)),
            any(self.non_king & position.promoted()),
            any((pushes | self.enemy.by_pawns & self.non_king) & relative_rank(color, 0)),
        ]
    }

    /// A bit for each kind of piece that the enemy threatens to win, and for each kind of safe
    /// check that it has on the board.
    #[inline(always)]
    fn board_threats(&self) -> [usize; 8] {
        let ThreatFeatures { own, enemy, .. } = self;
        let loose = enemy.all() & !own.all();
        let safe = !own.all() & !self.enemy_pieces();
        [
            any(self.own_pieces(Role::Pawn) & loose),
            any(self.own_pieces(Role::Knight) & (loose | enemy.by_pawns)),
            any(self.own_pieces(Role::Bishop) & (loose | enemy.by_pawns)),
            any(self.own_pieces(Role::Rook) & (loose | enemy.by_pawns)),
            any(self.own_pieces(Role::Queen) & enemy.by_pieces),
            any(safe & enemy.checks[Role::Knight as usize] & enemy.by_knights),
            any(safe & enemy.checks[Role::Bishop as usize] & enemy.by_diagonals),
            any(safe & enemy.checks[Role::Rook as usize] & enemy.by_orthogonals),
        ]
    }

    /// How many sound squares there are from which to attack a weak square of the king ring: for a
    /// dropped pawn, a dropped knight and a knight on the board; and for a dropped knight, if the
    /// weak square is attacked already.
    #[inline(always)]
    fn ring_approaches(&self) -> [usize; 4] {
        let ThreatFeatures { own, enemy, .. } = self;
        let sound = !self.position.occupied() & (!own.all() | enemy.all() & !own.by_pawns);
        let weak = own.by_king & !own.by_pieces;
        let for_knights = attacks::knights(weak) & sound;
        [
            count(
                attacks::pawns(self.perspective.color, weak) & sound & !BACK_RANKS,
                3,
            ),
            count(for_knights, 3),
            count(for_knights & enemy.by_knights, 2),
            count(attacks::knights(weak & enemy.all()) & sound, 3),
        ]
    }

    /// Space: how many squares we attack, and how many holes the enemy controls in our camp.
    #[inline(always)]
    fn space(&self) -> [usize; 2] {
        let camp = self
            .perspective
            .color
            .pick(0x00ff_ffff, 0xffff_ff00_0000_0000);
        let holes = camp & self.enemy.by_pieces & !self.own.by_pieces & !self.position.occupied();
        let cover = self.own.by_pieces.count_ones().saturating_sub(16);
        [cover.min(31) as usize, count(holes, 7)]
    }
}
