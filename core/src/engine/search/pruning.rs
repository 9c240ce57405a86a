//! Forward pruning: the conditions and margins by which a node or a move is skipped. The searches
//! that some of them call for are in `pvs`.

use super::{
    node::{MoveInfo, MoveLoop, Node},
    reduction::times_log,
};
use crate::engine::{
    move_picker::OrderingContext,
    params,
    pruning_net::Estimate,
    score::{Value, WON, is_mate},
};
use crate::rules::Move;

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

/// Futility pruning: whether the pruning net is asked about a node's quiet moves together.
#[inline(always)]
pub(super) fn may_be_futile(node: &Node<'_>) -> bool {
    node.depth <= params::futility_depth()
        && !node.ordering.position.is_check()
        && !is_mate(node.alpha)
}

/// Futility pruning: by this logit, no quiet move will raise alpha without giving check.
#[inline(always)]
pub(super) fn quiets_are_futile(node: &Node<'_>, logit: i32) -> bool {
    -logit > params::futility_base() + times_log(params::futility_log(), node.depth)
}

/// Late move pruning (LMP): whether to skip the remaining quiet moves that give no check. They come
/// in order, so that is safe after many, or after a few that were far from worth searching.
#[inline(always)]
pub(super) fn should_skip_quiets(node: &Node<'_>, state: &MoveLoop) -> bool {
    let limit = params::late_move_base() + params::late_move_square() * node.depth * node.depth;
    16 * state.count >= limit
        || state.shortfall
            > params::prune_shortfall() + params::prune_shortfall_per_ply() * node.depth
}

/// Learned pruning of one move: by how much its logit misses the limit, if it is to be pruned.
/// Another move must already avoid mate.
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
pub(super) fn is_futile_in_quiescence(mv: Move, estimate: Option<Estimate>) -> bool {
    let limit = if mv.is_drop() {
        params::quiescence_prune_drop()
    } else {
        params::quiescence_prune()
    };
    estimate
        .and_then(Estimate::trusted_logit)
        .is_some_and(|logit| -logit > limit)
}
