//! The residual policy: a second linear model, whose logit is added to the base policy's.
//!
//! The residual policy sees the pockets, the last moves and finer tactics, and costs several times
//! as much as the base policy. So only nodes with a large subtree use it.

use super::{AnchorRelative, KINDS, MovingPiece, PolicyContext};
use crate::{
    engine::nnue::Simd,
    rules::{
        Color, Position, Role, Square, attacks,
        bitboard::{BACK_RANKS, Bitboard, forward, sideways, squares},
    },
};

/// How many features all moves of one piece share, and how many depend on the target square.
const PIECE_FEATURES: usize = 6;
const TARGET_FEATURES: usize = 9;
pub const RESIDUAL_FEATURES: usize = PIECE_FEATURES + TARGET_FEATURES;

/// The size of each feature's table, in the order of `of_piece` and `of_target`.
const SIZES: [usize; RESIDUAL_FEATURES] = [
    216,  // Our pocket.
    216,  // The enemy's pocket.
    576,  // Threats.
    256,  // Targets attacked from the origin.
    256,  // Origin relative to our king.
    256,  // Lines through the origin.
    1024, // Target relative to the enemy king.
    1024, // Target relative to our king.
    1024, // Targets attacked.
    512,  // Target relative to the opponent's last move.
    512,  // Target relative to our last move.
    512,  // Attack targets.
    512,  // Defence targets.
    512,  // Lines through the target.
    512,  // Neighbours of the target.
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

/// The relative-square index for "no last move". No real 0x88 difference is this large.
const ABSENT: u8 = 255;

/// The inputs of the residual features that all moves of a position share.
pub(in crate::engine) struct ResidualContext {
    /// Table indices for our pocket, the enemy's pocket, and the threats of both sides.
    situation: [u16; 3],
    /// Coarse classes from 0 to 3: of our pocket, the enemy's pocket, and our hanging pieces.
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
            guarded = base.intersection_mask(&base.targets, attacked);
            own_king = base.own_king.of(from);
            lines = base.intersection_mask(&self.lines, vacated);
        }
        let [ours, theirs, threats] = self.situation.map(usize::from);
        let indices = [
            ours,     // Our pocket, by the pressure on our king.
            theirs,   // The enemy's pocket, by the pressure on our king.
            threats,  // Both sides' threats, and our hanging pieces.
            guarded,  // The `targets` that the piece attacks or defends before it moves.
            own_king, // Origin relative to our king.
            lines,    // Lines through the origin.
        ];
        std::array::from_fn(|feature| STARTS[feature] + indices[feature])
    }

    /// The index of each feature of the piece's move to `to`, within the weights of its kind.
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
            // Target relative to the enemy king, by our pocket.
            class(0) + base.enemy_king.of(to),
            // Target relative to our king, by the enemy's pocket.
            class(1) + base.own_king.of(to),
            // The `targets` that the move attacks or lands on, by our hanging pieces.
            class(2) + base.intersection_mask(&base.targets, attacked | to.bit()),
            // Target relative to the opponent's last move.
            if_safe + from_last(0),
            // Target relative to our last move.
            if_safe + from_last(1),
            // Enemy weaknesses that the move attacks.
            if_safe + base.intersection_mask(&self.attack_targets, attacked),
            // Our weaknesses that the move covers.
            if_safe + base.intersection_mask(&self.defence_targets, attacked | to.bit()),
            // Lines through the target.
            if_safe + base.intersection_mask(&self.lines, to.bit()),
            // Pieces next to the target.
            if_safe + base.intersection_mask(&self.neighbours, to.bit()),
        ];
        std::array::from_fn(|feature| STARTS[PIECE_FEATURES + feature] + indices[feature])
    }
}

pub(in crate::engine) const POCKET_INDICES: u16 = 72;

/// A pocket as an index. It counts up to two pawns, two knights, and one of each other role. The
/// pruning net uses the same index.
#[inline(always)]
pub(in crate::engine) fn pocket_index(position: &Position, color: Color) -> u16 {
    let mut index = 0;
    for (role, radix) in Role::DROPPABLE.into_iter().zip([3, 3, 2, 2, 2]) {
        index = index * radix + u16::from(position.pocket(color, role)).min(radix - 1);
    }
    index
}

/// A pocket as two bits: it holds a knight, and it holds a slider.
#[inline(always)]
fn pocket_class(position: &Position, color: Color) -> u8 {
    let held = |role| position.pocket(color, role);
    let sliders = held(Role::Bishop) | held(Role::Rook) | held(Role::Queen);
    2 * held(Role::Knight).min(1) + sliders.min(1)
}

/// Our hanging pieces as two bits: the queen is attacked, and a non-pawn piece hangs or is attacked
/// by a pawn.
#[inline(always)]
fn hanging_class(base: &PolicyContext<'_, impl Simd>) -> u8 {
    let (position, ours, theirs) = (base.position, &base.maps.ours, &base.maps.theirs);
    let queens = position.pieces(position.turn(), Role::Queen) & theirs.by_pieces;
    let losing = theirs.by_pawns | theirs.all & !ours.all;
    2 * u8::from(queens != 0) + u8::from(non_pawn_pieces(position, position.turn()) & losing != 0)
}

/// Both sides' threats as an index below 144, whose highest digit is the pressure on our king.
#[inline(always)]
fn threats(base: &PolicyContext<'_, impl Simd>) -> u16 {
    let (position, ours, theirs) = (base.position, &base.maps.ours, &base.maps.theirs);
    let us = position.turn();
    let mut index = u16::from(base.pressure);
    for (squares, radix) in [
        // Our safe drop checks.
        (ours.safe_drop_checks(), 2),
        // The enemy's safe drop checks.
        (base.maps.theirs.safe_drop_checks(), 3),
        // Enemy king-ring squares that we attack.
        (theirs.by_king & ours.all, 4),
        // Hanging enemy pieces.
        (position.side(!us) & ours.all & !theirs.all, 2),
    ] {
        index = index * radix + (squares.count_ones() as u16).min(radix - 1);
    }
    index
}

/// Pieces other than pawns and the king.
#[inline(always)]
fn non_pawn_pieces(position: &Position, color: Color) -> Bitboard {
    position.side(color) & !position.all(Role::Pawn) & !position.all(Role::King)
}

/// The weak squares round the enemy king, and the enemy's weak pieces.
#[inline(always)]
fn attack_targets(base: &PolicyContext<'_, impl Simd>) -> [Bitboard; 8] {
    let (position, ours, theirs) = (base.position, &base.maps.ours, &base.maps.theirs);
    let (us, enemy) = (position.turn(), position.side(!position.turn()));
    let only_king_guards = theirs.by_king & !theirs.by_pieces;
    [
        // Enemy king-ring squares that we do not attack.
        theirs.by_king & !ours.all,
        // Enemy king-ring squares that we attack once.
        theirs.by_king & ours.all & !ours.twice,
        // Enemy king-ring squares that only the king defends.
        only_king_guards,
        // Such squares where our drop check lacks only support.
        only_king_guards & ours.drop_checks & !ours.all,
        // Enemy pieces that we attack already.
        enemy & ours.all,
        // Enemy pawns.
        enemy & position.all(Role::Pawn),
        // Enemy pieces next to their king.
        enemy & theirs.by_king,
        // Undefended enemy non-pawn pieces.
        non_pawn_pieces(position, !us) & !theirs.all,
    ]
}

/// The weak squares round our king, our weak pieces, and the enemy's pieces near our king.
#[inline(always)]
fn defence_targets(base: &PolicyContext<'_, impl Simd>) -> [Bitboard; 8] {
    let (position, ours, theirs) = (base.position, &base.maps.ours, &base.maps.theirs);
    let (us, knight_checks) = (position.turn(), theirs.checks[Role::Knight as usize]);
    [
        // Our king-ring squares that only the king defends.
        ours.by_king & !ours.by_pieces,
        // Our attacked king-ring squares.
        ours.by_king & theirs.all,
        // The enemy's safe drop checks.
        base.maps.theirs.safe_drop_checks(),
        // Empty, unguarded squares for a knight check.
        knight_checks & !position.occupied() & !ours.all,
        // Our undefended non-pawn pieces.
        non_pawn_pieces(position, us) & !ours.all,
        // Our attacked non-pawn pieces.
        non_pawn_pieces(position, us) & theirs.all,
        // Our attacked pawns.
        position.pieces(us, Role::Pawn) & theirs.all,
        // Enemy pieces in our king ring, or a knight's move from our king.
        position.side(!us) & (ours.by_king | knight_checks),
    ]
}

/// The lines that a piece on a square would block or open, and the squares that a dropped enemy
/// pawn could attack.
#[inline(always)]
fn lines(base: &PolicyContext<'_, impl Simd>) -> [Bitboard; 8] {
    let (position, ours, theirs) = (base.position, &base.maps.ours, &base.maps.theirs);
    let (us, occupied) = (position.turn(), position.occupied());
    let pawn_drops = match position.pocket(!us, Role::Pawn) {
        0 => 0,
        _ => !occupied & !BACK_RANKS & (theirs.all | !ours.all),
    };
    [
        theirs.checks[Role::Knight as usize], // A knight's move from our king.
        theirs.checks[Role::Queen as usize],  // Open lines to our king.
        theirs.by_diagonals,                  // Enemy diagonal attacks.
        theirs.by_orthogonals,                // Enemy attacks along ranks and files.
        attacks::pawns(!us, pawn_drops),      // Exposed to an enemy pawn drop.
        ours.by_diagonals | ours.by_orthogonals, // Our sliders' attacks.
        queen_lines(position, us),            // Our queens' attacks.
        queen_lines(position, !us),           // The enemy queens' attacks.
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
        // Behind our pawn.
        forward(!us, our_pawns),
        // In front of our pawn.
        forward(us, our_pawns),
        // In front of an enemy pawn.
        forward(!us, their_pawns),
        // In front of any enemy piece.
        forward(!us, position.side(!us)),
        // In front of any piece of ours.
        forward(us, position.side(us)),
        // Beside a piece of ours.
        sideways(position.side(us)),
        // Beside an enemy piece.
        sideways(position.side(!us)),
        // Exposed to an enemy pawn push.
        attacks::pawns(!us, forward(!us, their_pawns) & !position.occupied()),
    ]
}
