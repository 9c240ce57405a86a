//! The pruning net's inputs. A feature is a mixed-radix number whose digits are facts about the
//! node or the move, and each group of features has exactly one that is active.

use super::{LOGIT_ONE, correction::LogitKeys};
use crate::{
    engine::{
        attack_maps::SideAttacks,
        history::PieceTo,
        mate_in_one,
        move_picker::OrderingContext,
        nnue::Simd,
        policy::{POCKET_INDICES, PolicyContext, pocket_index},
        score::Value,
        table::{Bound, TtEntry},
    },
    rules::{Color, Move, Position, Role, attacks, bitboard::Bitboard},
};

pub(super) const NODE_FEATURES: usize = 14;
pub(super) const MOVE_FEATURES: usize = 10;
const SURPLUS_FEATURES: usize = 2;
const DEPTH_CLASSES: usize = 5;
/// Sets of output weights: one for the moves of each depth class, and one for each [`NodeOutcome`].
pub const HEADS: usize = DEPTH_CLASSES + 2;

/// The number of rows of each group, in the order of `of_node`, `of_move` and `of_outcome`.
const NODE_ROWS: [usize; NODE_FEATURES] = [
    168, 48, 96, 48, 48, 144, 72, 112, 512, 512, 256, 48, 24, 400,
];
const MOVE_ROWS: [usize; MOVE_FEATURES] = [648, 60, 120, 1536, 768, 512, 1536, 768, 576, 192];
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

/// What can be asked about a node as a whole.
#[derive(Clone, Copy)]
pub(in crate::engine) enum NodeOutcome {
    /// Its best move is quiet and gives no check.
    PlainBestMove,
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
    /// 0 at the first ply of quiescence, and negative below.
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
    /// Its place in the move picker's order, and its history score there.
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

/// A logarithmic scale with four steps to a doubling, of which the first few are `unit` wide. It
/// is read off the exponent and the top of the mantissa of a float.
#[inline(always)]
fn magnitude(value: u32, unit: u32, radix: usize) -> Digit {
    let steps = |number: u32| (number as i32 as f32).to_bits() >> 21;
    capped(steps(value / unit + 4) - steps(4), radix)
}

/// The same on both sides of zero.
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

/// Joins digits, highest first, into one.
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
    let groups = [
        join([
            capped((node.depth + 1).max(0) as u32, 14),
            (node.kind as usize, 3),
            flag(node.entry.is_some_and(|entry| entry.tt_pv)),
            flag(node.is_singular_search),
        ]),
        join([signed(node.alpha, 128, 24), in_check]),
        tt_score,
        tt_move,
        join([
            signed(eval + parent_eval, 48, 24),
            flag(node.last_was_evasion),
        ]),
        join([pocket(position, us), in_check]),
        pocket(position, !us),
        join([
            (last_move.role_index(), 7),
            capped((node.last_gain as u32 + 250) / 300, 4),
            flag(last_move.target() & maps.ours.all() != 0),
            in_check,
        ]),
        king_danger(position, us, &maps.ours, &maps.theirs),
        king_danger(position, !us, &maps.theirs, &maps.ours),
        join([
            hanging(position, us, &maps.ours, &maps.theirs),
            hanging(position, !us, &maps.theirs, &maps.ours),
        ]),
        join([
            node.last_logit.map_or((0, 12), |logit| {
                (
                    ((logit + 6 * LOGIT_ONE) / (LOGIT_ONE * 2 / 3)).clamp(1, 11) as usize,
                    12,
                )
            }),
            capped(node.last_reduction as u32, 4),
        ]),
        join([
            signed(node.correction, 24, 12),
            flag(mate_in_one::is_threatened(position, maps)),
        ]),
        join([
            signed(eval - node.alpha, 24, 40),
            in_check,
            (node.depth_class(), DEPTH_CLASSES),
        ]),
    ];
    rows(0, NODE_ROWS, groups)
}

/// The TT's bound with its score, and with its move and depth.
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

/// For the king of `color`: which kinds of piece the enemy could drop with a safe check, its flight
/// squares, and the attacked squares next to it that only it guards.
#[inline(always)]
fn king_danger(position: &Position, color: Color, own: &SideAttacks, enemy: &SideAttacks) -> Digit {
    let safe = enemy.safe_from(own) & !position.occupied();
    let can_check = |role: Role| {
        flag((position.pocket(!color, role) > 0) & (enemy.checks[role as usize] & safe != 0))
    };
    let flights = own.by_king & !position.side(color) & !enemy.all();
    join([
        can_check(Role::Pawn),
        can_check(Role::Knight),
        can_check(Role::Bishop),
        can_check(Role::Rook),
        can_check(Role::Queen),
        capped(flights.count_ones(), 4),
        capped((own.by_king & enemy.all() & !own.by_pieces).count_ones(), 4),
    ])
}

/// Which kinds of piece of `color` the enemy threatens to win.
#[inline(always)]
fn hanging(position: &Position, color: Color, own: &SideAttacks, enemy: &SideAttacks) -> Digit {
    let loose = enemy.all() & !own.all();
    let any = |pieces: Bitboard, threats| flag(pieces & position.side(color) & threats != 0);
    let minors = position.all(Role::Knight) | position.all(Role::Bishop);
    join([
        any(position.all(Role::Pawn), loose),
        any(minors, loose | enemy.by_pawns),
        any(position.all(Role::Rook), loose | enemy.by_pawns),
        any(position.all(Role::Queen), enemy.by_pieces),
    ])
}

/// The rows of a move, and its keys in the correction history.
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
    // A quiet move, a drop or a noisy move; and a plain move, a check or a noisy move.
    let noisy = 2 * usize::from(facts.noisy);
    let (sort, stage) = (
        (noisy | usize::from(mv.is_drop()), 3),
        (noisy.max(check.0), 3),
    );
    // No king is dropped, and few capture, so promotions share those places.
    let kind = match mv.promotion() {
        None => join([sort, (role as usize, 6)]),
        Some(Role::Queen) => (17, 18),
        Some(_) => (11, 18),
    };
    // It loses a piece, loses less, or is safe: by SEE, or for a quiet move by the attack maps.
    let is_safe = if facts.noisy {
        !facts.is_bad_capture
    } else {
        piece.safe & to.bit() != 0
    };
    let see = (2 * usize::from(is_safe)).max(usize::from(facts.noisy | (role == Role::Pawn)));
    let victim = position.role_at(to).unwrap_or(Role::King) as usize;
    let attacked = attacks::of_any(us, mv.promotion().unwrap_or(role), to, piece.occupied);
    let flights = maps.theirs.by_king & !position.side(!us) & !maps.ours.all() & !attacked;
    let [their_last, our_last] = node.last_moves.map(PieceTo::target);
    let [attacks, control, origin_control, enemy_king, own_king] =
        policy.placement(&piece, to, attacked);
    let in_check = flag(position.is_check());
    let history = facts.history * (3 + 5 * i32::from(facts.noisy));
    let groups = [
        join([kind, check, (see, 3), (victim, 6)]),
        join([magnitude(facts.count as u32, 1, 20), stage]),
        join([signed(history, 1024, 40), stage]),
        join([sort, (attacks, 512)]),
        join([sort, (control, 256)]),
        (origin_control, 512),
        join([sort, (enemy_king, 512)]),
        (own_king, 768),
        join([
            kind,
            flag(their_last == to.bit()),
            flag(their_last & attacked != 0),
            flag(our_last & from != 0),
            flag(mv == node.killer),
            in_check,
        ]),
        join([
            check,
            (role as usize, 6),
            capped(flights.count_ones(), 4),
            flag(maps.theirs.by_king & to.bit() != 0),
            flag(maps.theirs.by_pieces & to.bit() != 0),
        ]),
    ];
    let keys = LogitKeys::new(
        join([(us as usize, 2), kind, (victim, 6), (to.index(), 64)]).0,
        [
            node.last_moves[0].index().into(),
            node.last_moves[1].index().into(),
            join([(attacks, 512), (control, 256)]).0 as u64,
            attacks::king(to) & position.occupied(),
        ],
    );
    (rows(FIRST_MOVE_ROW, MOVE_ROWS, groups), keys)
}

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
