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

/// A piece on a square or in a pocket slot, numbered as White sees it without mirroring.
#[derive(Clone, Copy)]
pub(in crate::engine::nnue) struct PieceFeature(u16);

impl PieceFeature {
    #[inline(always)]
    fn new(color: Color, place: u16) -> PieceFeature {
        PieceFeature(color as u16 * SIDE_FEATURES as u16 + place)
    }

    #[inline(always)]
    fn on_board(color: Color, role: Role, square: Square) -> PieceFeature {
        PieceFeature::new(color, role as u16 * 64 + square.index() as u16)
    }

    /// Thermometer encoding: the feature for holding more than `below` pieces of this role.
    #[inline(always)]
    fn in_pocket(color: Color, role: Role, below: u8) -> PieceFeature {
        let (first, slots) = POCKET_SLOTS[role as usize];
        let slot = if below < slots {
            first + u16::from(below)
        } else {
            SPARE_SLOT
        };
        PieceFeature::new(color, BOARD_FEATURES as u16 + slot)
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
    /// The index in [`ORIENTED`]: 2 for Black, plus 1 if the files are mirrored.
    orientation: u8,
    bucket: u8,
}

/// The XOR mask that flips and mirrors a square, for an orientation.
const fn flip(orientation: usize) -> usize {
    orientation / 2 * 56 + orientation % 2 * 7
}

/// By colour and king square.
static PERSPECTIVES: [[Perspective; 64]; 2] = {
    let (mut table, mut index) = ([[Perspective::BLANK; 64]; 2], 0);
    while index < 2 * 64 {
        let (color, king) = (index / 64, index % 64);
        let orientation = 2 * color + (king % 8 < 4) as usize;
        table[color][king] = Perspective {
            orientation: orientation as u8,
            bucket: match king ^ flip(orientation) {
                4 | 5 => 0,
                6 | 7 => 1,
                8..16 => 2,
                _ => 3,
            },
        };
        index += 1;
    }
    table
};

/// By orientation: each piece feature's row within a king bucket.
static ORIENTED: [[u16; BUCKET_FEATURES]; 4] = {
    let (mut table, mut index) = ([[0; BUCKET_FEATURES]; 4], 0);
    while index < 4 * BUCKET_FEATURES {
        let (orientation, feature) = (index / BUCKET_FEATURES, index % BUCKET_FEATURES);
        let (is_enemy, place) = (
            (feature / SIDE_FEATURES) ^ (orientation / 2),
            feature % SIDE_FEATURES,
        );
        let flip = if place < BOARD_FEATURES {
            flip(orientation)
        } else {
            0
        };
        table[orientation][feature] = (is_enemy * SIDE_FEATURES + (place ^ flip)) as u16;
        index += 1;
    }
    table
};

impl Perspective {
    pub(in crate::engine::nnue) const BLANK: Perspective = Perspective {
        orientation: 0,
        bucket: 0,
    };

    #[inline(always)]
    pub(in crate::engine::nnue) fn new(position: &Position, color: Color) -> Perspective {
        PERSPECTIVES[color as usize][position.king(color).index()]
    }

    /// The XOR mask that flips and mirrors a square for this perspective.
    #[inline(always)]
    pub(super) fn flip(self) -> usize {
        flip(self.orientation.into())
    }

    #[inline(always)]
    pub(in crate::engine::nnue) fn row(self, piece: PieceFeature) -> usize {
        let oriented = ORIENTED[usize::from(self.orientation % 4)][usize::from(piece.0)];
        usize::from(self.bucket) * BUCKET_FEATURES + usize::from(oriented)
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
        let piece = PieceFeature(0);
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
