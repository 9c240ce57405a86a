//! The pruning net's inputs, as one-hot groups. A group's active feature is a mixed-radix number
//! whose digits are facts about the node or the move.

use std::hint::select_unpredictable;

use super::{LOGIT_ONE, correction::LogitKeys};
use crate::{
    engine::{
        attack_maps::SideAttacks,
        history::PieceTo,
        mate_in_one,
        nnue::Simd,
        pair::Pair,
        policy::{POCKET_INDICES, PolicyContext, pocket_index},
        score::Value,
        sides::Sides,
        table::{Bound, TtEntry},
    },
    rules::{Color, Move, Position, Role, attacks, bitboard::Bitboard},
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
    /// The target squares of those moves.
    pub(in crate::engine) last_targets: [Bitboard; 2],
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
        self.depth.clamp(0, 3) as usize + usize::from(self.depth >= 5)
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

/// Turns the active feature of each group in turn into a row, and hands that on at once. Collecting
/// the rows first would take more registers than there are.
struct Groups<F> {
    /// The first row of the next group.
    first: usize,
    /// The sizes of the groups that are left.
    sizes: &'static [usize],
    visit: F,
}

impl<F: FnMut(usize)> Groups<F> {
    #[inline(always)]
    fn next(&mut self, (digit, radix): Digit) {
        debug_assert_eq!(radix, self.sizes[0]);
        (self.visit)(self.first + digit);
        (self.first, self.sizes) = (self.first + radix, &self.sizes[1..]);
    }
}

/// Calls `visit` with the row of each active feature of a node.
#[inline(always)]
pub(super) fn of_node(
    policy: &PolicyContext<impl Simd>,
    node: &NodeFacts,
    visit: impl FnMut(usize),
) {
    let PolicyContext { position, maps, .. } = *policy;
    let (us, in_check) = (position.turn(), flag(position.is_check()));
    let [eval, parent_eval] = node.evals;
    let last_move = node.last_moves[0];
    let (sides, own, enemy) = (&Sides::new(position), &maps.own, &maps.enemy());
    let mut groups = Groups {
        first: 0,
        sizes: &NODE_ROWS,
        visit,
    };
    // Depth, node type, TT-PV flag, and whether this is a singular search.
    groups.next(join([
        capped((node.depth + 1).max(0) as u32, 14),
        (node.kind as usize, 3),
        flag(node.entry.is_some_and(|entry| entry.tt_pv)),
        flag(node.is_singular_search),
    ]));
    // Alpha, and whether we are in check.
    groups.next(join([signed(node.alpha, 128, 24), in_check]));
    let [tt_score, tt_move] = table_entry(position, node);
    // TT bound, and TT score minus alpha.
    groups.next(tt_score);
    // TT bound, kind of TT move, and TT depth.
    groups.next(tt_move);
    // Evaluation change over the last move, and whether that move was a check evasion.
    groups.next(join([
        signed(eval + parent_eval, 48, 24),
        flag(node.last_was_evasion),
    ]));
    // Our pocket, and whether we are in check.
    groups.next(join([pocket(position, us), in_check]));
    // The enemy's pocket.
    groups.next(pocket(position, !us));
    // Last move: its role, its material gain, and whether we attack its target; and whether we are
    // in check.
    groups.next(join([
        (last_move.role_index(), 7),
        capped((node.last_gain as u32 + 250) / 300, 4),
        flag(node.last_targets[0] & maps.ours.all != 0),
        in_check,
    ]));
    // Our king danger, and the enemy's.
    for danger in king_danger(sides, own, enemy) {
        groups.next(danger);
    }
    // Hanging pieces: ours, and the enemy's.
    groups.next(join(hanging(position, sides, own, enemy)));
    // Last move's logit, and its reduction.
    let step = |logit: i32| ((logit + 6 * LOGIT_ONE) / (LOGIT_ONE * 2 / 3)).clamp(1, 11) as usize;
    groups.next(join([
        (node.last_logit.map_or(0, step), 12),
        capped(node.last_reduction as u32, 4),
    ]));
    // Correction history's term, and whether the enemy threatens mate by a drop.
    groups.next(join([
        signed(node.correction, 24, 12),
        flag(mate_in_one::is_threatened(position, maps)),
    ]));
    // Evaluation minus alpha, whether we are in check, and the depth class.
    groups.next(join([
        signed(eval - node.alpha, 24, 40),
        in_check,
        (node.depth_class(), DEPTH_CLASSES),
    ]));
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
    let (joined, radix) = Pair::join(digits.into_iter());
    joined.lanes().map(|digit| (digit as usize, radix))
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

/// Calls `visit` with the row of each active feature of a move, and returns the move's keys in the
/// logit correction history.
#[inline(always)]
pub(super) fn of_move(
    policy: &PolicyContext<impl Simd>,
    node: &NodeFacts,
    facts: &MoveFacts,
    visit: impl FnMut(usize),
) -> LogitKeys {
    let PolicyContext { position, maps, .. } = *policy;
    let (mv, us, to) = (facts.mv, position.turn(), facts.mv.to());
    let (piece, check) = (policy.moving_piece(mv), flag(facts.gives_check));
    let role = piece.role;
    // `sort` is 0 for a quiet board move, 1 for a drop and 2 for a noisy move. `stage` is 0 for a
    // quiet move without check, 1 for a quiet check and 2 for a noisy move.
    let noisy = 2 * usize::from(facts.noisy);
    let (sort, stage) = (
        (noisy | usize::from(mv.is_drop()), 3),
        (noisy.max(check.0), 3),
    );
    // Underpromotions take the index of king drops, which do not exist, and queen promotions share
    // that of king captures, which are rare.
    let (kind, placed) = match mv.promotion() {
        None => (join([sort, (role as usize, 6)]), role),
        Some(Role::Queen) => ((17, 18), Role::Queen),
        Some(role) => ((11, 18), role),
    };
    let mut groups = Groups {
        first: FIRST_MOVE_ROW,
        sizes: &MOVE_ROWS,
        visit,
    };

    // SEE class: 0 hangs a piece, 1 loses less, and 2 is safe. A quiet move is judged by the attack
    // maps instead of SEE.
    let is_safe = select_unpredictable(
        facts.noisy,
        !facts.is_bad_capture,
        piece.safe & to.bit() != 0,
    );
    let see = (2 * usize::from(is_safe)).max(usize::from(facts.noisy | (role == Role::Pawn)));
    let victim = (position.role_at(to).unwrap_or(Role::King) as usize, 6);
    // Move kind, check, SEE class and victim.
    groups.next(join([kind, check, (see, 3), victim]));
    // Move count.
    groups.next(join([magnitude(facts.count as u32, 1, 20), stage]));
    // History score.
    let history = facts.history * (3 + 5 * i32::from(facts.noisy));
    groups.next(join([signed(history, 1024, 40), stage]));

    let attacked = attacks::of_any(us, placed, to, piece.occupied);
    let [attacks, control, origin_control, enemy_king, own_king] =
        policy.placement(&piece, to, attacked);
    // Policy feature: the targets that the move attacks.
    groups.next(join([sort, (attacks, 512)]));
    // Policy feature: control of the target square.
    groups.next(join([sort, (control, 256)]));
    // Policy feature: control of the origin square.
    groups.next((origin_control, 512));
    // Policy feature: target relative to the enemy king.
    groups.next(join([sort, (enemy_king, 512)]));
    // Policy feature: target relative to our king.
    groups.next((own_king, 768));
    let keys = LogitKeys::new(
        // The move: side, kind, victim and target square.
        join([(us as usize, 2), kind, victim, (to.index(), 64)]).0,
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

    // Move kind; takes the piece that moved last; attacks that piece; moves our last piece again;
    // is the killer; evades check.
    let [their_last, our_last] = node.last_targets;
    groups.next(join([
        kind,
        flag(their_last == to.bit()),
        flag(their_last & attacked != 0),
        flag(our_last & position.occupied() & !piece.occupied != 0),
        flag(mv == node.killer),
        flag(position.is_check()),
    ]));
    // Attack on the enemy king: check, role, flight squares left, contact, and whether the target
    // is defended.
    let flights = maps.theirs.by_king & !position.side(!us) & !maps.ours.all & !attacked;
    groups.next(join([
        check,
        (role as usize, 6),
        capped(flights.count_ones(), 4),
        flag(maps.theirs.by_king & to.bit() != 0),
        flag(maps.theirs.by_pieces & to.bit() != 0),
    ]));
    keys
}

/// Calls `visit` with the two rows that select a [`NodeOutcome`]: evaluation minus alpha, with and
/// without the depth class.
#[inline(always)]
pub(super) fn of_outcome(node: &NodeFacts, outcome: NodeOutcome, visit: impl FnMut(usize)) {
    let surplus = signed(node.evals[0] - node.alpha, 24, 40);
    let mut groups = Groups {
        first: FIRST_SURPLUS_ROW + outcome as usize * total(&SURPLUS_ROWS),
        sizes: &SURPLUS_ROWS,
        visit,
    };
    groups.next(join([surplus, (node.depth_class(), DEPTH_CLASSES)]));
    groups.next(surplus);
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
