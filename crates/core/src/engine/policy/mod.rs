//! The move policy: how likely a quiet move or a drop is to be the best, judged without making it.
//!
//! With pieces in hand there are often over a hundred such moves, and the history tables know
//! little about most of them. The policy is a linear model: each of a move's features indexes a
//! weight, and their sum approximates the move's log-probability. The trainer fits it to the moves
//! of self-play.

mod residual;

use std::hint::select_unpredictable;

pub use residual::RESIDUAL_FEATURES;
pub(super) use residual::{POCKET_INDICES, ResidualContext, pocket_index};

use super::{
    move_picker::is_noisy,
    nnue::{Net, Simd},
};
use crate::{
    cpu::Portable,
    engine::attack_maps::AttackMaps,
    rules::{Color, Move, Position, Role, Square, attacks, bitboard::Bitboard},
};

/// Quantisation scale: what a logit of 1 is stored as.
pub const POLICY_ONE: i16 = 256;
pub const MOVE_FEATURES: usize = 7;
/// The number of base policy weights. The residual policy's weights follow them.
pub const BASE_WEIGHTS: usize = KINDS * KIND_WEIGHTS;
pub const POLICY_WEIGHTS: usize = BASE_WEIGHTS + residual::WEIGHTS;

/// The kinds of move: board moves of six roles, and drops of five. Each kind has its own weights.
const KINDS: usize = 11;
// Where the table of each feature begins within a kind's weights.
const ATTACKS: usize = 0;
const CONTROL: usize = ATTACKS + 2 * 256;
const ORIGIN_CONTROL: usize = CONTROL + 256;
const ENEMY_KING: usize = ORIGIN_CONTROL + 2 * 256;
const OWN_KING: usize = ENEMY_KING + 2 * 256;
const TARGET: usize = OWN_KING + 3 * 256;
const ORIGIN: usize = TARGET + 64;
const KIND_WEIGHTS: usize = ORIGIN + 64;

pub(super) struct Policy(Box<[i16; POLICY_WEIGHTS]>);

impl Policy {
    /// Weights that are not given are zero.
    pub(super) fn new(weights: impl Iterator<Item = i16>) -> Policy {
        let padded = weights.chain(std::iter::repeat(0)).take(POLICY_WEIGHTS);
        let weights = padded.collect::<Vec<i16>>().try_into();
        Policy(weights.expect("the length is POLICY_WEIGHTS"))
    }

    pub(super) fn weights(&self) -> &[i16] {
        &self.0[..]
    }

    /// What the residual policy adds to the score of every move of `piece`.
    #[inline(always)]
    pub(super) fn piece_residual(
        &self,
        base: &PolicyContext<impl Simd>,
        residual: &ResidualContext,
        piece: &MovingPiece,
    ) -> i32 {
        self.sum::<{ residual::KIND_WEIGHTS }>(
            piece.first_residual_weight(),
            &residual.of_piece(base, piece),
        )
    }

    /// The part of the residual policy's score that depends on the target square `to`.
    #[inline(always)]
    pub(super) fn target_residual(
        &self,
        base: &PolicyContext<impl Simd>,
        residual: &ResidualContext,
        piece: &MovingPiece,
        to: Square,
    ) -> i32 {
        self.sum::<{ residual::KIND_WEIGHTS }>(
            piece.first_residual_weight(),
            &residual.of_target(base, piece, to),
        )
    }

    /// Sums the weights at `indices`, counted from `first`. The constant `LENGTH` of a kind's
    /// weights lets the compiler drop the bounds checks.
    #[inline(always)]
    fn sum<const LENGTH: usize>(&self, first: usize, indices: &[usize]) -> i32 {
        let weights = &self.0[first..][..LENGTH];
        let mut sum = 0;
        for &index in indices {
            sum += i32::from(weights[index]);
        }
        sum
    }

    /// The move's log-probability, in units of [`POLICY_ONE`].
    #[inline(always)]
    pub(super) fn score(
        &self,
        policy_context: &PolicyContext<impl Simd>,
        piece: &MovingPiece,
        to: Square,
    ) -> i32 {
        self.sum::<KIND_WEIGHTS>(piece.first_weight(), &policy_context.features(piece, to))
    }
}

/// The inputs of the move features that all moves of a position share.
pub(super) struct PolicyContext<'a, K> {
    cpu: K,
    pub(super) position: &'a Position,
    pub(super) maps: &'a AttackMaps,
    /// Eight sets of squares that are worth attacking or covering.
    targets: [Bitboard; 8],
    /// Square control: who attacks and who defends a square.
    control: [Bitboard; 8],
    own_king: AnchorRelative,
    enemy_king: AnchorRelative,
    /// Pressure on our king: 0 for none, 1 if its ring is attacked, and 2 in check.
    pressure: u8,
}

/// A piece on the board or in the pocket, with what all its moves share.
pub(super) struct MovingPiece {
    pub(super) role: Role,
    kind: usize,
    /// The occupied squares, without this piece.
    pub(super) occupied: Bitboard,
    /// The target squares on which this piece does not hang or get traded down.
    pub(super) safe: Bitboard,
    /// The piece's square, or for a drop how many of its role are in the pocket, up to 3.
    origin: u8,
    origin_control: u8,
}

impl MovingPiece {
    #[inline(always)]
    fn first_weight(&self) -> usize {
        self.kind.min(KINDS - 1) * KIND_WEIGHTS
    }

    #[inline(always)]
    fn first_residual_weight(&self) -> usize {
        BASE_WEIGHTS + self.kind.min(KINDS - 1) * residual::KIND_WEIGHTS
    }
}

impl<'a, K: Simd> PolicyContext<'a, K> {
    #[inline(always)]
    pub(super) fn new(cpu: K, position: &'a Position, maps: &'a AttackMaps) -> Self {
        let (us, ours, theirs) = (position.turn(), &maps.ours, &maps.theirs);
        let enemy = |role| position.pieces(!us, role);
        let attacked_ring = ours.by_king & theirs.all;
        PolicyContext {
            cpu,
            position,
            maps,
            targets: [
                // The enemy king.
                enemy(Role::King),
                // Enemy queens.
                enemy(Role::Queen),
                // Enemy rooks.
                enemy(Role::Rook),
                // Enemy minor pieces.
                enemy(Role::Knight) | enemy(Role::Bishop),
                // Enemy pieces that at most their king defends.
                position.side(!us) & !theirs.by_pieces & !enemy(Role::King),
                // The enemy king ring.
                theirs.by_king,
                // Our attacked pieces that are not defended twice.
                position.side(us) & theirs.all & !ours.twice,
                // Our attacked king-ring squares, and the enemy's safe drop checks.
                attacked_ring | maps.theirs.safe_drop_checks(),
            ],
            control: [
                theirs.by_pawns,                         // Attacked by an enemy pawn.
                theirs.by_knights | theirs.by_diagonals, // By an enemy knight or diagonal slider.
                theirs.by_pieces,                        // By any enemy piece but the king.
                theirs.by_king,                          // By the enemy king.
                theirs.twice,                            // By the enemy twice.
                ours.by_pawns,                           // Defended by our pawn.
                ours.all,                                // By any of our pieces.
                ours.twice,                              // By us twice.
            ],
            own_king: AnchorRelative::new(position.king(us), us),
            enemy_king: AnchorRelative::new(position.king(!us), us),
            pressure: if position.is_check() {
                2
            } else {
                u8::from(attacked_ring != 0)
            },
        }
    }

    #[inline(always)]
    pub(super) fn in_pocket(&self, role: Role) -> MovingPiece {
        MovingPiece {
            role,
            kind: 6 + role as usize,
            occupied: self.position.occupied(),
            safe: self.maps.safe_drops(role),
            origin: self.position.pocket(self.position.turn(), role).min(3),
            origin_control: 0,
        }
    }

    #[inline(always)]
    pub(super) fn on_board(&self, role: Role, from: Square) -> MovingPiece {
        let ours = &self.maps.ours;
        // Any piece but a pawn attacks its own target square, so support takes a second attacker.
        let supported = select_unpredictable(role == Role::Pawn, !0, ours.twice);
        MovingPiece {
            role,
            kind: role as usize,
            occupied: self.position.occupied() ^ from.bit(),
            safe: self.maps.safe_drops(role) & (supported | !self.maps.danger()),
            origin: from.relative_to(self.position.turn()).index() as u8,
            origin_control: self.cpu.intersections(&self.control, from.bit()),
        }
    }

    /// The five policy features that the pruning net shares: attacks, target control, origin
    /// control, and the target relative to the enemy king and to ours. Each is an index into its
    /// own table.
    #[inline(always)]
    pub(super) fn placement(
        &self,
        piece: &MovingPiece,
        to: Square,
        attacked: Bitboard,
    ) -> [usize; 5] {
        let indices = self.features_of(piece, to, attacked);
        let starts = [ATTACKS, CONTROL, ORIGIN_CONTROL, ENEMY_KING, OWN_KING];
        std::array::from_fn(|feature| indices[feature] - starts[feature])
    }

    /// The piece that `mv` moves or drops, selected without a branch.
    #[inline(always)]
    pub(super) fn moving_piece(&self, mv: Move) -> MovingPiece {
        let (role, is_drop) = (self.position.mover(mv), mv.is_drop());
        let (held, placed) = (self.in_pocket(role), self.on_board(role, mv.origin()));
        MovingPiece {
            role,
            kind: select_unpredictable(is_drop, held.kind, placed.kind),
            occupied: select_unpredictable(is_drop, held.occupied, placed.occupied),
            safe: select_unpredictable(is_drop, held.safe, placed.safe),
            origin: select_unpredictable(is_drop, held.origin, placed.origin),
            origin_control: select_unpredictable(
                is_drop,
                held.origin_control,
                placed.origin_control,
            ),
        }
    }

    /// A bit for each of `sets` that intersects `squares`, as a table index.
    #[inline(always)]
    fn intersection_mask(&self, sets: &[Bitboard; 8], squares: Bitboard) -> usize {
        self.cpu.intersections(sets, squares).into()
    }

    /// The index of each feature within the weights of the piece's kind.
    #[inline(always)]
    fn features(&self, piece: &MovingPiece, to: Square) -> [usize; MOVE_FEATURES] {
        let attacked = attacks::of(self.position.turn(), piece.role, to, piece.occupied);
        self.features_of(piece, to, attacked)
    }

    /// [`Self::features`], given the squares that the piece attacks from `to`.
    #[inline(always)]
    fn features_of(
        &self,
        piece: &MovingPiece,
        to: Square,
        attacked: Bitboard,
    ) -> [usize; MOVE_FEATURES] {
        let (turn, attacked) = (self.position.turn(), attacked | to.bit());
        let if_safe = 256 * usize::from(piece.safe & to.bit() != 0);
        [
            // The `targets` that the move attacks or lands on, by whether the move is safe.
            ATTACKS + if_safe + self.intersection_mask(&self.targets, attacked),
            // Control of the target square.
            CONTROL + self.intersection_mask(&self.control, to.bit()),
            // Control of the origin square, by whether the move is safe.
            ORIGIN_CONTROL + if_safe + usize::from(piece.origin_control),
            // Target relative to the enemy king, by whether the move is safe.
            ENEMY_KING + if_safe + self.enemy_king.of(to),
            // Target relative to our king, by the pressure on that king.
            OWN_KING + 256 * usize::from(self.pressure.min(2)) + self.own_king.of(to),
            // Target square.
            TARGET + to.relative_to(turn).index(),
            // Origin square, or the pocket count for a drop.
            ORIGIN + usize::from(piece.origin % 64),
        ]
    }
}

/// Square indices relative to an anchor, such as a king (0x88 differences). The board is seen from
/// the mover's back rank, mirrored so that the anchor is on the right.
struct AnchorRelative {
    flip: u8,
    shift: u8,
}

impl AnchorRelative {
    #[inline(always)]
    fn new(anchor: Square, mover: Color) -> AnchorRelative {
        let flip = mover.pick(0, 56) | if anchor.file() < 4 { 7 } else { 0 };
        let unshifted = AnchorRelative { flip, shift: 0 };
        AnchorRelative {
            flip,
            shift: 0x77 - unshifted.of(anchor) as u8,
        }
    }

    #[inline(always)]
    fn of(&self, square: Square) -> usize {
        let seen = square.index() as u8 ^ self.flip;
        usize::from(seen + (seen & 56) + self.shift)
    }
}

/// Calls `visit` with each legal quiet move or drop, and the index of each of its weights.
#[inline(always)]
pub fn for_each_quiet(position: &Position, mut visit: impl FnMut(Move, [usize; MOVE_FEATURES])) {
    let maps = AttackMaps::new(position);
    let policy_context = PolicyContext::new(Portable, position, &maps);
    for mv in position.legal_moves() {
        if !is_noisy(position, mv) {
            let piece = policy_context.moving_piece(mv);
            let indices = policy_context.features(&piece, mv.to());
            visit(mv, indices.map(|index| piece.first_weight() + index));
        }
    }
}

/// [`for_each_quiet`] for the residual policy. `last_targets` are the target squares of the
/// opponent's last move and of ours.
#[inline(always)]
pub fn for_each_quiet_residual(
    position: &Position,
    last_targets: [Option<Square>; 2],
    mut visit: impl FnMut([usize; RESIDUAL_FEATURES]),
) {
    let maps = AttackMaps::new(position);
    let base = PolicyContext::new(Portable, position, &maps);
    let residual = ResidualContext::new(&base, last_targets);
    for mv in position.legal_moves() {
        if !is_noisy(position, mv) {
            let piece = base.moving_piece(mv);
            let shared = residual.of_piece(&base, &piece).into_iter();
            let indices = shared.chain(residual.of_target(&base, &piece, mv.to()));
            let mut places = [piece.first_residual_weight(); RESIDUAL_FEATURES];
            places
                .iter_mut()
                .zip(indices)
                .for_each(|(place, index)| *place += index);
            visit(places);
        }
    }
}

/// Each legal quiet move or drop, with its logit by the policy of `net`.
pub fn quiet_logits(position: &Position, net: &Net) -> Vec<(Move, f32)> {
    let (weights, mut logits) = (net.policy_weights(), Vec::new());
    for_each_quiet(position, |mv, places| {
        let sum: f32 = places.iter().map(|&place| f32::from(weights[place])).sum();
        logits.push((mv, sum / f32::from(POLICY_ONE)));
    });
    logits
}
