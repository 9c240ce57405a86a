//! The weights of a net, in memory.

use super::{
    layout::ROWS,
    simd::{BLOCK, Block},
};
use crate::engine::{huge_pages::HugeSlice, policy::Policy};

/// Quantised weights.
pub struct Net {
    /// The weights in block-major order: all [`ROWS`] rows of the first block of lanes, then of the
    /// next.
    pub(super) weights: HugeSlice<Block>,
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
        self.blocks().len() * BLOCK
    }

    /// The weights, row after row.
    pub fn weights(&self) -> impl Iterator<Item = i16> {
        (0..ROWS).flat_map(|row| self.row(row))
    }

    fn row(&self, row: usize) -> impl Iterator<Item = i16> {
        self.blocks().iter().flat_map(move |rows| rows[row].0)
    }

    /// The weights of the move policy.
    pub fn policy_weights(&self) -> &[i16] {
        self.policy.weights()
    }

    #[inline(always)]
    pub(in crate::engine) fn policy(&self) -> &Policy {
        &self.policy
    }

    /// Each block of lanes, of every row. The fixed length spares most bounds checks.
    #[inline(always)]
    pub(super) fn blocks(&self) -> &[[Block; ROWS]] {
        self.weights.as_chunks().0
    }
}
