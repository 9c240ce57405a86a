//! Late move reductions (LMR): moves that are ordered late are first searched less deeply.

use super::node::{MoveInfo, MoveLoop, Node};
use crate::engine::params;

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

/// The reduction for depth and move count alone, in 1/1024 of a ply.
#[inline(always)]
fn base(node: &Node<'_>, state: &MoveLoop) -> i32 {
    let logs = LOG[(node.depth as usize).min(255)] * LOG[(state.count as usize).min(255)];
    params::reduction_base() + logs * params::reduction_log() / 1024
}

/// LMR depth: the depth after the base reduction. Futility and quiet SEE margins scale with it.
#[inline(always)]
pub(super) fn lmr_depth(node: &Node<'_>, state: &MoveLoop) -> i32 {
    (node.depth - base(node, state) / 1024).max(0)
}

/// The reduction of a move, in plies.
#[inline(always)]
pub(super) fn late_move_reduction<const PV: bool>(
    node: &Node<'_>,
    state: &MoveLoop,
    info: &MoveInfo,
) -> i32 {
    if node.depth < 2 || state.count <= 1 + i32::from(PV) {
        return 0;
    }
    let reduction = base(node, state)
        + params::reduction_cut_node() * i32::from(node.cut_node)
        + params::reduction_not_improving() * i32::from(!node.improving)
        + params::reduction_drop() * i32::from(info.mv.is_drop())
        - params::reduction_pv() * i32::from(node.tt_pv)
        - params::reduction_noisy() * i32::from(info.noisy)
        - params::reduction_check() * i32::from(info.gives_check)
        - params::reduction_evasion() * i32::from(node.ordering.position.is_check())
        - params::reduction_history() * info.history / 1024;
    (reduction / 1024).max(0)
}
