//! Legal move generation, in parts that a search can ask for one at a time.

use std::hint::select_unpredictable;

use super::{
    Move, Position, Role, Square, attacks,
    bitboard::{
        BACK_RANKS, Bitboard, FILE_A, FILE_H, first, forward, has_several, relative_rank, squares,
    },
    position::CASTLINGS,
};

/// More than the legal moves of any position, hand-made ones included.
pub(crate) const MAX_MOVES: usize = 1024;

const UNDERPROMOTIONS: [Role; 3] = [Role::Knight, Role::Rook, Role::Bishop];

/// Receives generated moves. Targets come as bitboards, so that perft can count them in bulk.
pub(crate) trait MoveSink {
    fn one(&mut self, role: Role, mv: Move);

    #[inline(always)]
    fn piece_moves(&mut self, role: Role, from: Square, targets: Bitboard) {
        for to in squares(targets) {
            self.one(role, Move::plain(from, to));
        }
    }

    /// Pawn moves to `targets`, each from the square `step` indices before its target.
    #[inline(always)]
    fn pawn_moves(&mut self, step: i8, targets: Bitboard) {
        for to in squares(targets) {
            self.one(Role::Pawn, Move::plain(to.offset(-step), to));
        }
    }

    #[inline(always)]
    fn drops(&mut self, role: Role, targets: Bitboard) {
        for to in squares(targets) {
            self.one(role, Move::drop(role, to));
        }
    }
}

impl MoveSink for Vec<Move> {
    #[inline(always)]
    fn one(&mut self, _: Role, mv: Move) {
        self.push(mv);
    }
}

impl Position {
    /// Every legal move and drop.
    pub fn legal_moves(&self) -> Vec<Move> {
        let mut moves = Vec::with_capacity(128);
        self.generate_all(&mut moves);
        moves
    }

    #[doc(hidden)]
    pub fn is_checkmate(&self) -> bool {
        self.is_check() && self.legal_moves().is_empty()
    }

    #[inline(always)]
    pub(super) fn generate_all(&self, sink: &mut impl MoveSink) {
        self.generate::<true, true>(self.king_danger(), sink);
        for role in Role::DROPPABLE {
            sink.drops(role, self.drop_targets(role));
        }
    }

    /// Board moves: captures and promotions if `NOISY`, the others if `QUIET`.
    /// `danger` is [`Position::king_danger`].
    #[inline(always)]
    pub(crate) fn generate<const NOISY: bool, const QUIET: bool>(
        &self,
        danger: Bitboard,
        sink: &mut impl MoveSink,
    ) {
        let (us, king, occupied) = (self.turn, self.king(self.turn), self.occupied());
        let wanted = if NOISY { self.side(!us) } else { 0 } | if QUIET { !occupied } else { 0 };
        sink.piece_moves(Role::King, king, attacks::king(king) & wanted & !danger);

        let evasions = self.evasion_targets();
        if evasions == 0 {
            return;
        }
        self.generate_pawn_moves::<NOISY, QUIET>(evasions, sink);
        let targets = wanted & evasions;
        for from in squares(self.pieces(us, Role::Knight) & !self.pinned) {
            sink.piece_moves(Role::Knight, from, attacks::knight(from) & targets);
        }
        for from in squares(self.pieces(us, Role::Bishop)) {
            sink.piece_moves(
                Role::Bishop,
                from,
                attacks::bishop(from, occupied) & targets & self.pin_line(from),
            );
        }
        for from in squares(self.pieces(us, Role::Rook)) {
            sink.piece_moves(
                Role::Rook,
                from,
                attacks::rook(from, occupied) & targets & self.pin_line(from),
            );
        }
        for from in squares(self.pieces(us, Role::Queen)) {
            let reach = attacks::bishop(from, occupied) | attacks::rook(from, occupied);
            sink.piece_moves(Role::Queen, from, reach & targets & self.pin_line(from));
        }
        if QUIET && self.castling != 0 {
            for index in [us as usize * 2, us as usize * 2 + 1] {
                if self.can_castle(index, danger) {
                    sink.one(Role::King, CASTLINGS[index]);
                }
            }
        }
    }

    #[inline(always)]
    fn generate_pawn_moves<const NOISY: bool, const QUIET: bool>(
        &self,
        evasions: Bitboard,
        sink: &mut impl MoveSink,
    ) {
        let (us, king, empty) = (self.turn, self.king(self.turn), !self.occupied());
        let pawns = self.pieces(us, Role::Pawn);
        let step: i8 = us.pick(8, -8);

        let pushers = pawns & (!self.pinned | FILE_A << king.file());
        let pushes = forward(us, pushers) & empty;
        if QUIET {
            let may_go_on = pushes & relative_rank(us, 2) & !forward(us, self.dropped_pawns);
            sink.pawn_moves(step, pushes & evasions & !BACK_RANKS);
            sink.pawn_moves(2 * step, forward(us, may_go_on) & empty & evasions);
        }
        if !NOISY {
            return;
        }

        // A pinned pawn captures along its pin if it starts and ends on the king's diagonals.
        let (free, diagonals) = (pawns & !self.pinned, attacks::diagonals(king));
        let pinned = pawns & self.pinned & diagonals;
        let victims = self.side(!us) & evasions;
        let west = victims
            & (forward(us, (free & !FILE_A) >> 1)
                | forward(us, (pinned & !FILE_A) >> 1) & diagonals);
        let east = victims
            & (forward(us, (free & !FILE_H) << 1)
                | forward(us, (pinned & !FILE_H) << 1) & diagonals);
        sink.pawn_moves(step - 1, west & !BACK_RANKS);
        sink.pawn_moves(step + 1, east & !BACK_RANKS);

        if (pushes | west | east) & BACK_RANKS != 0 {
            for (step, targets) in [
                (step, pushes & evasions),
                (step - 1, west),
                (step + 1, east),
            ] {
                for to in squares(targets & BACK_RANKS) {
                    sink.one(Role::Pawn, Move::promote(to.offset(-step), to, Role::Queen));
                    for role in UNDERPROMOTIONS {
                        sink.one(Role::Pawn, Move::promote(to.offset(-step), to, role));
                    }
                }
            }
        }
        if let Some(to) = self.en_passant {
            for from in squares(self.en_passant_capturers(to)) {
                sink.one(Role::Pawn, Move::en_passant(from, to));
            }
        }
    }

    /// Where the side to move may drop a piece of this kind. A drop never exposes the king.
    #[inline(always)]
    pub(crate) fn drop_targets(&self, role: Role) -> Bitboard {
        let barred = self.occupied() | if role == Role::Pawn { BACK_RANKS } else { 0 };
        select_unpredictable(
            self.pocket(self.turn, role) > 0,
            self.evasion_targets() & !barred,
            0,
        )
    }

    /// The check mask: where a piece other than the king must land to end a check; everywhere if
    /// there is none.
    #[inline(always)]
    pub(super) fn evasion_targets(&self) -> Bitboard {
        if self.checkers == 0 {
            !0
        } else if has_several(self.checkers) {
            0
        } else {
            self.checkers | attacks::between(self.king(self.turn), first(self.checkers))
        }
    }

    /// The line that a pinned piece must stay on; everywhere if it is not pinned.
    #[inline(always)]
    pub(super) fn pin_line(&self, from: Square) -> Bitboard {
        if self.pinned & from.bit() == 0 {
            !0
        } else {
            attacks::ray_from(self.king(self.turn), from)
        }
    }

    /// Whether `CASTLINGS[index]`, a move of the side to move, is legal.
    #[inline(always)]
    fn can_castle(&self, index: usize, danger: Bitboard) -> bool {
        let mv = CASTLINGS[index];
        let (rook_from, rook_to) = mv.castling_rook();
        self.castling >> index & 1 == 1
            && attacks::between(mv.origin(), rook_from) & self.occupied() == 0
            && (mv.origin().bit() | rook_to.bit() | mv.to().bit()) & danger == 0
    }

    /// The pawns that can legally take the enemy pawn that skipped the square `to`.
    #[inline(always)]
    pub(super) fn en_passant_capturers(&self, to: Square) -> Bitboard {
        let us = self.turn;
        let mut capturers = 0;
        for from in squares(attacks::pawn(!us, to) & self.pieces(us, Role::Pawn)) {
            let victim = Move::en_passant(from, to).en_passant_victim();
            let occupied = self.occupied() ^ from.bit() ^ victim.bit() | to.bit();
            if self.attackers(self.king(us), occupied) & self.side(!us) & occupied == 0 {
                capturers |= from.bit();
            }
        }
        capturers
    }
}
