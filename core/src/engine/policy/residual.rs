//! The residual policy: a second linear model, whose logit is added to the first one's.
//!
//! It sees the pockets, the last moves and finer tactics, and costs several times as much. So the
//! two form a cascade, and only nodes with a large subtree ask this one.

use super::{AnchorRelative, KINDS, MovingPiece, PolicyContext};
use crate::{
    engine::nnue::Simd,
    rules::{
        Color, Position, Role, Square, attacks,
        bitboard::{BACK_RANKS, Bitboard, forward, sideways, squares},
    },
};

/// The features that all moves of one piece share, and those of each move.
const PIECE_FEATURES: usize = 6;
const TARGET_FEATURES: usize = 9;
pub const RESIDUAL_FEATURES: usize = PIECE_FEATURES + TARGET_FEATURES;

/// The size of each feature's table, in the order of `of_piece` and `of_target`.
const SIZES: [usize; RESIDUAL_FEATURES] = [
    216, 216, 576, 256, 256, 256, 1024, 1024, 1024, 512, 512, 512, 512, 512, 512,
];
/// Where each table begins within a kind's weights, and where the last one ends.
const STARTS: [usize; RESIDUAL_FEATURES + 1] = {
    let (mut starts, mut feature) = ([0; RESIDUAL_FEATURES + 1], 0);
    while feature < RESIDUAL_FEATURES {
        starts[feature + 1] = starts[feature] + SIZES[feature];
        feature += 1;
    }
    starts
};
pub(super) const KIND_WEIGHTS: usize = STARTS[RESIDUAL_FEATURES];
pub(super) const WEIGHTS: usize = KINDS * KIND_WEIGHTS;

/// The index of a feature that does not apply. No square is this far from another.
const ABSENT: u8 = 255;

/// What the residual features of all moves in a position are read from.
pub(in crate::engine) struct ResidualContext {
    /// Our pocket, theirs, and the threats of both sides.
    situation: [u16; 3],
    /// Coarser classes of the same, from 0 to 3.
    classes: [u8; 3],
    /// The target squares of the opponent's last move, and of ours.
    last_targets: [Option<AnchorRelative>; 2],
    attack_targets: [Bitboard; 8],
    defence_targets: [Bitboard; 8],
    lines: [Bitboard; 8],
    neighbours: [Bitboard; 8],
}

impl ResidualContext {
    #[inline(always)]
    pub(in crate::engine) fn new(
        base: &PolicyContext<'_, impl Simd>,
        last_targets: [Option<Square>; 2],
    ) -> ResidualContext {
        let (position, us) = (base.position, base.position.turn());
        let pressure = POCKET_INDICES * u16::from(base.pressure);
        let hanging = hanging_class(base);
        ResidualContext {
            situation: [
                pressure + pocket_index(position, us),
                pressure + pocket_index(position, !us),
                4 * threats(base) + u16::from(hanging),
            ],
            classes: [
                pocket_class(position, us),
                pocket_class(position, !us),
                hanging,
            ],
            last_targets: last_targets.map(|target| Some(AnchorRelative::new(target?, us))),
            attack_targets: attack_targets(base),
            defence_targets: defence_targets(base),
            lines: lines(base),
            neighbours: neighbours(position),
        }
    }

    /// The index of each of a piece's features within the weights of its kind.
    #[inline(always)]
    pub(super) fn of_piece(
        &self,
        base: &PolicyContext<'_, impl Simd>,
        piece: &MovingPiece,
    ) -> [usize; PIECE_FEATURES] {
        let vacated = base.position.occupied() ^ piece.occupied;
        let (mut guarded, mut own_king, mut lines) = (0, 0, 0);
        if let Some(from) = squares(vacated).next() {
            let attacked = attacks::of(base.position.turn(), piece.role, from, piece.occupied);
            guarded = base.meets(&base.targets, attacked);
            own_king = base.own_king.of(from);
            lines = base.meets(&self.lines, vacated);
        }
        let [ours, theirs, threats] = self.situation.map(usize::from);
        let indices = [ours, theirs, threats, guarded, own_king, lines];
        std::array::from_fn(|feature| STARTS[feature] + indices[feature])
    }

    /// The same for the piece's move to `to`.
    #[inline(always)]
    pub(super) fn of_target(
        &self,
        base: &PolicyContext<'_, impl Simd>,
        piece: &MovingPiece,
        to: Square,
    ) -> [usize; TARGET_FEATURES] {
        let attacked = attacks::of(base.position.turn(), piece.role, to, piece.occupied);
        let if_safe = 256 * usize::from(piece.safe & to.bit() != 0);
        let class = |index: usize| 256 * usize::from(self.classes[index] % 4);
        let from_last = |index: usize| {
            (self.last_targets[index].as_ref()).map_or(ABSENT.into(), |anchor| anchor.of(to))
        };
        let indices = [
            class(0) + base.enemy_king.of(to),
            class(1) + base.own_king.of(to),
            class(2) + base.meets(&base.targets, attacked | to.bit()),
            if_safe + from_last(0),
            if_safe + from_last(1),
            if_safe + base.meets(&self.attack_targets, attacked),
            if_safe + base.meets(&self.defence_targets, attacked | to.bit()),
            if_safe + base.meets(&self.lines, to.bit()),
            if_safe + base.meets(&self.neighbours, to.bit()),
        ];
        std::array::from_fn(|feature| STARTS[PIECE_FEATURES + feature] + indices[feature])
    }
}

pub(in crate::engine) const POCKET_INDICES: u16 = 72;

/// A pocket by up to two pawns and two knights, and one of each other piece. The pruning net reads it too.
#[inline(always)]
pub(in crate::engine) fn pocket_index(position: &Position, color: Color) -> u16 {
    let mut index = 0;
    for (role, radix) in Role::DROPPABLE.into_iter().zip([3, 3, 2, 2, 2]) {
        index = index * radix + u16::from(position.pocket(color, role)).min(radix - 1);
    }
    index
}

/// Whether there is a knight to drop, and whether a slider.
#[inline(always)]
fn pocket_class(position: &Position, color: Color) -> u8 {
    let held = |role| position.pocket(color, role);
    let sliders = held(Role::Bishop) | held(Role::Rook) | held(Role::Queen);
    2 * held(Role::Knight).min(1) + sliders.min(1)
}

/// Whether our queen hangs, and whether another of our officers does.
#[inline(always)]
fn hanging_class(base: &PolicyContext<'_, impl Simd>) -> u8 {
    let (position, ours, theirs) = (base.position, &base.maps.ours, &base.maps.theirs);
    let queens = position.pieces(position.turn(), Role::Queen) & theirs.by_pieces;
    let losing = theirs.by_pawns | theirs.all() & !ours.all();
    2 * u8::from(queens != 0) + u8::from(officers(position, position.turn()) & losing != 0)
}

/// One of 144: each side's safe checking drops, the pressure on each king, and whether we can take
/// something for free.
#[inline(always)]
fn threats(base: &PolicyContext<'_, impl Simd>) -> u16 {
    let (position, ours, theirs) = (base.position, &base.maps.ours, &base.maps.theirs);
    let us = position.turn();
    let mut index = u16::from(base.pressure);
    for (squares, radix) in [
        (ours.safe_drop_checks(position, us, theirs), 2),
        (base.maps.their_safe_drop_checks(position), 3),
        (theirs.by_king & ours.all(), 4),
        (position.side(!us) & ours.all() & !theirs.all(), 2),
    ] {
        index = index * radix + (squares.count_ones() as u16).min(radix - 1);
    }
    index
}

/// Pieces other than pawns and the king.
#[inline(always)]
fn officers(position: &Position, color: Color) -> Bitboard {
    position.side(color) & !position.all(Role::Pawn) & !position.all(Role::King)
}

/// The weak squares round the enemy king, and the enemy's weak pieces.
#[inline(always)]
fn attack_targets(base: &PolicyContext<'_, impl Simd>) -> [Bitboard; 8] {
    let (position, ours, theirs) = (base.position, &base.maps.ours, &base.maps.theirs);
    let (us, enemy) = (position.turn(), position.side(!position.turn()));
    let only_king_guards = theirs.by_king & !theirs.by_pieces;
    [
        theirs.by_king & !ours.all(),
        theirs.by_king & ours.all() & !ours.twice(),
        only_king_guards,
        only_king_guards & ours.drop_checks(position, us) & !ours.all(),
        enemy & ours.all(),
        enemy & position.all(Role::Pawn),
        enemy & theirs.by_king,
        officers(position, !us) & !theirs.all(),
    ]
}

/// The weak squares round our king, our weak pieces, and the enemy's pieces near our king.
#[inline(always)]
fn defence_targets(base: &PolicyContext<'_, impl Simd>) -> [Bitboard; 8] {
    let (position, ours, theirs) = (base.position, &base.maps.ours, &base.maps.theirs);
    let (us, knight_checks) = (position.turn(), theirs.checks[Role::Knight as usize]);
    [
        ours.by_king & !ours.by_pieces,
        ours.by_king & theirs.all(),
        base.maps.their_safe_drop_checks(position),
        knight_checks & !position.occupied() & !ours.all(),
        officers(position, us) & !ours.all(),
        officers(position, us) & theirs.all(),
        position.pieces(us, Role::Pawn) & theirs.all(),
        position.side(!us) & (ours.by_king | knight_checks),
    ]
}

/// The lines that a piece would block or open, and where a dropped pawn could attack it.
#[inline(always)]
fn lines(base: &PolicyContext<'_, impl Simd>) -> [Bitboard; 8] {
    let (position, ours, theirs) = (base.position, &base.maps.ours, &base.maps.theirs);
    let (us, occupied) = (position.turn(), position.occupied());
    let pawn_drops = match position.pocket(!us, Role::Pawn) {
        0 => 0,
        _ => !occupied & !BACK_RANKS & (theirs.all() | !ours.all()),
    };
    [
        theirs.checks[Role::Knight as usize],
        theirs.checks[Role::Queen as usize],
        theirs.by_diagonals,
        theirs.by_orthogonals,
        attacks::pawns(!us, pawn_drops),
        ours.by_diagonals | ours.by_orthogonals,
        queen_lines(position, us),
        queen_lines(position, !us),
    ]
}

#[inline(always)]
fn queen_lines(position: &Position, color: Color) -> Bitboard {
    let mut lines = 0;
    for queen in squares(position.pieces(color, Role::Queen)) {
        lines |= attacks::of(color, Role::Queen, queen, position.occupied());
    }
    lines
}

/// The squares just before, behind and beside pieces, and those that a pawn's push would attack.
#[inline(always)]
fn neighbours(position: &Position) -> [Bitboard; 8] {
    let us = position.turn();
    let [our_pawns, their_pawns] = [us, !us].map(|color| position.pieces(color, Role::Pawn));
    [
        forward(!us, our_pawns),
        forward(us, our_pawns),
        forward(!us, their_pawns),
        forward(!us, position.side(!us)),
        forward(us, position.side(us)),
        sideways(position.side(us)),
        sideways(position.side(!us)),
        attacks::pawns(!us, forward(!us, their_pawns) & !position.occupied()),
    ]
}
