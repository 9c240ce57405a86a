//! Moves and drops, packed into 16 bits.

use std::fmt;

use super::{Role, Square};

/// A move or a drop. It displays as UCI, with castling as `e1g1`.
///
/// Moves come from a [`Position`](super::Position), and mean something only there.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Move(u16);

// Bits 0-5 hold the target, 6-11 the origin (the target again for a drop), 12-15 one of these
// kinds. Self-play files store these bits.
const PLAIN: u16 = 0;
const CASTLE: u16 = 1;
const EN_PASSANT: u16 = 2;
/// A promotion's kind is this plus the new role's index: 4 to 7.
const PROMOTION: u16 = 3;
/// A drop's kind is this plus the dropped role's index: 8 to 12.
const DROP: u16 = 8;

impl Move {
    /// Stands for "no move" in tables; legal nowhere.
    pub(crate) const NONE: Move = Move(0);

    #[inline(always)]
    const fn pack(kind: u16, from: Square, to: Square) -> Move {
        Move(kind << 12 | (from.index() as u16) << 6 | to.index() as u16)
    }

    #[inline(always)]
    pub(crate) const fn plain(from: Square, to: Square) -> Move {
        Move::pack(PLAIN, from, to)
    }

    /// A castling move, given as the king's origin and target.
    #[inline(always)]
    pub(crate) const fn castle(from: Square, to: Square) -> Move {
        Move::pack(CASTLE, from, to)
    }

    #[inline(always)]
    pub(crate) const fn en_passant(from: Square, to: Square) -> Move {
        Move::pack(EN_PASSANT, from, to)
    }

    #[inline(always)]
    pub(crate) const fn promote(from: Square, to: Square, role: Role) -> Move {
        Move::pack(PROMOTION + role as u16, from, to)
    }

    #[inline(always)]
    pub(crate) const fn drop(role: Role, to: Square) -> Move {
        Move::pack(DROP + role as u16, to, to)
    }

    #[doc(hidden)]
    #[inline(always)]
    pub const fn from_bits(bits: u16) -> Move {
        Move(bits)
    }

    #[doc(hidden)]
    #[inline(always)]
    pub const fn bits(self) -> u16 {
        self.0
    }

    #[inline(always)]
    const fn kind(self) -> u16 {
        self.0 >> 12
    }

    /// The square that the piece leaves; none for a drop.
    #[inline(always)]
    pub fn from(self) -> Option<Square> {
        (!self.is_drop()).then_some(self.origin())
    }

    /// The square that the piece lands on; in castling, the king's.
    #[inline(always)]
    pub const fn to(self) -> Square {
        Square::from_index(self.0 as u32)
    }

    /// The kind of piece that a drop takes from the pocket.
    #[inline(always)]
    pub fn dropped(self) -> Option<Role> {
        self.is_drop().then_some(self.role_if_drop())
    }

    /// The dropped role, without a branch; the king for a board move.
    #[inline(always)]
    pub(super) fn role_if_drop(self) -> Role {
        static ROLES: [Role; 16] = {
            let (mut roles, mut role) = ([Role::King; 16], 0);
            while role < Role::DROPPABLE.len() {
                roles[DROP as usize + role] = Role::DROPPABLE[role];
                role += 1;
            }
            roles
        };
        ROLES[usize::from(self.kind())]
    }

    /// The kind of piece that a pawn becomes.
    #[inline(always)]
    pub fn promotion(self) -> Option<Role> {
        if self.kind() & !3 == PROMOTION + 1 {
            Some(Role::from_index((self.kind() - PROMOTION) as u8))
        } else {
            None
        }
    }

    /// UCI as the Lichess game stream writes it, with castling as `e1h1`.
    pub fn lichess_uci(self) -> String {
        if self.is_castle() {
            format!("{}{}", self.origin(), self.castling_rook().0)
        } else {
            self.to_string()
        }
    }

    /// The origin of a board move, and the target of a drop.
    #[inline(always)]
    pub(crate) const fn origin(self) -> Square {
        Square::from_index(self.0 as u32 >> 6)
    }

    #[inline(always)]
    pub(crate) const fn is_drop(self) -> bool {
        self.kind() >= DROP
    }

    /// A board move that is no castling, promotion or en passant capture.
    #[inline(always)]
    pub(crate) const fn is_plain(self) -> bool {
        self.kind() == PLAIN
    }

    #[inline(always)]
    pub(crate) const fn is_castle(self) -> bool {
        self.kind() == CASTLE
    }

    #[inline(always)]
    pub(crate) const fn is_en_passant(self) -> bool {
        self.kind() == EN_PASSANT
    }

    /// Where the rook of a castling move starts and lands.
    #[inline(always)]
    pub(crate) const fn castling_rook(self) -> (Square, Square) {
        let to = self.to();
        if to.file() == 6 {
            (to.offset(1), to.offset(-1))
        } else {
            (to.offset(-2), to.offset(1))
        }
    }

    /// Where the pawn stands that an en passant capture takes.
    #[inline(always)]
    pub(crate) const fn en_passant_victim(self) -> Square {
        Square::from_index(self.to().index() as u32 ^ 8)
    }
}

impl fmt::Display for Move {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.dropped(), self.promotion()) {
            (Some(role), _) => write!(f, "{}@{}", role.letter(), self.to()),
            (_, Some(role)) => write!(
                f,
                "{}{}{}",
                self.origin(),
                self.to(),
                role.letter().to_ascii_lowercase()
            ),
            _ => write!(f, "{}{}", self.origin(), self.to()),
        }
    }
}

impl fmt::Debug for Move {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Why a move was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MoveError {
    #[error("{0:?} is not a UCI move such as e2e4, e7e8q or N@f3")]
    NotUci(String),
    #[error("{0:?} is not a SAN move such as Nf3, exd8=Q or N@f3")]
    NotSan(String),
    #[error("{text} is illegal: {reason}")]
    Illegal { text: String, reason: String },
    #[error("{0} is ambiguous: name the file or rank that the piece comes from")]
    Ambiguous(String),
}
