//! The weights of a net, in memory.

use super::simd::{BLOCK, Block};
use crate::engine::{huge_pages::HugeSlice, policy::Policy};

/// Quantised weights.
pub struct Net {
    /// [`ROWS`](super::ROWS) rows of `blocks` blocks.
    pub(super) weights: HugeSlice<Block>,
    pub(super) blocks: usize,
    pub(super) policy: Policy,
    pub(super) id: u32,
}

impl Net {
    /// The checksum of the weights.
    pub fn id(&self) -> u32 {
        self.id
    }

    /// The size of one side's hidden layer.
    pub fn width(&self) -> usize {
        self.blocks * BLOCK
    }

    /// The weights, row after row.
    pub fn weights(&self) -> impl Iterator<Item = i16> {
        self.weights.iter().flat_map(|block| block.0)
    }

    /// The weights of the move policy.
    pub fn policy_weights(&self) -> &[i16] {
        self.policy.weights()
    }

    #[inline(always)]
    pub(in crate::engine) fn policy(&self) -> &Policy {
        &self.policy
    }

    #[inline(always)]
    pub(super) fn block(&self, row: usize, block: usize) -> &Block {
        &self.weights[row * self.blocks + block]
    }
}
