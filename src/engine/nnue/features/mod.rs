//! The input features of the net.

pub(super) mod context;
pub(super) mod group;
mod king_safety;
pub(super) mod pieces;
mod threats;
