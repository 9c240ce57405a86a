//! The inputs that sum up a kind of danger to the viewer in one row each: attacks round its king,
//! checks against it, its loose pieces, forks and pins.

use super::{
    context::{Lookout, any},
    group::{Family, SIGNS},
};
use crate::rules::{
    Color, Role, attacks,
    bitboard::{BACK_RANKS, Bitboard, FILE_A, FILE_H, forward, relative_rank, squares},
};

/// By whether ranks and files are flipped: a 3 x 3 pattern as it is seen, without its centre.
static RING_SEEN: [[u8; 512]; 4] = {
    let (mut table, mut index) = ([[0; 512]; 4], 0);
    while index < 4 * 512 * 9 {
        let (flips, pattern, cell) = (index / 9 / 512, index / 9 % 512, index % 9);
        let file = if flips & 1 == 1 {
            2 - cell % 3
        } else {
            cell % 3
        };
        let seen = 3 * if flips & 2 == 2 {
            2 - cell / 3
        } else {
            cell / 3
        } + file;
        if pattern >> cell & 1 == 1 && seen != 4 {
            table[flips][pattern] |= 1 << if seen > 4 { seen - 1 } else { seen };
        }
        index += 1;
    }
    table
};

impl Lookout<'_> {
    /// The active row of each sign.
    #[inline(always)]
    pub(in crate::engine::nnue) fn signs(&self) -> [usize; SIGNS] {
        let attacked = self.own.by_king & self.enemy.all();
        [
            Family::AttackedRing.row_of_number(self.ring_pattern(attacked)),
            Family::WeakRing.row_of_number(self.ring_pattern(attacked & !self.own.by_pieces)),
            Family::Flights
                .row_of_number(self.ring_pattern(self.own.by_king & !attacked & !self.men)),
            Family::DropChecks.row(self.drop_checks()),
            Family::BoardThreats.row(self.board_threats()),
            Family::Space.row(self.space()),
            Family::OtherChecks.row(self.other_checks()),
            Family::Forks.row(self.forks()),
            Family::Pins.row(self.pins()),
        ]
    }

    /// Eight bits for a set of squares next to the king.
    #[inline(always)]
    fn ring_pattern(&self, set: Bitboard) -> usize {
        let near = set.rotate_right((self.king.index() as u32 + 64 - 9) % 64) as usize;
        let cells = near & 0o7 | near >> 5 & 0o70 | near >> 10 & 0o700;
        usize::from(RING_SEEN[usize::from(self.view.flip >> 2 & 3)][cells])
    }

    /// The empty squares on which the viewer could not take a dropped piece.
    #[inline(always)]
    fn safe_spots(&self) -> Bitboard {
        self.enemy.untouchable(self.own) & !self.position.occupied()
    }

    /// The empty squares that the enemy supports, and that one piece guards, no pawn.
    #[inline(always)]
    fn contested_spots(&self) -> Bitboard {
        let own = self.own;
        self.enemy.all() & own.by_pieces & !own.twice() & !own.by_pawns & !self.position.occupied()
    }

    /// What the queens of `color` attack, as `[along diagonals, along ranks and files]`.
    #[inline(always)]
    fn queen_lines(&self, color: Color) -> [Bitboard; 2] {
        let mut lines = [0; 2];
        for queen in squares(self.position.pieces(color, Role::Queen)) {
            lines[0] |= attacks::bishop(queen, self.position.occupied());
            lines[1] |= attacks::rook(queen, self.position.occupied());
        }
        lines
    }

    /// The digit 1 if there is one of these squares to drop `role` on, and 2 if the enemy holds one too.
    #[inline(always)]
    fn chance(&self, role: Role, spots: Bitboard) -> usize {
        any(spots) << usize::from(self.enemy_holds(role))
    }

    #[inline(always)]
    fn check_chance(&self, role: Role, spots: Bitboard) -> usize {
        self.chance(role, spots & self.enemy.checks[role as usize])
    }

    /// For each role, the chance of a safe drop with check.
    #[inline(always)]
    fn drop_checks(&self) -> [usize; 5] {
        let mut digits = [0; 5];
        for role in Role::DROPPABLE {
            digits[role as usize] = self.check_chance(role, self.safe_spots());
        }
        digits
    }

    /// For each role up to the rook, the chance of a supported drop with check that can be taken;
    /// then how many squares there are for safe checks with what the enemy holds; then 1 if its
    /// queen has a safe check on the board, and 2 if that touches the king.
    #[inline(always)]
    fn other_checks(&self) -> [usize; 6] {
        let Lookout { own, enemy, .. } = self;
        let [diagonal, orthogonal] = self.queen_lines(!self.view.color);
        let safe = !own.by_pieces & (!own.by_king | enemy.twice()) & !self.enemy_men();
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
            self.check_chance(Role::Pawn, self.enemy.all() & !self.position.occupied()),
            self.check_chance(Role::Knight, self.contested_spots()),
            self.check_chance(Role::Bishop, self.contested_spots()),
            self.check_chance(Role::Rook, self.contested_spots()),
            ((held & self.safe_spots()).count_ones() as usize / 2).min(2),
            any(queen_checks) + any(queen_checks & own.by_king),
        ]
    }

    /// The chances of drops that gain time or material: a knight that forks the king and a heavy
    /// piece, or attacks the queen; a pawn that forks, or attacks a piece; a supported bishop or
    /// rook that attacks the queen.
    #[inline(always)]
    fn forks(&self) -> [usize; 6] {
        let (own, enemy, color) = (self.own, self.enemy, self.view.color);
        let (queens, empty) = (self.own_pieces(Role::Queen), !self.position.occupied());
        let at_heavy = attacks::knights(queens | self.own_pieces(Role::Rook));
        let ahead = forward(
            color,
            self.position.side(color) & !self.position.all(Role::Pawn),
        );
        let (left, right) = (ahead >> 1 & !FILE_H, ahead << 1 & !FILE_A);
        let for_pawns = empty & !BACK_RANKS & (enemy.all() | !own.all());
        let for_sliders = empty & enemy.all() & !own.twice() & !own.by_pawns;
        let [diagonal, orthogonal] = self.queen_lines(color);
        [
            self.check_chance(Role::Knight, self.safe_spots() & at_heavy),
            self.chance(Role::Knight, self.safe_spots() & attacks::knights(queens)),
            self.chance(Role::Pawn, for_pawns & left & right),
            self.chance(Role::Pawn, for_pawns & (left | right)),
            self.chance(Role::Bishop, for_sliders & diagonal),
            self.chance(Role::Rook, for_sliders & orthogonal),
        ]
    }

    /// Bits for a pinned pawn, minor piece and heavy piece; a pinned man attacked twice; an enemy
    /// pawn or piece that can uncover a check; a promoted piece of the viewer's; and an enemy pawn
    /// that can promote.
    #[inline(always)]
    fn pins(&self) -> [usize; 8] {
        let (position, color) = (self.position, self.view.color);
        let (_, shields) = position.slider_checks_and_shields(color);
        let (pinned, uncovering) = (shields & self.men, shields & self.enemy_men());
        let pushes = forward(!color, position.pieces(!color, Role::Pawn)) & !position.occupied();
        [
            any(pinned & position.all(Role::Pawn)),
            any(pinned & (position.all(Role::Knight) | position.all(Role::Bishop))),
            any(pinned & position.orthogonal_sliders()),
            any(pinned & self.enemy.twice()),
            any(uncovering & position.all(Role::Pawn)),
            any(uncovering & !position.all(Role::Pawn)),
            any(self.men & position.promoted()),
            any((pushes | self.enemy.by_pawns & self.men) & relative_rank(color, 0)),
        ]
    }

    /// A bit for each kind of piece that the enemy threatens to win, and for each kind of safe check
    /// that it has on the board.
    #[inline(always)]
    fn board_threats(&self) -> [usize; 8] {
        let Lookout { own, enemy, .. } = self;
        let loose = enemy.all() & !own.all();
        let safe = !own.all() & !self.enemy_men();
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

    /// How much of the board the viewer covers, and how many holes the enemy holds in its camp.
    #[inline(always)]
    fn space(&self) -> [usize; 2] {
        let camp = self.view.color.pick(0x00ff_ffff, 0xffff_ff00_0000_0000);
        let holes = camp & self.enemy.by_pieces & !self.own.by_pieces & !self.position.occupied();
        let cover = self.own.by_pieces.count_ones().saturating_sub(16);
        [cover.min(31) as usize, holes.count_ones().min(7) as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::Color::{Black, White};

    #[test]
    fn a_fork_counts_double_when_its_piece_is_held() {
        // A knight on c7 would fork king and rook, and a pawn on g5 the knight and the bishop.
        let fen = "r3k3/8/5n1b/8/7P/8/8/4K3[N] w";
        assert_eq!(Family::Forks.active(fen, Black), [[2, 0, 1, 1, 0, 0]]);
    }

    #[test]
    fn pins_and_promotions_are_seen() {
        let fen = "k3r3/8/8/8/8/8/1p2N~3/4K3 w";
        assert_eq!(Family::Pins.active(fen, White), [[0, 1, 0, 0, 0, 0, 1, 1]]);
    }
}
