//! The state of a game at one moment, and what can be read off it.

use super::{
    Color, Move, Piece, Role, RuleSet, Square, attacks,
    bitboard::{Bitboard, first, has_several, squares},
    zobrist,
};

/// A playable position: board, pockets, side to move, rights, clocks and rule set.
///
/// It displays as a diagram. It is small enough to copy for each move.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Position {
    pub(super) by_role: [Bitboard; 6],
    pub(super) by_color: [Bitboard; 2],
    pub(super) roles: [Option<Role>; 64],
    /// Promoted pieces, which go into a pocket as pawns when captured.
    pub(super) promoted: Bitboard,
    /// Pawns that may not double-step because they were dropped. Empty under Lichess rules.
    pub(super) dropped_pawns: Bitboard,
    pub(super) hash: u64,
    /// The pieces that check the side to move.
    pub(super) checkers: Bitboard,
    /// The pieces of the side to move that shield its king from a slider.
    pub(super) pinned: Bitboard,
    /// Pocket counts by colour and role, padded with zeros to a word. The king's is always 0.
    pub(super) pockets: [[u8; 8]; 2],
    pub(super) turn: Color,
    /// Castling rights: one bit for each of [`CASTLINGS`].
    pub(super) castling: u8,
    /// The en passant square, set only while the capture is legal.
    pub(super) en_passant: Option<Square>,
    pub(super) rules: RuleSet,
    pub(super) halfmove_clock: u16,
    pub(super) fullmove: u32,
}

/// The four castling moves, in the order of `KQkq`.
pub(super) const CASTLINGS: [Move; 4] = {
    const fn castle(from: u32, to: u32) -> Move {
        Move::castle(Square::from_index(from), Square::from_index(to))
    }
    [castle(4, 6), castle(4, 2), castle(60, 62), castle(60, 58)]
};

impl Position {
    /// An empty board, for the FEN reader to fill.
    pub(super) fn empty(rules: RuleSet) -> Position {
        Position {
            by_role: [0; 6],
            by_color: [0; 2],
            roles: [None; 64],
            promoted: 0,
            dropped_pawns: 0,
            hash: zobrist::rules(rules).wrapping_add(zobrist::castling(0)),
            checkers: 0,
            pinned: 0,
            pockets: [[0; 8]; 2],
            turn: Color::White,
            castling: 0,
            en_passant: None,
            rules,
            halfmove_clock: 0,
            fullmove: 1,
        }
    }

    /// The side to move.
    #[inline(always)]
    pub fn turn(&self) -> Color {
        self.turn
    }

    /// The rules that this position is played by.
    pub fn rules(&self) -> RuleSet {
        self.rules
    }

    /// The number of the move being played, from 1.
    pub fn fullmove(&self) -> u32 {
        self.fullmove
    }

    /// The piece that stands on a square.
    #[inline(always)]
    pub fn piece_at(&self, square: Square) -> Option<Piece> {
        let color = if self.side(Color::White) & square.bit() != 0 {
            Color::White
        } else {
            Color::Black
        };
        self.role_at(square).map(|role| Piece { color, role })
    }

    /// Whether the piece on a square came from a promotion.
    #[inline(always)]
    pub fn is_promoted(&self, square: Square) -> bool {
        self.promoted & square.bit() != 0
    }

    /// How many pieces of one kind a side holds.
    #[inline(always)]
    pub fn pocket(&self, color: Color, role: Role) -> u8 {
        self.pockets[color as usize][role as usize]
    }

    /// A side's pocket as one word, with a byte for each role. The pawns' is the lowest.
    #[inline(always)]
    pub(crate) fn pocket_counts(&self, color: Color) -> u64 {
        u64::from_le_bytes(self.pockets[color as usize])
    }

    /// Where a side's king stands.
    #[inline(always)]
    pub fn king(&self, color: Color) -> Square {
        first(self.pieces(color, Role::King))
    }

    /// Whether the side to move is in check.
    #[inline(always)]
    pub fn is_check(&self) -> bool {
        self.checkers != 0
    }

    /// Whether a move takes a piece.
    #[inline(always)]
    pub fn is_capture(&self, mv: Move) -> bool {
        self.role_at(mv.to()).is_some() || mv.is_en_passant()
    }

    /// The squares that the piece on `square` attacks or defends; none if the square is empty.
    #[doc(hidden)]
    pub fn attacked_from(&self, square: Square) -> impl Iterator<Item = Square> + use<> {
        let attacked = |piece: Piece| attacks::of(piece.color, piece.role, square, self.occupied());
        squares(self.piece_at(square).map_or(0, attacked))
    }

    /// The Zobrist key, which is equal for positions that repeat each other.
    #[doc(hidden)]
    #[inline(always)]
    pub fn key(&self) -> u64 {
        self.hash
    }

    /// Whether the two count as the same position for a draw by repetition.
    pub(super) fn repeats(&self, other: &Position) -> bool {
        let identity = |p: &Position| {
            (
                p.by_role,
                p.by_color,
                p.promoted,
                p.pockets,
                p.turn,
                p.castling,
                p.en_passant,
            )
        };
        self.hash == other.hash && identity(self) == identity(other)
    }

    /// Whether the 50-move rule draws, unless this is mate.
    #[inline(always)]
    pub(crate) fn fifty_moves_passed(&self) -> bool {
        self.halfmove_clock >= 100 && self.rules == RuleSet::Strict
    }

    #[inline(always)]
    pub(crate) fn role_at(&self, square: Square) -> Option<Role> {
        self.roles[square.index()]
    }

    /// The kind of piece that a legal move moves or drops.
    #[inline(always)]
    pub(crate) fn mover(&self, mv: Move) -> Role {
        // A drop's origin is empty, so the lower of the two is the mover. That takes no branch.
        let on_board = self
            .role_at(mv.origin())
            .map_or(Role::ALL.len() as u8, |role| role as u8);
        Role::from_index(on_board.min(mv.role_if_drop() as u8))
    }

    #[inline(always)]
    pub(crate) fn all(&self, role: Role) -> Bitboard {
        self.by_role[role as usize]
    }

    #[inline(always)]
    pub(crate) fn side(&self, color: Color) -> Bitboard {
        self.by_color[color as usize]
    }

    #[inline(always)]
    pub(crate) fn pieces(&self, color: Color, role: Role) -> Bitboard {
        self.side(color) & self.all(role)
    }

    #[inline(always)]
    pub(crate) fn promoted(&self) -> Bitboard {
        self.promoted
    }

    #[inline(always)]
    pub(crate) fn occupied(&self) -> Bitboard {
        self.by_color[0] | self.by_color[1]
    }

    /// Bishops and queens of both sides.
    #[inline(always)]
    pub(crate) fn diagonal_sliders(&self) -> Bitboard {
        self.all(Role::Bishop) | self.all(Role::Queen)
    }

    /// Rooks and queens of both sides.
    #[inline(always)]
    pub(crate) fn orthogonal_sliders(&self) -> Bitboard {
        self.all(Role::Rook) | self.all(Role::Queen)
    }

    /// The pieces of both sides that attack `square` when `occupied` blocks the sliders.
    #[inline(always)]
    pub(crate) fn attackers(&self, square: Square, occupied: Bitboard) -> Bitboard {
        attacks::pawn(Color::White, square) & self.pieces(Color::Black, Role::Pawn)
            | attacks::pawn(Color::Black, square) & self.pieces(Color::White, Role::Pawn)
            | attacks::knight(square) & self.all(Role::Knight)
            | attacks::king(square) & self.all(Role::King)
            | attacks::bishop(square, occupied) & self.diagonal_sliders()
            | attacks::rook(square, occupied) & self.orthogonal_sliders()
    }

    /// The squares that `color` attacks along diagonals, and along ranks and files. Sliders see
    /// through the enemy king, which cannot step back along their line. `sliders` is
    /// [`attacks::sliders`], or a faster version of it.
    #[inline(always)]
    pub(crate) fn slider_attacks(
        &self,
        color: Color,
        sliders: impl Fn(Bitboard, Bitboard, Bitboard) -> [Bitboard; 2],
    ) -> [Bitboard; 2] {
        sliders(
            self.side(color) & self.diagonal_sliders(),
            self.side(color) & self.orthogonal_sliders(),
            self.occupied() ^ self.pieces(!color, Role::King),
        )
    }

    /// The squares that the king of the side to move may not step on.
    #[inline(always)]
    pub(crate) fn king_danger(&self) -> Bitboard {
        let them = !self.turn;
        let [diagonal, orthogonal] = self.slider_attacks(them, attacks::sliders);
        let leapers = attacks::pawns(them, self.pieces(them, Role::Pawn))
            | attacks::knights(self.pieces(them, Role::Knight))
            | attacks::king(self.king(them));
        leapers | diagonal | orthogonal
    }

    /// The enemy sliders that check the king of `color`, and the blockers: pieces of either side
    /// that stand alone between that king and an enemy slider.
    #[inline(always)]
    pub(crate) fn slider_checks_and_blockers(&self, color: Color) -> (Bitboard, Bitboard) {
        let king = self.king(color);
        let aimed = attacks::diagonals(king) & self.diagonal_sliders()
            | attacks::orthogonals(king) & self.orthogonal_sliders();
        let (mut checks, mut blockers) = (0, 0);
        for slider in squares(aimed & self.side(!color)) {
            let in_the_way = attacks::between(king, slider) & self.occupied();
            checks |= if in_the_way == 0 { slider.bit() } else { 0 };
            blockers |= if has_several(in_the_way) {
                0
            } else {
                in_the_way
            };
        }
        (checks, blockers)
    }
}
