//! Forward pruning: the conditions and margins by which a node or a move is skipped. The searches
//! that some of them call for are in `pvs`.

use super::{
    node::{MoveInfo, MoveLoop, Node},
    reduction::lmr_depth,
};
use crate::engine::{
    move_picker::OrderingContext,
    params,
    score::{Value, WON, is_mate},
    see::see_ge,
};

/// Reverse futility pruning (RFP): near the leaves, an evaluation far above beta is trusted to fail
/// high. The margin is wider if the opponent has a safe checking drop.
#[inline(always)]
pub(super) fn reverse_futility(node: &Node<'_>, estimate: Value) -> Option<Value> {
    let OrderingContext { position, maps, .. } = node.ordering;
    let in_danger = maps.their_safe_drop_checks(position) != 0;
    let margin = params::reverse_futility_per_ply() * (2 * node.depth - i32::from(node.improving))
        / 2
        + params::reverse_futility_danger() * i32::from(in_danger);
    (node.depth <= params::reverse_futility_depth() && estimate - margin >= node.beta)
        .then_some((estimate + node.beta) / 2)
}

/// Razoring: near the leaves and far below alpha, only a tactic could help, so quiescence decides.
#[inline(always)]
pub(super) fn should_razor(node: &Node<'_>, estimate: Value) -> bool {
    node.depth <= params::razor_depth()
        && estimate + params::razor_per_ply() * node.depth <= node.alpha
}

/// Null move pruning (NMP): the reduction of the null move search, if it is worth trying.
#[inline(always)]
pub(super) fn null_move_reduction(node: &Node<'_>, estimate: Value) -> Option<i32> {
    let surplus = estimate - node.beta;
    if node.depth < 2 || surplus < params::null_move_margin() {
        return None;
    }
    let by_depth =
        params::null_move_reduction() + params::null_move_reduction_per_ply() * node.depth;
    Some(by_depth / 1024 + (surplus / params::null_move_eval_step()).min(3))
}

/// ProbCut: the raised beta that a shallow search must reach, unless the TT says that it will not.
#[inline(always)]
pub(super) fn probcut_beta(node: &Node<'_>) -> Option<Value> {
    let beta = node.beta + params::probcut_margin();
    let hopeless = node.entry.is_some_and(|entry| entry.score < beta);
    (node.depth >= params::probcut_depth() && !is_mate(beta) && !hopeless).then_some(beta)
}

/// Late move pruning (LMP) and futility pruning: whether to skip the remaining quiet moves that
/// give no check.
#[inline(always)]
pub(super) fn should_skip_quiets(node: &Node<'_>, state: &MoveLoop) -> bool {
    let limit = params::late_move_base() + params::late_move_square() * node.depth * node.depth;
    16 * state.count >= limit >> i32::from(!node.improving) || quiets_are_futile(node, state)
}

/// Futility pruning: the evaluation is too far below alpha for a quiet move to reach it.
#[inline(always)]
fn quiets_are_futile(node: &Node<'_>, state: &MoveLoop) -> bool {
    let depth = lmr_depth(node, state);
    !node.ordering.position.is_check()
        && depth <= params::futility_depth()
        && node.eval + params::futility_base() + params::futility_per_ply() * depth <= state.alpha
}

/// Futility, history and SEE pruning of one move. Another move must already avoid mate.
#[inline(always)]
pub(super) fn should_prune(node: &Node<'_>, state: &MoveLoop, info: &MoveInfo) -> bool {
    let see_margin = if info.gives_check {
        // No SEE pruning of checks once alpha is a mate score: a shorter mate may start with a
        // sacrifice.
        if state.alpha >= WON {
            return false;
        }
        params::see_check_per_ply() * node.depth
    } else if info.noisy {
        params::see_capture_per_ply() * node.depth
    } else {
        if quiets_are_futile(node, state)
            || info.history < -params::history_pruning_per_ply() * node.depth
        {
            return true;
        }
        params::see_quiet_per_square_ply() * lmr_depth(node, state).pow(2)
    };
    !see_ge(
        node.ordering.position,
        node.ordering.maps,
        info.mv,
        -see_margin,
    )
}
