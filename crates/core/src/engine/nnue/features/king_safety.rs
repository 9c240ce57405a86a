//! One-hot threat features, one row for each kind of danger: attacks on the king ring, safe checks,
//! hanging pieces, space, forks and pins. Both perspectives are computed at once, and "we" are
//! the side of each lane.

use super::{
    context::SharedAttacks,
    group::{FeatureGroup, ONE_HOT_GROUPS},
    pieces::Perspective,
};
use crate::{
    engine::{attack_maps::SideAttacks, pair::Pair, sides::Sides},
    rules::{
        Position, Role, attacks,
        bitboard::{BACK_RANKS, FILE_A, FILE_H, relative_rank},
    },
};

/// Maps a 3 x 3 pattern round the king to eight bits, oriented and without the centre. Indexed by
/// whether ranks and files are flipped, and then by the pattern.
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

pub(super) struct KingSafety<'a> {
    position: &'a Position,
    sides: Sides<'a>,
    own: &'a SideAttacks<Pair>,
    enemy: SideAttacks<Pair>,
    /// Our pieces and pawns, without the king.
    non_king: Pair,
    /// What our queens attack, as `[along diagonals, along ranks and files]`.
    queen_lines: [Pair; 2],
}

impl<'a> KingSafety<'a> {
    #[inline(always)]
    pub(super) fn new(shared: &SharedAttacks<'a>) -> KingSafety<'a> {
        let SharedAttacks { position, maps, .. } = *shared;
        let sides = Sides::new(position);
        let queen_lines =
            |kind: usize| sides.each(|color| shared.queen_lines[color as usize][kind]);
        KingSafety {
            position,
            sides,
            own: &maps.own,
            enemy: maps.enemy(),
            non_king: sides.own & !position.all(Role::King),
            queen_lines: [queen_lines(0), queen_lines(1)],
        }
    }

    /// The active row of each one-hot group.
    #[inline(always)]
    pub(super) fn rows(&self) -> [Pair; ONE_HOT_GROUPS] {
        let attacked = self.own.by_king & self.enemy.all;
        [
            // King-ring squares that the enemy attacks.
            self.ring_rows(FeatureGroup::AttackedRing, attacked),
            // Attacked king-ring squares that only the king defends.
            self.ring_rows(FeatureGroup::WeakRing, attacked & !self.own.by_pieces),
            // The king's flight squares.
            self.ring_rows(
                FeatureGroup::Flights,
                self.own.by_king & !attacked & !self.non_king,
            ),
            // Safe checks by a drop.
            FeatureGroup::DropChecks.rows(self.drop_checks()),
            // Hanging pieces, and safe checks by pieces on the board.
            FeatureGroup::BoardThreats.rows(self.board_threats()),
            // Space and holes.
            FeatureGroup::Space.rows(self.space()),
            // Supported drop checks, and queen checks.
            FeatureGroup::OtherChecks.rows(self.other_checks()),
            // Forks and tempo gains by a drop.
            FeatureGroup::Forks.rows(self.forks()),
            // Pins, discovered checks and promotions.
            FeatureGroup::Pins.rows(self.pins()),
            // Squares from which to attack the king ring.
            FeatureGroup::RingApproaches.rows(self.ring_approaches()),
        ]
    }

    /// The rows of a group that has a bit for each king-ring square of `set`, oriented for its side.
    #[inline(always)]
    fn ring_rows(&self, group: FeatureGroup, set: Pair) -> Pair {
        let mut patterns = set.lanes();
        for (pattern, color) in patterns.iter_mut().zip(self.sides.colors) {
            let king = self.position.king(color).index() as u32;
            let near = pattern.rotate_right((king + 64 - 9) % 64) as usize;
            let cells = near & 0o7 | near >> 5 & 0o70 | near >> 10 & 0o700;
            let flips = Perspective::new(self.position, color).flip() >> 2 & 3;
            *pattern = RING_PATTERNS[flips][cells].into();
        }
        Pair::new(patterns) + group.first_row() as u64
    }

    /// The threat of dropping `role` on one of `targets`: 0 if there is no such square, 1 if there
    /// is, and 2 if the enemy also holds the piece.
    #[inline(always)]
    fn drop_threat(&self, role: Role, targets: Pair) -> Pair {
        (self.sides.enemy_holds(role).any() + 1).only_if(targets)
    }

    #[inline(always)]
    fn check_threat(&self, role: Role, targets: Pair) -> Pair {
        self.drop_threat(role, targets & self.enemy.checks[role as usize])
    }

    /// The threat of a safe drop with check by each role.
    #[inline(always)]
    fn drop_checks(&self) -> [Pair; 5] {
        let mut digits = [Pair::splat(0); 5];
        for role in Role::DROPPABLE {
            digits[role as usize] = self.check_threat(role, self.enemy.safe);
        }
        digits
    }

    /// The checks that `drop_checks` and `board_threats` do not cover.
    #[inline(always)]
    fn other_checks(&self) -> [Pair; 6] {
        let KingSafety {
            sides, own, enemy, ..
        } = self;
        let supported = enemy.all & sides.empty;
        // Contested squares are guarded by one piece of ours that is not a pawn.
        let contested = supported & own.by_pieces & !own.twice & !own.by_pawns;
        let by_queens = (self.queen_lines[0] | self.queen_lines[1]).swapped();
        let safe = !own.by_pieces & (!own.by_king | enemy.twice) & !sides.enemy;
        let queen_checks = by_queens & enemy.checks[Role::Queen as usize] & safe;
        [
            // Supported pawn drop with check.
            self.check_threat(Role::Pawn, supported),
            // Supported knight drop with check, which we could take.
            self.check_threat(Role::Knight, contested),
            // Supported bishop drop with check, which we could take.
            self.check_threat(Role::Bishop, contested),
            // Supported rook drop with check, which we could take.
            self.check_threat(Role::Rook, contested),
            // Squares for a safe drop check with what the enemy holds: 0-1, 2-3 or more.
            enemy.safe_drop_checks().count(4) >> 1,
            // Safe check by a queen on the board: none, distant or contact.
            queen_checks.any() + (queen_checks & own.by_king).any(),
        ]
    }

    /// The threats of enemy drops that gain time or material.
    #[inline(always)]
    fn forks(&self) -> [Pair; 6] {
        let KingSafety {
            sides, own, enemy, ..
        } = self;
        let at_queens = attacks::knights(sides.own_pieces(Role::Queen));
        let at_heavy = at_queens | attacks::knights(sides.own_pieces(Role::Rook));
        let ahead = sides.forward(sides.own & !self.position.all(Role::Pawn));
        let (left, right) = (ahead >> 1 & !FILE_H, ahead << 1 & !FILE_A);
        let for_pawns = sides.empty & !BACK_RANKS & (enemy.all | !own.all);
        let for_sliders = sides.empty & enemy.all & !own.twice & !own.by_pawns;
        let [diagonal, orthogonal] = self.queen_lines;
        [
            // Knight fork of the king and a queen or rook.
            self.check_threat(Role::Knight, enemy.safe & at_heavy),
            // Knight attack on the queen.
            self.drop_threat(Role::Knight, enemy.safe & at_queens),
            // Pawn fork.
            self.drop_threat(Role::Pawn, for_pawns & left & right),
            // Pawn attack on a piece.
            self.drop_threat(Role::Pawn, for_pawns & (left | right)),
            // Supported bishop attack on the queen.
            self.drop_threat(Role::Bishop, for_sliders & diagonal),
            // Supported rook attack on the queen.
            self.drop_threat(Role::Rook, for_sliders & orthogonal),
        ]
    }

    /// Pins against our king, discovered checks and promotions, one bit each.
    #[inline(always)]
    fn pins(&self) -> [Pair; 8] {
        let KingSafety {
            position,
            sides,
            enemy,
            ..
        } = self;
        let blockers = sides.each(
            #[inline(always)]
            |color| position.slider_checks_and_blockers(color).1,
        );
        let (pinned, uncovering) = (blockers & self.non_king, blockers & sides.enemy);
        let pushes = sides.forward(sides.own_pieces(Role::Pawn)).swapped() & sides.empty;
        let back_rank = sides.each(|color| relative_rank(color, 0));
        [
            // Pinned pawn.
            (pinned & position.all(Role::Pawn)).any(),
            // Pinned minor piece.
            (pinned & (position.all(Role::Knight) | position.all(Role::Bishop))).any(),
            // Pinned rook or queen.
            (pinned & position.orthogonal_sliders()).any(),
            // Pinned piece that is attacked twice.
            (pinned & enemy.twice).any(),
            // Discovered check by an enemy pawn.
            (uncovering & position.all(Role::Pawn)).any(),
            // Discovered check by any other enemy piece.
            (uncovering & !position.all(Role::Pawn)).any(),
            // We have a promoted piece.
            (self.non_king & position.promoted()).any(),
            // An enemy pawn can promote.
            ((pushes | enemy.by_pawns & self.non_king) & back_rank).any(),
        ]
    }

    /// A bit for each kind of piece that the enemy threatens to win, and for each kind of safe
    /// check that it has on the board.
    #[inline(always)]
    fn board_threats(&self) -> [Pair; 8] {
        let KingSafety {
            sides, own, enemy, ..
        } = self;
        let loose = enemy.all & !own.all;
        let safe = !own.all & !sides.enemy;
        [
            // Hanging pawn.
            (sides.own_pieces(Role::Pawn) & loose).any(),
            // Knight hanging or attacked by a pawn.
            (sides.own_pieces(Role::Knight) & (loose | enemy.by_pawns)).any(),
            // Bishop hanging or attacked by a pawn.
            (sides.own_pieces(Role::Bishop) & (loose | enemy.by_pawns)).any(),
            // Rook hanging or attacked by a pawn.
            (sides.own_pieces(Role::Rook) & (loose | enemy.by_pawns)).any(),
            // Attacked queen.
            (sides.own_pieces(Role::Queen) & enemy.by_pieces).any(),
            // Safe knight check.
            (safe & enemy.checks[Role::Knight as usize] & enemy.by_knights).any(),
            // Safe diagonal check.
            (safe & enemy.checks[Role::Bishop as usize] & enemy.by_diagonals).any(),
            // Safe check along a rank or file.
            (safe & enemy.checks[Role::Rook as usize] & enemy.by_orthogonals).any(),
        ]
    }

    /// Counts the squares from which the enemy could attack a king-ring square that only our king
    /// defends. A square counts if it is empty, and either unguarded, or supported by the enemy and
    /// not guarded by a pawn.
    #[inline(always)]
    fn ring_approaches(&self) -> [Pair; 4] {
        let KingSafety {
            sides, own, enemy, ..
        } = self;
        let sound = sides.empty & (!own.all | enemy.all & !own.by_pawns);
        let weak = own.by_king & !own.by_pieces;
        let for_knights = attacks::knights(weak) & sound;
        [
            // Squares for a dropped pawn.
            (sides.pawn_attacks(weak) & sound & !BACK_RANKS).count(3),
            // Squares for a dropped knight.
            for_knights.count(3),
            // Squares that a knight on the board reaches.
            (for_knights & enemy.by_knights).count(2),
            // Squares for a dropped knight, where the ring square is attacked already.
            (attacks::knights(weak & enemy.all) & sound).count(3),
        ]
    }

    /// Space: how many squares we attack, and how many holes the enemy controls in our camp.
    #[inline(always)]
    fn space(&self) -> [Pair; 2] {
        let KingSafety {
            sides, own, enemy, ..
        } = self;
        let camp = sides.pick(Pair::splat(0x00ff_ffff), Pair::splat(0xffff_ff00_0000_0000));
        let holes = camp & enemy.by_pieces & !own.by_pieces & sides.empty;
        [
            // Squares that we attack, beyond 16.
            own.by_pieces.count(16 + 31).max(Pair::splat(16)) - 16,
            // Holes in our first three ranks.
            holes.count(7),
        ]
    }
}
