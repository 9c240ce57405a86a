//! Piece-square and pocket features, with king buckets and horizontal mirroring.

use crate::rules::{Color, Move, Position, Role, Square, bitboard::squares};

/// King buckets: the piece features have one set of weights for each region of our king.
pub const KING_BUCKETS: usize = 4;
pub const BUCKET_FEATURES: usize = 2 * SIDE_FEATURES;
pub const SIDE_FEATURES: usize = BOARD_FEATURES + 32;
pub const BOARD_FEATURES: usize = 6 * 64;

/// Each role's first pocket feature, and its number of them. They mean "at least 1", "at least 2",
/// and so on.
pub const POCKET_SLOTS: [(u16, u8); 6] = [(0, 16), (16, 4), (20, 4), (24, 4), (28, 2), (0, 0)];
/// Overflow slot, for a FEN whose pocket holds more of a role than a real game can.
const SPARE_SLOT: u16 = 30;

/// A piece on a square or in a pocket slot, before a perspective is applied.
#[derive(Clone, Copy)]
pub(in crate::engine::nnue) struct PieceFeature {
    color: Color,
    place: u16,
}

impl PieceFeature {
    #[inline(always)]
    fn on_board(color: Color, role: Role, square: Square) -> PieceFeature {
        PieceFeature {
            color,
            place: role as u16 * 64 + square.index() as u16,
        }
    }

    /// Thermometer encoding: the feature for holding more than `below` pieces of this role.
    #[inline(always)]
    fn in_pocket(color: Color, role: Role, below: u8) -> PieceFeature {
        let (first, slots) = POCKET_SLOTS[role as usize];
        PieceFeature {
            color,
            place: BOARD_FEATURES as u16
                + if below < slots {
                    first + u16::from(below)
                } else {
                    SPARE_SLOT
                },
        }
    }
}

#[inline(always)]
pub(in crate::engine::nnue) fn for_each_piece(
    position: &Position,
    mut visit: impl FnMut(PieceFeature),
) {
    for color in Color::ALL {
        for square in squares(position.side(color)) {
            visit(PieceFeature::on_board(
                color,
                position.role_at(square).unwrap_or(Role::King),
                square,
            ));
        }
        for role in Role::DROPPABLE {
            for below in 0..position.pocket(color, role) {
                visit(PieceFeature::in_pocket(color, role, below));
            }
        }
    }
}

/// How one side sees the board: from its own back rank, mirrored so that its king is on the right.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::engine::nnue) struct Perspective {
    pub(in crate::engine::nnue) color: Color,
    /// The XOR mask that flips and mirrors a square for this perspective.
    pub(in crate::engine::nnue) flip: u8,
    bucket: u8,
}

impl Perspective {
    pub(in crate::engine::nnue) const BLANK: Perspective = Perspective {
        color: Color::White,
        flip: 0,
        bucket: 0,
    };

    #[inline(always)]
    pub(in crate::engine::nnue) fn new(position: &Position, color: Color) -> Perspective {
        let king = position.king(color);
        let flip = color.pick(0, 56) | if king.file() < 4 { 7 } else { 0 };
        let bucket = match king.index() as u8 ^ flip {
            4 | 5 => 0,
            6 | 7 => 1,
            8..16 => 2,
            _ => 3,
        };
        Perspective {
            color,
            flip,
            bucket,
        }
    }

    /// The index of a square from this perspective.
    #[inline(always)]
    pub(in crate::engine::nnue) fn square(self, square: Square) -> usize {
        square.index() ^ usize::from(self.flip)
    }

    #[inline(always)]
    pub(in crate::engine::nnue) fn row(self, piece: PieceFeature) -> usize {
        let place = usize::from(piece.place);
        let oriented = if place < BOARD_FEATURES {
            place ^ usize::from(self.flip)
        } else {
            place
        };
        usize::from(self.bucket) * BUCKET_FEATURES
            + usize::from(piece.color != self.color) * SIDE_FEATURES
            + oriented
    }
}

/// One feature that is removed and one that is added.
#[derive(Clone, Copy)]
pub(in crate::engine::nnue) struct FeatureDelta {
    pub(in crate::engine::nnue) from: PieceFeature,
    pub(in crate::engine::nnue) to: PieceFeature,
}

/// The feature changes of a move. Pieces never leave the game, so there are one or two deltas.
#[derive(Clone, Copy)]
pub(in crate::engine::nnue) struct DirtyPieces {
    pub(in crate::engine::nnue) first: FeatureDelta,
    pub(in crate::engine::nnue) second: Option<FeatureDelta>,
}

impl DirtyPieces {
    pub(in crate::engine::nnue) const NOTHING: DirtyPieces = {
        let piece = PieceFeature {
            color: Color::White,
            place: 0,
        };
        DirtyPieces {
            first: FeatureDelta {
                from: piece,
                to: piece,
            },
            second: None,
        }
    };

    /// The feature changes of `mv`, which is about to be made in `position`.
    #[inline(always)]
    pub(in crate::engine::nnue) fn new(position: &Position, mv: Move) -> DirtyPieces {
        let (us, role, to) = (position.turn(), position.mover(mv), mv.to());
        if mv.is_drop() {
            let from = PieceFeature::in_pocket(us, role, position.pocket(us, role) - 1);
            return DirtyPieces {
                first: FeatureDelta {
                    from,
                    to: PieceFeature::on_board(us, role, to),
                },
                second: None,
            };
        }
        let first = FeatureDelta {
            from: PieceFeature::on_board(us, role, mv.origin()),
            to: PieceFeature::on_board(us, mv.promotion().unwrap_or(role), to),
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
            Some(FeatureDelta {
                from: PieceFeature::on_board(!us, victim, target),
                to: PieceFeature::in_pocket(us, kept, position.pocket(us, kept)),
            })
        } else if mv.is_castle() {
            let (from, to) = mv.castling_rook();
            Some(FeatureDelta {
                from: PieceFeature::on_board(us, Role::Rook, from),
                to: PieceFeature::on_board(us, Role::Rook, to),
            })
        } else {
            None
        };
        DirtyPieces { first, second }
    }
}
