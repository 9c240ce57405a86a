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

impl ThreatFeatures<'_> {
    /// The active row of each one-hot group.
    #[inline(always)]
    pub(super) fn one_hot_rows(&self) -> [usize; ONE_HOT_GROUPS] {
        let attacked = self.own.by_king & self.enemy.all();
        [
            // King-ring squares that the enemy attacks.
            FeatureGroup::AttackedRing.row_of_number(self.ring_pattern(attacked)),
            // Attacked king-ring squares that only the king defends.
            FeatureGroup::WeakRing.row_of_number(self.ring_pattern(attacked & !self.own.by_pieces)),
            // The king's flight squares.
            FeatureGroup::Flights
                .row_of_number(self.ring_pattern(self.own.by_king & !attacked & !self.non_king)),
            // Safe checks by a drop.
            FeatureGroup::DropChecks.row(self.drop_checks()),
            // Hanging pieces, and safe checks by pieces on the board.
            FeatureGroup::BoardThreats.row(self.board_threats()),
            // Space and holes.
            FeatureGroup::Space.row(self.space()),
            // Supported drop checks, and queen checks.
            FeatureGroup::OtherChecks.row(self.other_checks()),
            // Forks and tempo gains by a drop.
            FeatureGroup::Forks.row(self.forks()),
            // Pins, discovered checks and promotions.
            FeatureGroup::Pins.row(self.pins()),
            // Squares from which to attack the king ring.
            FeatureGroup::RingApproaches.row(self.ring_approaches()),
        ]
    }

    /// Packs the king-ring squares of `set` into eight bits, oriented for this perspective.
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

    /// The threat of dropping `role` on one of `targets`: 0 if there is no such square, 1 if there
    /// is, and 2 if the enemy also holds the piece.
    #[inline(always)]
    fn drop_threat(&self, role: Role, targets: Bitboard) -> usize {
        any(targets) << usize::from(self.enemy_holds(role))
    }

    #[inline(always)]
    fn check_threat(&self, role: Role, targets: Bitboard) -> usize {
        self.drop_threat(role, targets & self.enemy.checks[role as usize])
    }

    /// The threat of a safe drop with check by a pawn, knight, bishop, rook and queen, in that
    /// order.
    #[inline(always)]
    fn drop_checks(&self) -> [usize; 5] {
        let mut digits = [0; 5];
        for role in Role::DROPPABLE {
            digits[role as usize] = self.check_threat(role, self.safe_drop_squares());
        }
        digits
    }

    /// The checks that `drop_checks` and `board_threats` do not cover.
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
            // Supported pawn drop with check.
            self.check_threat(Role::Pawn, self.enemy.all() & !self.position.occupied()),
            // Supported knight drop with check, which we could take.
            self.check_threat(Role::Knight, self.contested_drop_squares()),
            // Supported bishop drop with check, which we could take.
            self.check_threat(Role::Bishop, self.contested_drop_squares()),
            // Supported rook drop with check, which we could take.
            self.check_threat(Role::Rook, self.contested_drop_squares()),
            // Squares for a safe drop check with what the enemy holds: 0-1, 2-3 or more.
            ((held & self.safe_drop_squares()).count_ones() as usize / 2).min(2),
            // Safe check by a queen on the board: none, distant or contact.
            any(queen_checks) + any(queen_checks & own.by_king),
        ]
    }

    /// The threats of enemy drops that gain time or material.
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
            // Knight fork of the king and a queen or rook.
            self.check_threat(Role::Knight, self.safe_drop_squares() & at_heavy),
            // Knight attack on the queen.
            self.drop_threat(
                Role::Knight,
                self.safe_drop_squares() & attacks::knights(queens),
            ),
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
    fn pins(&self) -> [usize; 8] {
        let (position, color) = (self.position, self.perspective.color);
        let (_, blockers) = position.slider_checks_and_blockers(color);
        let (pinned, uncovering) = (blockers & self.non_king, blockers & self.enemy_pieces());
        let pushes = forward(!color, position.pieces(!color, Role::Pawn)) & !position.occupied();
        [
            // Pinned pawn.
            any(pinned & position.all(Role::Pawn)),
            // Pinned minor piece.
            any(pinned & (position.all(Role::Knight) | position.all(Role::Bishop))),
            // Pinned rook or queen.
            any(pinned & position.orthogonal_sliders()),
            // Pinned piece that is attacked twice.
            any(pinned & self.enemy.twice()),
            // Discovered check by an enemy pawn.
            any(uncovering & position.all(Role::Pawn)),
            // Discovered check by any other enemy piece.
            any(uncovering & !position.all(Role::Pawn)),
            // We have a promoted piece.
            any(self.non_king & position.promoted()),
            // An enemy pawn can promote.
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
            // Hanging pawn.
            any(self.own_pieces(Role::Pawn) & loose),
            // Knight hanging or attacked by a pawn.
            any(self.own_pieces(Role::Knight) & (loose | enemy.by_pawns)),
            // Bishop hanging or attacked by a pawn.
            any(self.own_pieces(Role::Bishop) & (loose | enemy.by_pawns)),
            // Rook hanging or attacked by a pawn.
            any(self.own_pieces(Role::Rook) & (loose | enemy.by_pawns)),
            // Attacked queen.
            any(self.own_pieces(Role::Queen) & enemy.by_pieces),
            // Safe knight check.
            any(safe & enemy.checks[Role::Knight as usize] & enemy.by_knights),
            // Safe diagonal check.
            any(safe & enemy.checks[Role::Bishop as usize] & enemy.by_diagonals),
            // Safe check along a rank or file.
            any(safe & enemy.checks[Role::Rook as usize] & enemy.by_orthogonals),
        ]
    }

    /// Counts the squares from which the enemy could attack a king-ring square that only our king
    /// defends. A square counts if it is empty, and either unguarded, or supported by the enemy and
    /// not guarded by a pawn.
    #[inline(always)]
    fn ring_approaches(&self) -> [usize; 4] {
        let ThreatFeatures { own, enemy, .. } = self;
        let sound = !self.position.occupied() & (!own.all() | enemy.all() & !own.by_pawns);
        let weak = own.by_king & !own.by_pieces;
        let for_knights = attacks::knights(weak) & sound;
        [
            // Squares for a dropped pawn.
            count(
                attacks::pawns(self.perspective.color, weak) & sound & !BACK_RANKS,
                3,
            ),
            // Squares for a dropped knight.
            count(for_knights, 3),
            // Squares that a knight on the board reaches.
            count(for_knights & enemy.by_knights, 2),
            // Squares for a dropped knight, where the ring square is attacked already.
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
        [
            cover.min(31) as usize, // Squares that we attack, beyond 16.
            count(holes, 7),        // Holes in our first three ranks.
        ]
    }
}
