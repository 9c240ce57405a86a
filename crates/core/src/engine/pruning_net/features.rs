//! The pruning net's inputs, as one-hot groups. A group's active feature is a mixed-radix number
//! whose digits are facts about the node or the move.

use super::{LOGIT_ONE, correction::LogitKeys};
use crate::{
    engine::{
        attack_maps::SideAttacks,
        history::PieceTo,
        mate_in_one,
        move_picker::OrderingContext,
        nnue::Simd,
        pair::Pair,
        policy::{POCKET_INDICES, PolicyContext, pocket_index},
        score::Value,
        sides::Sides,
        table::{Bound, TtEntry},
    },
    rules::{Color, Move, Position, Role, attacks},
};

pub(super) const NODE_FEATURES: usize = 14;
pub(super) const MOVE_FEATURES: usize = 10;
const SURPLUS_FEATURES: usize = 2;
const DEPTH_CLASSES: usize = 5;
/// The number of output heads: one for the moves of each depth class, and one for each
/// [`NodeOutcome`].
pub const HEADS: usize = DEPTH_CLASSES + 2;

/// The number of rows of each group, in the order of `of_node`, `of_move` and `of_outcome`.
const NODE_ROWS: [usize; NODE_FEATURES] = [
    168, // Depth and node type.
    48,  // Alpha.
    96,  // TT score.
    48,  // TT move and depth.
    48,  // Evaluation change.
    144, // Our pocket.
    72,  // The enemy's pocket.
    112, // Last move.
    512, // Our king danger.
    512, // The enemy's king danger.
    256, // Hanging pieces.
    48,  // Last move's logit and reduction.
    24,  // Evaluation correction and mate threat.
    400, // Evaluation minus alpha.
];
const MOVE_ROWS: [usize; MOVE_FEATURES] = [
    648,  // Move kind, check, SEE and victim.
    60,   // Move count.
    120,  // History score.
    1536, // Targets attacked.
    768,  // Control of the target.
    512,  // Control of the origin.
    1536, // Target relative to the enemy king.
    768,  // Target relative to our king.
    576,  // Relation to the last moves.
    192,  // Attack on the enemy king.
];
const SURPLUS_ROWS: [usize; SURPLUS_FEATURES] = [200, 40];
const FIRST_MOVE_ROW: usize = total(&NODE_ROWS);
const FIRST_SURPLUS_ROW: usize = FIRST_MOVE_ROW + total(&MOVE_ROWS);
pub const ROWS: usize = FIRST_SURPLUS_ROW + 2 * total(&SURPLUS_ROWS);

const fn total(sizes: &[usize]) -> usize {
    match sizes {
        [] => 0,
        [first, rest @ ..] => *first + total(rest),
    }
}

/// Knuth's node types, as the search expects them.
#[derive(Clone, Copy)]
pub(in crate::engine) enum NodeKind {
    All,
    Cut,
    Pv,
}

/// The outcomes of a whole node that the net predicts.
#[derive(Clone, Copy)]
pub(in crate::engine) enum NodeOutcome {
    /// The node's best move is quiet and gives no check.
    QuietNonCheckIsBest,
    FailsHigh,
}

impl NodeOutcome {
    #[inline(always)]
    pub(super) fn head(self) -> usize {
        DEPTH_CLASSES + self as usize
    }
}

/// What the search knows about a node, besides its position.
#[derive(Clone, Copy)]
pub(in crate::engine) struct NodeFacts {
    /// The remaining depth: 0 at the first ply of quiescence, and negative below.
    pub(in crate::engine) depth: i32,
    pub(in crate::engine) kind: NodeKind,
    pub(in crate::engine) is_singular_search: bool,
    pub(in crate::engine) alpha: Value,
    pub(in crate::engine) entry: Option<TtEntry>,
    /// The evaluations of this ply and the one before, each for its side to move.
    pub(in crate::engine) evals: [Value; 2],
    /// The opponent's last move, and ours.
    pub(in crate::engine) last_moves: [PieceTo; 2],
    /// The material that the last move won.
    pub(in crate::engine) last_gain: Value,
    pub(in crate::engine) last_was_evasion: bool,
    /// The logit that the last move was given, and by how many plies it was reduced.
    pub(in crate::engine) last_logit: Option<i32>,
    pub(in crate::engine) last_reduction: i32,
    /// What correction history added to the evaluation.
    pub(in crate::engine) correction: Value,
    pub(in crate::engine) killer: Move,
}

impl NodeFacts {
    #[inline(always)]
    pub(super) fn depth_class(&self) -> usize {
        [0, 1, 2, 3, 3, 4][self.depth.clamp(0, 5) as usize]
    }
}

/// What the move loop knows about a move.
pub(in crate::engine) struct MoveFacts {
    pub(in crate::engine) mv: Move,
    pub(in crate::engine) noisy: bool,
    /// The move picker found that it loses material by SEE.
    pub(in crate::engine) is_bad_capture: bool,
    pub(in crate::engine) gives_check: bool,
    /// The move's number in the move picker's order, and its history score.
    pub(in crate::engine) count: i32,
    pub(in crate::engine) history: i32,
}

/// A digit and its radix.
type Digit = (usize, usize);

#[inline(always)]
fn flag(is_set: bool) -> Digit {
    (usize::from(is_set), 2)
}

#[inline(always)]
fn capped(count: u32, radix: usize) -> Digit {
    ((count as usize).min(radix - 1), radix)
}

/// Buckets `value` on a logarithmic scale with four steps to a doubling, of which the first few are
/// `unit` wide. The logarithm is read off a float's exponent and top mantissa bits.
#[inline(always)]
fn magnitude(value: u32, unit: u32, radix: usize) -> Digit {
    let steps = |number: u32| (number as i32 as f32).to_bits() >> 21;
    capped(steps(value / unit + 4) - steps(4), radix)
}

/// [`magnitude`] for a signed value, with half of the buckets on each side of zero.
#[inline(always)]
fn signed(value: i32, unit: u32, radix: usize) -> Digit {
    let (steps, half) = magnitude(value.unsigned_abs(), unit, radix / 2);
    let digit = if value < 0 {
        half - 1 - steps
    } else {
        half + steps
    };
    (digit, radix)
}

/// Joins digits, highest first, into one mixed-radix digit.
#[inline(always)]
fn join<const N: usize>(digits: [Digit; N]) -> Digit {
    let mut joined = (0, 1);
    for (digit, radix) in digits {
        debug_assert!(digit < radix);
        joined = (joined.0 * radix + digit, joined.1 * radix);
    }
    joined
}

#[inline(always)]
fn rows<const N: usize>(mut first: usize, sizes: [usize; N], groups: [Digit; N]) -> [u16; N] {
    let mut rows = [0; N];
    for index in 0..N {
        debug_assert_eq!(groups[index].1, sizes[index], "group {index}");
        rows[index] = (first + groups[index].0) as u16;
        first += sizes[index];
    }
    rows
}

#[inline(always)]
pub(super) fn of_node(ordering: &OrderingContext<'_>, node: &NodeFacts) -> [u16; NODE_FEATURES] {
    let OrderingContext { position, maps, .. } = *ordering;
    let (us, in_check) = (position.turn(), flag(position.is_check()));
    let [eval, parent_eval] = node.evals;
    let [tt_score, tt_move] = table_entry(position, node);
    let last_move = node.last_moves[0];
    let (sides, own, enemy) = (&Sides::new(position), &maps.own, &maps.enemy());
    let [our_danger, their_danger] = king_danger(sides, own, enemy);
    let groups = [
        // Depth, node type, TT-PV flag, and whether this is a singular search.
        join([
            capped((node.depth + 1).max(0) as u32, 14),
            (node.kind as usize, 3),
            flag(node.entry.is_some_and(|entry| entry.tt_pv)),
            flag(node.is_singular_search),
        ]),
        // Alpha, and whether we are in check.
        join([signed(node.alpha, 128, 24), in_check]),
        // TT bound, and TT score minus alpha.
        tt_score,
        // TT bound, kind of TT move, and TT depth.
        tt_move,
        // Evaluation change over the last move, and whether that move was a check evasion.
        join([
            signed(eval + parent_eval, 48, 24),
            flag(node.last_was_evasion),
        ]),
        // Our pocket, and whether we are in check.
        join([pocket(position, us), in_check]),
        // The enemy's pocket.
        pocket(position, !us),
        // Last move: its role, its material gain, and whether we attack its target; and whether we
        // are in check.
        join([
            (last_move.role_index(), 7),
            capped((node.last_gain as u32 + 250) / 300, 4),
            flag(last_move.target() & maps.ours.all != 0),
            in_check,
        ]),
        // Our king danger.
        our_danger,
        // The enemy's king danger.
        their_danger,
        // Hanging pieces: ours, and the enemy's.
        join(hanging(position, sides, own, enemy)),
        // Last move's logit, and its reduction.
        join([
            node.last_logit.map_or((0, 12), |logit| {
                (
                    ((logit + 6 * LOGIT_ONE) / (LOGIT_ONE * 2 / 3)).clamp(1, 11) as usize,
                    12,
                )
            }),
            capped(node.last_reduction as u32, 4),
        ]),
        // Correction history's term, and whether the enemy threatens mate by a drop.
        join([
            signed(node.correction, 24, 12),
            flag(mate_in_one::is_threatened(position, maps)),
        ]),
        // Evaluation minus alpha, whether we are in check, and the depth class.
        join([
            signed(eval - node.alpha, 24, 40),
            in_check,
            (node.depth_class(), DEPTH_CLASSES),
        ]),
    ];
    rows(0, NODE_ROWS, groups)
}

/// The two TT features: the bound with the score, and the bound with the move and the depth.
#[inline(always)]
fn table_entry(position: &Position, node: &NodeFacts) -> [Digit; 2] {
    let Some(entry) = node.entry else {
        return [(0, 96), (0, 48)];
    };
    let bound = match entry.bound {
        Bound::LOWER => (1, 4),
        Bound::UPPER => (2, 4),
        _ => (3, 4),
    };
    let mv = match entry.mv {
        Move::NONE => 0,
        mv => 1 + usize::from(position.is_capture(mv)),
    };
    let depth = match entry.depth {
        0 => 0,
        depth => (4 + depth - node.depth).clamp(1, 3) as usize,
    };
    [
        join([bound, signed(entry.score - node.alpha, 48, 24)]),
        join([bound, (mv, 3), (depth, 4)]),
    ]
}

#[inline(always)]
fn pocket(position: &Position, color: Color) -> Digit {
    (pocket_index(position, color).into(), POCKET_INDICES.into())
}

/// [`join`] for both sides.
#[inline(always)]
fn join_pairs<const N: usize>(digits: [(Pair, usize); N]) -> [Digit; 2] {
    let (mut joined, mut unit) = (Pair::splat(0), 1);
    for (digit, radix) in digits.into_iter().rev() {
        joined = joined + digit * unit as u64;
        unit *= radix;
    }
    joined.lanes().map(|digit| (digit as usize, unit))
}

/// The danger to each side's king.
#[inline(always)]
fn king_danger(
    sides: &Sides<'_>,
    own: &SideAttacks<Pair>,
    enemy: &SideAttacks<Pair>,
) -> [Digit; 2] {
    let can_check = |role: Role| {
        let checks = enemy.checks[role as usize] & enemy.safe;
        (checks.any().only_if(sides.enemy_holds(role)), 2)
    };
    join_pairs([
        // Safe pawn drop check.
        can_check(Role::Pawn),
        // Safe knight drop check.
        can_check(Role::Knight),
        // Safe bishop drop check.
        can_check(Role::Bishop),
        // Safe rook drop check.
        can_check(Role::Rook),
        // Safe queen drop check.
        can_check(Role::Queen),
        // Flight squares.
        ((own.by_king & !sides.own & !enemy.all).count(3), 4),
        // Attacked king-ring squares that only the king defends.
        ((own.by_king & enemy.all & !own.by_pieces).count(3), 4),
    ])
}

/// Which kinds of piece of each side its enemy threatens to win.
#[inline(always)]
fn hanging(
    position: &Position,
    sides: &Sides<'_>,
    own: &SideAttacks<Pair>,
    enemy: &SideAttacks<Pair>,
) -> [Digit; 2] {
    let loose = enemy.all & !own.all;
    let any = |pieces: u64, threats: Pair| ((threats & sides.own & pieces).any(), 2);
    let minors = position.all(Role::Knight) | position.all(Role::Bishop);
    join_pairs([
        any(position.all(Role::Pawn), loose),                  // Pawn.
        any(minors, loose | enemy.by_pawns),                   // Minor piece.
        any(position.all(Role::Rook), loose | enemy.by_pawns), // Rook.
        any(position.all(Role::Queen), enemy.by_pieces),       // Queen.
    ])
}

/// The active feature rows of a move, and its keys in the logit correction history.
#[inline(always)]
pub(super) fn of_move(
    ordering: &OrderingContext<'_>,
    policy: &PolicyContext<impl Simd>,
    node: &NodeFacts,
    facts: &MoveFacts,
) -> ([u16; MOVE_FEATURES], LogitKeys) {
    let OrderingContext { position, maps, .. } = *ordering;
    let (mv, us, to) = (facts.mv, position.turn(), facts.mv.to());
    let (piece, check) = (policy.moving_piece(mv), flag(facts.gives_check));
    let (role, from) = (piece.role, position.occupied() ^ piece.occupied);
    // `sort` is 0 for a quiet board move, 1 for a drop and 2 for a noisy move. `stage` is 0 for a
    // quiet move without check, 1 for a quiet check and 2 for a noisy move.
    let noisy = 2 * usize::from(facts.noisy);
    let (sort, stage) = (
        (noisy | usize::from(mv.is_drop()), 3),
        (noisy.max(check.0), 3),
    );
    // Underpromotions take the index of king drops, which do not exist, and queen promotions share
    // that of king captures, which are rare.
    let kind = match mv.promotion() {
        None => join([sort, (role as usize, 6)]),
        Some(Role::Queen) => (17, 18),
        Some(_) => (11, 18),
    };
    // SEE class: 0 hangs a piece, 1 loses less, and 2 is safe. A quiet move is judged by the attack
    // maps instead of SEE.
    let is_safe = if facts.noisy {
        !facts.is_bad_capture
    } else {
        piece.safe & to.bit() != 0
    };
    let see = (2 * usize::from(is_safe)).max(usize::from(facts.noisy | (role == Role::Pawn)));
    let victim = position.role_at(to).unwrap_or(Role::King) as usize;
    let attacked = attacks::of_any(us, mv.promotion().unwrap_or(role), to, piece.occupied);
    let flights = maps.theirs.by_king & !position.side(!us) & !maps.ours.all & !attacked;
    let [their_last, our_last] = node.last_moves.map(PieceTo::target);
    let [attacks, control, origin_control, enemy_king, own_king] =
        policy.placement(&piece, to, attacked);
    let in_check = flag(position.is_check());
    let history = facts.history * (3 + 5 * i32::from(facts.noisy));
    let groups = [
        // Move kind, check, SEE class and victim.
        join([kind, check, (see, 3), (victim, 6)]),
        // Move count.
        join([magnitude(facts.count as u32, 1, 20), stage]),
        // History score.
        join([signed(history, 1024, 40), stage]),
        // Policy feature: the targets that the move attacks.
        join([sort, (attacks, 512)]),
        // Policy feature: control of the target square.
        join([sort, (control, 256)]),
        // Policy feature: control of the origin square.
        (origin_control, 512),
        // Policy feature: target relative to the enemy king.
        join([sort, (enemy_king, 512)]),
        // Policy feature: target relative to our king.
        (own_king, 768),
        // Move kind; takes the piece that moved last; attacks that piece; moves our last piece
        // again; is the killer; evades check.
        join([
            kind,
            flag(their_last == to.bit()),
            flag(their_last & attacked != 0),
            flag(our_last & from != 0),
            flag(mv == node.killer),
            in_check,
        ]),
        // Attack on the enemy king: check, role, flight squares left, contact, and whether the
        // target is defended.
        join([
            check,
            (role as usize, 6),
            capped(flights.count_ones(), 4),
            flag(maps.theirs.by_king & to.bit() != 0),
            flag(maps.theirs.by_pieces & to.bit() != 0),
        ]),
    ];
    let keys = LogitKeys::new(
        // The move: side, kind, victim and target square.
        join([(us as usize, 2), kind, (victim, 6), (to.index(), 64)]).0,
        [
            // The opponent's last move.
            node.last_moves[0].index().into(),
            // Our last move.
            node.last_moves[1].index().into(),
            // Targets attacked, and control of the target square.
            join([(attacks, 512), (control, 256)]).0 as u64,
            // Occupancy round the target square.
            attacks::king(to) & position.occupied(),
        ],
    );
    (rows(FIRST_MOVE_ROW, MOVE_ROWS, groups), keys)
}

/// The two feature rows that select a [`NodeOutcome`]: evaluation minus alpha, with and without the
/// depth class.
#[inline(always)]
pub(super) fn of_outcome(node: &NodeFacts, outcome: NodeOutcome) -> [u16; SURPLUS_FEATURES] {
    let surplus = signed(node.evals[0] - node.alpha, 24, 40);
    let by_depth = join([surplus, (node.depth_class(), DEPTH_CLASSES)]);
    let first = FIRST_SURPLUS_ROW + outcome as usize * total(&SURPLUS_ROWS);
    rows(first, SURPLUS_ROWS, [by_depth, surplus])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signed_scale_rises_through_every_step_and_stays_in_range() {
        let mut digits: Vec<usize> = (-70_000..70_000).map(|n| signed(n, 24, 40).0).collect();
        assert!(digits.is_sorted());
        digits.dedup();
        assert_eq!(digits, (0..40).collect::<Vec<_>>());
    }
}
