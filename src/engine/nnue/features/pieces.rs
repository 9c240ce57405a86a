//! The inputs that stand for the men: each piece on its square, and each place in a pocket.

use crate::rules::{Color, Move, Position, Role, Square, bitboard::squares};

/// The men have a set of inputs for each zone that the viewer's king can be in.
pub const KING_ZONES: usize = 4;
pub const ZONE_INPUTS: usize = 2 * SIDE_INPUTS;
pub const SIDE_INPUTS: usize = BOARD_INPUTS + 32;
pub const BOARD_INPUTS: usize = 6 * 64;

/// By role: the first of its pocket inputs ("at least 1", "at least 2", ...), and how many it has.
pub const POCKET_SLOTS: [(u16, u8); 6] = [(0, 16), (16, 4), (20, 4), (24, 4), (28, 2), (0, 0)];
/// For what a hand-made pocket holds beyond that.
const SPARE_SLOT: u16 = 30;

/// A man on the board or in a pocket.
#[derive(Clone, Copy)]
pub(in crate::engine::nnue) struct Man {
    color: Color,
    place: u16,
}

impl Man {
    #[inline(always)]
    fn on_board(color: Color, role: Role, square: Square) -> Man {
        Man {
            color,
            place: role as u16 * 64 + square.index() as u16,
        }
    }

    /// The piece that has `below` others of its kind under it in the pocket.
    #[inline(always)]
    fn in_pocket(color: Color, role: Role, below: u8) -> Man {
        let (first, slots) = POCKET_SLOTS[role as usize];
        Man {
            color,
            place: BOARD_INPUTS as u16
                + if below < slots {
                    first + u16::from(below)
                } else {
                    SPARE_SLOT
                },
        }
    }
}

#[inline(always)]
pub(in crate::engine::nnue) fn for_each_man(position: &Position, mut visit: impl FnMut(Man)) {
    for color in Color::ALL {
        for square in squares(position.side(color)) {
            visit(Man::on_board(
                color,
                position.role_at(square).unwrap_or(Role::King),
                square,
            ));
        }
        for role in Role::DROPPABLE {
            for below in 0..position.pocket(color, role) {
                visit(Man::in_pocket(color, role, below));
            }
        }
    }
}

/// How one side sees the board: from its own back rank, mirrored so that its king is on the right.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::engine::nnue) struct View {
    pub(in crate::engine::nnue) color: Color,
    /// Turns a square into the one that is seen, by exclusive or.
    pub(in crate::engine::nnue) flip: u8,
    zone: u8,
}

impl View {
    pub(in crate::engine::nnue) const BLANK: View = View {
        color: Color::White,
        flip: 0,
        zone: 0,
    };

    #[inline(always)]
    pub(in crate::engine::nnue) fn new(position: &Position, color: Color) -> View {
        let king = position.king(color);
        let flip = color.pick(0, 56) | if king.file() < 4 { 7 } else { 0 };
        let zone = match king.index() as u8 ^ flip {
            4 | 5 => 0,
            6 | 7 => 1,
            8..16 => 2,
            _ => 3,
        };
        View { color, flip, zone }
    }

    /// The number of a square as it is seen.
    #[inline(always)]
    pub(in crate::engine::nnue) fn square(self, square: Square) -> usize {
        square.index() ^ usize::from(self.flip)
    }

    #[inline(always)]
    pub(in crate::engine::nnue) fn row(self, man: Man) -> usize {
        let place = usize::from(man.place);
        let seen = if place < BOARD_INPUTS {
            place ^ usize::from(self.flip)
        } else {
            place
        };
        usize::from(self.zone) * ZONE_INPUTS
            + usize::from(man.color != self.color) * SIDE_INPUTS
            + seen
    }
}

/// A man that leaves one place and appears in another.
#[derive(Clone, Copy)]
pub(in crate::engine::nnue) struct Shift {
    pub(in crate::engine::nnue) from: Man,
    pub(in crate::engine::nnue) to: Man,
}

/// What a move does to the inputs. Men never leave the game, so it shifts one or two.
#[derive(Clone, Copy)]
pub(in crate::engine::nnue) struct Change {
    pub(in crate::engine::nnue) first: Shift,
    pub(in crate::engine::nnue) second: Option<Shift>,
}

impl Change {
    pub(in crate::engine::nnue) const NOTHING: Change = {
        let man = Man {
            color: Color::White,
            place: 0,
        };
        Change {
            first: Shift { from: man, to: man },
            second: None,
        }
    };

    /// `position` is the one before the move.
    #[inline(always)]
    pub(in crate::engine::nnue) fn new(position: &Position, mv: Move) -> Change {
        let (us, role, to) = (position.turn(), position.mover(mv), mv.to());
        if mv.is_drop() {
            let from = Man::in_pocket(us, role, position.pocket(us, role) - 1);
            return Change {
                first: Shift {
                    from,
                    to: Man::on_board(us, role, to),
                },
                second: None,
            };
        }
        let first = Shift {
            from: Man::on_board(us, role, mv.origin()),
            to: Man::on_board(us, mv.promotion().unwrap_or(role), to),
        };
        let target = if mv.is_en_passant() {
            mv.en_passant_victim()
        } else {
            to
        };
        let second = if let Some(victim) = position.role_at(target) {
            let kept = if position.is_promoted(target) {
                Role::Pawn
            } else {
                victim
            };
            Some(Shift {
                from: Man::on_board(!us, victim, target),
                to: Man::in_pocket(us, kept, position.pocket(us, kept)),
            })
        } else if mv.is_castle() {
            let (from, to) = mv.castling_rook();
            Some(Shift {
                from: Man::on_board(us, Role::Rook, from),
                to: Man::on_board(us, Role::Rook, to),
            })
        } else {
            None
        };
        Change { first, second }
    }
}
