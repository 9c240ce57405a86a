//! Depth reductions. Late move reductions (LMR) first search a move less deeply if it is unlikely
//! to raise alpha.

use super::node::{MoveInfo, MoveLoop, Node};
use crate::{
    engine::{params, pruning_net::LOGIT_ONE},
    rules::Move,
};

/// 32 times the natural logarithm, by linear steps between powers of two.
static LOG: [i32; 256] = {
    let (mut table, mut n) = ([0; 256], 1usize);
    while n < 256 {
        let power = n.ilog2() as usize;
        table[n] = (((power << 8) + (n << 8 >> power) - 256) * 22 / 256) as i32;
        n += 1;
    }
    table
};

/// `factor` times the natural logarithm of a depth or a move count.
#[inline(always)]
pub(super) fn times_log(factor: i32, number: i32) -> i32 {
    factor * LOG[(number as usize).min(255)] / 32
}

/// Internal iterative reduction (IIR): without a TT move the ordering is poor, so a cheaper search
/// finds one for the next visit.
#[inline(always)]
pub(super) fn is_internally_reduced<const PV: bool>(node: &Node<'_>) -> bool {
    node.depth >= 4 && node.ply > 0 && (PV || node.cut_node) && node.tt_move() == Move::NONE
}

/// Late move reduction of a move, in plies. The terms are in 1/1024 of a ply.
#[inline(always)]
pub(super) fn late_move_reduction<const PV: bool>(
    node: &Node<'_>,
    state: &MoveLoop,
    info: &MoveInfo,
) -> i32 {
    let Some(logit) = info.trusted_logit() else {
        return 0;
    };
    if node.depth < 2 || state.searched <= i32::from(PV) {
        return 0;
    }
    let per_logit =
        params::reduction_logit() + times_log(params::reduction_logit_log(), node.depth);
    let reduction = params::reduction_base() - logit * per_logit / LOGIT_ONE
        + times_log(params::reduction_depth_log(), node.depth)
        + times_log(params::reduction_count_log(), state.searched + 1)
        + params::reduction_cut_node() * i32::from(node.cut_node)
        - params::reduction_pv() * i32::from(node.tt_pv)
        - params::reduction_noisy() * i32::from(info.noisy)
        - params::reduction_check() * i32::from(info.gives_check)
        - params::reduction_evasion() * i32::from(node.ordering.position.is_check());
    (reduction / 1024).max(0)
}
