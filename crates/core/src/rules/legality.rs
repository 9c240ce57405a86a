//! Whether one given move is legal, and if not, why.

use super::{
    Move, MoveError, Position, Role, attacks,
    bitboard::{BACK_RANKS, Bitboard, forward, relative_rank},
    movegen::MoveSink,
};

/// Looks for one move among those generated.
struct MoveFinder {
    wanted: Move,
    found: bool,
}

impl MoveSink for MoveFinder {
    #[inline(always)]
    fn one(&mut self, _: Role, mv: Move) {
        self.found |= mv == self.wanted;
    }
}

impl Position {
    /// Whether `mv` is legal. It may be any 16 bits, as after a TT collision. `danger` is
    /// [`Position::king_danger`].
    #[inline(always)]
    pub(crate) fn is_legal(&self, mv: Move, danger: Bitboard) -> bool {
        let (from, to) = (mv.origin(), mv.to());
        if let Some(role) = mv.dropped() {
            return from == to && self.drop_targets(role) & to.bit() != 0;
        }
        if !mv.is_plain() {
            return self.is_generated(mv, danger);
        }
        let allowed = match self.role_at(from) {
            Some(Role::King) => !danger,
            Some(Role::Pawn) => self.evasion_targets() & self.pin_line(from) & !BACK_RANKS,
            _ => self.evasion_targets() & self.pin_line(from),
        };
        self.side(self.turn) & from.bit() != 0 && self.reach(mv) & allowed & to.bit() != 0
    }

    /// The slow legality test by move generation, for castling, promotion and en passant.
    #[inline(never)]
    fn is_generated(&self, mv: Move, danger: Bitboard) -> bool {
        let mut finder = MoveFinder {
            wanted: mv,
            found: false,
        };
        self.generate::<true, true>(danger, &mut finder);
        finder.found
    }

    /// The pseudo-legal target squares of the piece that `mv` moves.
    #[inline(always)]
    fn reach(&self, mv: Move) -> Bitboard {
        let (us, from, occupied) = (self.turn, mv.origin(), self.occupied());
        match self.mover(mv) {
            Role::Pawn => {
                let push = forward(us, from.bit()) & !occupied;
                let may_go_on = push & relative_rank(us, 2) & !forward(us, self.dropped_pawns);
                push | forward(us, may_go_on) & !occupied | attacks::pawn(us, from) & self.side(!us)
            }
            role => attacks::of(us, role, from, occupied) & !self.side(us),
        }
    }

    pub(super) fn require_legal(&self, mv: Move) -> Result<Move, MoveError> {
        if self.is_legal(mv, self.king_danger()) {
            return Ok(mv);
        }
        let reason = match mv.dropped() {
            Some(role) => self.why_no_drop(role, mv),
            None => self.why_no_move(mv),
        };
        Err(MoveError::Illegal {
            text: mv.to_string(),
            reason,
        })
    }

    fn why_no_drop(&self, role: Role, mv: Move) -> String {
        if self.pocket(self.turn, role) == 0 {
            format!("{} has no {role} in the pocket", self.turn)
        } else if self.role_at(mv.to()).is_some() {
            format!("{} is occupied", mv.to())
        } else if role == Role::Pawn && mv.to().bit() & BACK_RANKS != 0 {
            "a pawn cannot be dropped on the first or eighth rank".to_owned()
        } else {
            "it leaves the king in check".to_owned()
        }
    }

    fn why_no_move(&self, mv: Move) -> String {
        let (from, to, role) = (mv.origin(), mv.to(), self.mover(mv));
        let promotes = role == Role::Pawn && to.bit() & BACK_RANKS != 0;
        if self.side(self.turn) & from.bit() == 0 {
            format!("{} has no piece on {from}", self.turn)
        } else if mv.is_castle() {
            "castling needs the right, a free path, and no attack on the king's squares".to_owned()
        } else if self.dropped_pawns & from.bit() != 0 && from.index() ^ to.index() == 16 {
            "a dropped pawn cannot double-step under the strict rules".to_owned()
        } else if self.reach(mv) & to.bit() == 0 && !mv.is_en_passant() {
            format!("the {role} on {from} cannot move to {to}")
        } else if promotes && mv.promotion().is_none() {
            "it names no piece to promote to".to_owned()
        } else if !promotes && mv.promotion().is_some() {
            "only a pawn that reaches the last rank promotes".to_owned()
        } else {
            "it leaves the king in check".to_owned()
        }
    }
}
