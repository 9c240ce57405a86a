//! Deferred moves: a move that the pruning net rates as unlikely is queued, and searched after the
//! likelier ones that the move picker may still produce. So the net reorders moves without the cost
//! of rating them all.

use super::{
    node::{MoveInfo, Node},
    reduction::times_log,
};
use crate::engine::{params, score::MAX_PLY};

/// The most deferred moves at one node.
const MAX_DEFERRED: usize = 32;

/// How many moves this node may hold in the deferred-move queue.
#[inline(always)]
pub(super) fn capacity(node: &Node<'_>) -> usize {
    let moves = (params::defer_moves() + params::defer_moves_per_ply() * node.depth) / 16;
    moves.clamp(1, MAX_DEFERRED as i32) as usize
}

#[inline(always)]
pub(super) fn should_defer(node: &Node<'_>, logit: i32) -> bool {
    logit < params::defer_base() + times_log(params::defer_log(), node.depth)
}

/// The deferred moves of every node of the current line, with their logits. A node's moves lie
/// above its parent's.
pub(super) struct DeferredMoves {
    logits: Vec<i32>,
    moves: Vec<MoveInfo>,
}

impl DeferredMoves {
    pub(super) fn new() -> DeferredMoves {
        DeferredMoves {
            logits: Vec::with_capacity(MAX_PLY * MAX_DEFERRED),
            moves: Vec::with_capacity(MAX_PLY * MAX_DEFERRED),
        }
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.moves.len()
    }

    #[inline(always)]
    pub(super) fn truncate(&mut self, base: usize) {
        self.logits.truncate(base);
        self.moves.truncate(base);
    }

    #[inline(always)]
    pub(super) fn push(&mut self, logit: i32, info: MoveInfo) {
        self.logits.push(logit);
        self.moves.push(info);
    }

    /// Removes and returns the move with the highest logit at or above `base`.
    #[inline(always)]
    pub(super) fn take_best(&mut self, base: usize) -> Option<MoveInfo> {
        let keys = self.logits[base..]
            .iter()
            .zip(0..)
            .map(|(logit, index)| logit << 8 | index);
        let best = base + (keys.max()? & 0xff) as usize;
        self.logits.swap_remove(best);
        Some(self.moves.swap_remove(best))
    }
}
