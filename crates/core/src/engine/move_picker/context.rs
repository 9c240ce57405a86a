//! What move ordering knows about a node and a move. The pruning net reads the same.

use crate::{
    engine::{attack_maps::AttackMaps, history::HistoryContext, policy::Policy},
    rules::{Move, Position},
};

/// The inputs of move ordering at one node.
#[derive(Clone, Copy)]
pub(in crate::engine) struct OrderingContext<'a> {
    pub(in crate::engine) position: &'a Position,
    pub(in crate::engine) maps: &'a AttackMaps,
    pub(in crate::engine) context: HistoryContext,
    pub(in crate::engine) policy: &'a Policy,
    /// Whether the node is deep enough for the residual policy to be worth its cost.
    pub(in crate::engine) with_residual: bool,
}

/// Whether a move is a capture or a promotion. Every other move or drop is quiet.
#[inline(always)]
pub(in crate::engine) fn is_noisy(position: &Position, mv: Move) -> bool {
    position.is_capture(mv) || mv.promotion().is_some()
}
