//! Making a move, with incremental updates of the Zobrist hash.

use std::hint::select_unpredictable;

use super::{
    Color, Move, MoveError, Position, Role, RuleSet, Square, attacks, bitboard::relative_rank,
    zobrist,
};

/// By square: the castling rights that are lost when a move starts or ends there.
static RIGHTS_LOST: [u8; 64] = {
    let mut lost = [0; 64];
    (lost[7], lost[0], lost[4]) = (1, 2, 3);
    (lost[63], lost[56], lost[60]) = (4, 8, 12);
    lost
};

impl Position {
    /// The position after a move.
    ///
    /// # Errors
    /// If the move is not legal here.
    pub fn play(&self, mv: Move) -> Result<Position, MoveError> {
        self.require_legal(mv)?;
        let mut next = *self;
        next.make(mv);
        Ok(next)
    }

    /// Plays a move that is known to be legal.
    #[inline(always)]
    pub(crate) fn make(&mut self, mv: Move) {
        let (us, to, role) = (self.turn, mv.to(), self.mover(mv));
        self.halfmove_clock = if role == Role::Pawn {
            0
        } else {
            self.halfmove_clock.saturating_add(1)
        };
        if mv.is_drop() {
            self.take_from_pocket(us, role);
            self.put(us, role, to);
            if self.rules == RuleSet::Strict && role == Role::Pawn {
                self.dropped_pawns |= to.bit() & relative_rank(us, 1);
            }
        } else {
            self.move_piece(mv, role);
        }
        self.fullmove = self.fullmove.saturating_add(us as u32);
        self.make_null();
        if role == Role::Pawn && mv.origin().index() ^ to.index() == 16 {
            self.set_en_passant(mv.en_passant_victim());
        }
    }

    /// The key after `mv`, for prefetching. It is wrong if the move changes a castling right, en
    /// passant or a promoted piece.
    #[inline(always)]
    pub(crate) fn likely_key_after(&self, mv: Move) -> u64 {
        let (us, to, role) = (self.turn, mv.to(), self.mover(mv));
        let (held, placed) = (
            zobrist::pocket(us, role),
            zobrist::piece(us, role, mv.origin()),
        );
        let victim = self.role_at(to);
        let kind = victim.unwrap_or(Role::King);
        let capture = zobrist::pocket(us, kind).wrapping_sub(zobrist::piece(!us, kind, to));
        self.hash
            .wrapping_sub(select_unpredictable(mv.is_drop(), held, placed))
            .wrapping_add(zobrist::piece(us, role, to))
            .wrapping_add(select_unpredictable(victim.is_some(), capture, 0))
            .wrapping_add(zobrist::BLACK_TO_MOVE)
    }

    #[inline(always)]
    fn move_piece(&mut self, mv: Move, role: Role) {
        let (us, from, to) = (self.turn, mv.origin(), mv.to());
        if let Some(victim) = self.role_at(to) {
            self.capture(victim, to);
        }
        self.remove(us, role, from);
        self.put(us, mv.promotion().unwrap_or(role), to);
        if self.is_promoted(from) {
            self.unmark_promoted(from);
            self.mark_promoted(to);
        }
        if !mv.is_plain() {
            if mv.is_castle() {
                let (rook_from, rook_to) = mv.castling_rook();
                self.remove(us, Role::Rook, rook_from);
                self.put(us, Role::Rook, rook_to);
            } else if mv.is_en_passant() {
                self.capture(Role::Pawn, mv.en_passant_victim());
            } else {
                self.mark_promoted(to);
            }
        }
        self.dropped_pawns &= !(from.bit() | to.bit());
        self.set_castling(self.castling & !(RIGHTS_LOST[from.index()] | RIGHTS_LOST[to.index()]));
    }

    #[inline(always)]
    fn capture(&mut self, victim: Role, at: Square) {
        self.remove(!self.turn, victim, at);
        if self.is_promoted(at) {
            self.unmark_promoted(at);
            self.add_to_pocket(self.turn, Role::Pawn);
        } else {
            self.add_to_pocket(self.turn, victim);
        }
        self.halfmove_clock = 0;
    }

    /// The null move: hands the turn to the other side.
    #[inline(always)]
    pub(crate) fn make_null(&mut self) {
        if let Some(square) = self.en_passant.take() {
            self.hash = self.hash.wrapping_sub(zobrist::en_passant(square));
        }
        self.turn = !self.turn;
        self.hash = self.hash.wrapping_add(zobrist::BLACK_TO_MOVE);
        self.find_checks_and_pins();
    }

    #[inline(always)]
    pub(super) fn find_checks_and_pins(&mut self) {
        let (us, king) = (self.turn, self.king(self.turn));
        let (slider_checks, blockers) = self.slider_checks_and_blockers(us);
        let contact_checks = attacks::pawn(us, king) & self.all(Role::Pawn)
            | attacks::knight(king) & self.all(Role::Knight);
        self.checkers = slider_checks | contact_checks & self.side(!us);
        self.pinned = blockers & self.side(us);
    }

    /// Records the square that an enemy pawn has just skipped, if a capture there is legal.
    #[inline(always)]
    pub(super) fn set_en_passant(&mut self, skipped: Square) {
        if self.en_passant_capturers(skipped) != 0 {
            self.en_passant = Some(skipped);
            self.hash = self.hash.wrapping_add(zobrist::en_passant(skipped));
        }
    }

    #[inline(always)]
    pub(super) fn set_castling(&mut self, rights: u8) {
        self.hash = self
            .hash
            .wrapping_sub(zobrist::castling(self.castling))
            .wrapping_add(zobrist::castling(rights));
        self.castling = rights;
    }

    #[inline(always)]
    pub(super) fn put(&mut self, color: Color, role: Role, at: Square) {
        self.by_role[role as usize] |= at.bit();
        self.by_color[color as usize] |= at.bit();
        self.roles[at.index()] = Some(role);
        self.hash = self.hash.wrapping_add(zobrist::piece(color, role, at));
    }

    #[inline(always)]
    fn remove(&mut self, color: Color, role: Role, at: Square) {
        self.by_role[role as usize] ^= at.bit();
        self.by_color[color as usize] ^= at.bit();
        self.roles[at.index()] = None;
        self.hash = self.hash.wrapping_sub(zobrist::piece(color, role, at));
    }

    #[inline(always)]
    pub(super) fn mark_promoted(&mut self, at: Square) {
        self.promoted |= at.bit();
        self.hash = self.hash.wrapping_add(zobrist::promoted(at));
    }

    #[inline(always)]
    fn unmark_promoted(&mut self, at: Square) {
        self.promoted ^= at.bit();
        self.hash = self.hash.wrapping_sub(zobrist::promoted(at));
    }

    #[inline(always)]
    pub(super) fn add_to_pocket(&mut self, color: Color, role: Role) {
        self.pockets[color as usize][role as usize] += 1;
        self.hash = self.hash.wrapping_add(zobrist::pocket(color, role));
    }

    #[inline(always)]
    fn take_from_pocket(&mut self, color: Color, role: Role) {
        self.pockets[color as usize][role as usize] -= 1;
        self.hash = self.hash.wrapping_sub(zobrist::pocket(color, role));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_likely_key_is_right_for_drops_captures_and_plain_moves() {
        let fen = "r5k1/5ppp/8/3q4/8/2N5/6P1/R5K1[Pnb] w";
        let white = Position::from_fen(fen, RuleSet::Lichess).unwrap();
        let black = white.play(white.parse_uci("a1a2").unwrap()).unwrap();
        for position in [white, black] {
            for mv in position.legal_moves() {
                let key = position.play(mv).unwrap().key();
                assert_eq!(position.likely_key_after(mv), key, "{mv}");
            }
        }
    }
}
