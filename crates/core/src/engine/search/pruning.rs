//! Forward pruning: the conditions and margins by which a node or a move is skipped. The searches
//! that some of them call for are in `node_pruning`.

use super::{
    node::{MoveInfo, MoveLoop, Node},
    reduction::times_log,
};
use crate::engine::{
    params,
    pruning_net::Estimate,
    score::{Value, WON, is_mate},
};

/// Reverse futility pruning (RFP): near the leaves, an evaluation far above beta is trusted to fail
/// high.
#[inline(always)]
pub(super) fn is_far_above_beta(node: &Node<'_>, estimate: Value) -> bool {
    let margin = params::reverse_futility_base() + params::reverse_futility_per_ply() * node.depth;
    node.depth <= params::reverse_futility_depth() && estimate - margin >= node.beta
}

/// Learned reverse futility pruning: whether the fail-high `logit` is high enough to cut the node.
#[inline(always)]
pub(super) fn will_fail_high(node: &Node<'_>, logit: i32) -> bool {
    node.depth <= params::reverse_futility_depth()
        && logit > params::fail_high_base() + times_log(params::fail_high_log(), node.depth)
}

/// Razoring: whether to drop into quiescence. Near the leaves, only a tactic can save a node that
/// is very unlikely to fail high.
#[inline(always)]
pub(super) fn should_razor(node: &Node<'_>, logit: i32) -> bool {
    node.depth <= params::razor_depth()
        && -logit > params::razor_base() + times_log(params::razor_log(), node.depth)
}

/// Hindsight reduction and extension: the plies to add to a node's depth, once its static
/// evaluation is known. A node that will probably fail high is reduced. One that will probably fail
/// low is extended if the move that led to it was reduced.
#[inline(always)]
pub(super) fn hindsight(node: &Node<'_>, logit: i32, was_reduced: bool) -> i32 {
    if node.depth >= 2 && logit > params::hindsight_reduce() {
        -1
    } else {
        i32::from(was_reduced && -logit > params::hindsight_extend())
    }
}

/// Null move pruning (NMP): the reduction of the null move search, if it is worth trying.
#[inline(always)]
pub(super) fn null_move_reduction(node: &Node<'_>, estimate: Value, logit: i32) -> Option<i32> {
    let surplus = estimate - node.beta;
    if node.depth < 2 || surplus < params::null_move_margin() || logit < params::null_move_logit() {
        return None;
    }
    let by_depth =
        params::null_move_reduction() + params::null_move_reduction_per_ply() * node.depth;
    Some(by_depth / 1024 + (surplus / params::null_move_eval_step()).clamp(0, 3))
}

/// ProbCut: the raised beta that a shallow search must reach, unless the TT says that it will not.
#[inline(always)]
pub(super) fn probcut_beta(node: &Node<'_>) -> Option<Value> {
    let beta = node.beta + params::probcut_margin();
    let hopeless = node.entry.is_some_and(|entry| entry.score < beta);
    (node.depth >= params::probcut_depth() && !is_mate(beta) && !hopeless).then_some(beta)
}

/// Futility pruning: whether this node may skip all its quiet non-checks on one estimate of the
/// pruning net.
#[inline(always)]
pub(super) fn may_be_futile(node: &Node<'_>) -> bool {
    node.depth <= params::futility_depth()
        && !node.ordering.position.is_check()
        && !is_mate(node.alpha)
}

/// Futility pruning: whether `logit`, the estimate that a quiet non-check is the best move, is low
/// enough to skip them all.
#[inline(always)]
pub(super) fn quiets_are_futile(node: &Node<'_>, logit: i32) -> bool {
    -logit > params::futility_base() + times_log(params::futility_log(), node.depth)
}

/// Late move pruning (LMP): whether to skip the remaining quiet non-checks. Moves come best first,
/// so this is safe after many moves, or after a few whose logits were far below the pruning
/// threshold.
#[inline(always)]
pub(super) fn should_skip_quiets(node: &Node<'_>, state: &MoveLoop) -> bool {
    let limit = params::late_move_base() + params::late_move_square() * node.depth * node.depth;
    16 * state.count >= limit
        || state.shortfall
            > params::prune_shortfall() + params::prune_shortfall_per_ply() * node.depth
}

/// Learned move pruning: by how much the move's logit misses the pruning threshold; none if the
/// move must be searched. The caller ensures that an earlier move avoids mate.
#[inline(always)]
pub(super) fn shortfall(node: &Node<'_>, state: &MoveLoop, info: &MoveInfo) -> Option<i32> {
    // No check is pruned once alpha is a mate score: a shorter mate may start with a sacrifice.
    if info.gives_check && state.alpha >= WON {
        return None;
    }
    let limit = params::prune_base()
        + times_log(params::prune_log(), node.depth)
        + params::prune_check() * i32::from(info.gives_check)
        + params::prune_noisy() * i32::from(info.noisy);
    Some(-info.trusted_logit()? - limit).filter(|&shortfall| shortfall > 0)
}

/// Learned pruning in quiescence, in place of delta and SEE pruning.
#[inline(always)]
pub(super) fn is_futile_in_quiescence(is_quiet: bool, estimate: Option<Estimate>) -> bool {
    let limit = if is_quiet {
        params::quiescence_prune_quiet()
    } else {
        params::quiescence_prune()
    };
    estimate
        .and_then(Estimate::trusted_logit)
        .is_some_and(|logit| -logit > limit)
}
