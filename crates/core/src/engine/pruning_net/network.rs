//! The pruning net's weights and arithmetic.
//!
//! Its file is little-endian `i16`s: a row for each feature, a row of output weights for each head,
//! and a row that holds the heads' biases. It is only ever embedded, so it has no header.

use std::sync::{Arc, LazyLock};

use super::{HEADS, LOGIT_ONE, ROWS};
use crate::{
    cpu::Portable,
    engine::{huge_pages::HugeSlice, nnue::Simd},
};

/// The size of the hidden layer: a row is one cache line.
pub const WIDTH: usize = 32;
/// Quantisation scale: what a weight of 1 is stored as.
pub const ONE: i16 = 512;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct WeightRow([i16; WIDTH]);

impl WeightRow {
    pub(super) const ZERO: WeightRow = WeightRow([0; WIDTH]);
}

pub struct PruningNet(HugeSlice<WeightRow>);

impl PruningNet {
    /// The total number of rows: the features, the heads, and one row of biases.
    pub const ALL_ROWS: usize = ROWS + HEADS + 1;

    pub fn embedded() -> Arc<PruningNet> {
        static NET: LazyLock<Arc<PruningNet>> = LazyLock::new(|| {
            let words = include_bytes!("pruning.net").as_chunks().0;
            Arc::new(PruningNet::new(
                words.iter().copied().map(i16::from_le_bytes),
            ))
        });
        Arc::clone(&NET)
    }

    /// A net from weights in the file's order. Missing weights are zero.
    pub fn new(weights: impl Iterator<Item = i16>) -> PruningNet {
        let mut rows = HugeSlice::filled(PruningNet::ALL_ROWS, WeightRow::ZERO);
        for (slot, weight) in rows.iter_mut().flat_map(|row| &mut row.0).zip(weights) {
            *slot = weight;
        }
        PruningNet(rows)
    }

    pub fn weights(&self) -> impl Iterator<Item = i16> {
        self.0.iter().flat_map(|row| row.0)
    }

    #[inline(always)]
    pub(super) fn rows(&self) -> Rows<'_> {
        Rows(self.0.first_chunk().expect("the net has all its rows"))
    }

    /// The logit that the search would see for these features.
    pub fn predict(&self, rows: &[u16], head: usize) -> f32 {
        let mut hidden = WeightRow::ZERO;
        for &row in rows {
            self.rows().add(&mut hidden, row.into());
        }
        self.rows().logit(Portable, &hidden, head) as f32 / LOGIT_ONE as f32
    }
}

/// A net's rows. Their constant number lets the compiler drop most bounds checks.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a>(&'a [WeightRow; PruningNet::ALL_ROWS]);

impl Rows<'_> {
    #[inline(always)]
    pub(super) fn add(self, sum: &mut WeightRow, row: usize) {
        for (lane, term) in sum.0.iter_mut().zip(&self.0[row].0) {
            *lane = lane.wrapping_add(*term);
        }
    }

    #[inline(always)]
    pub(super) fn logit(self, cpu: impl Simd, hidden: &WeightRow, head: usize) -> i32 {
        let (weights, bias) = (&self.0[ROWS + head], self.0[ROWS + HEADS].0[head]);
        let sum = cpu
            .relu_dot(&hidden.0, &weights.0)
            .wrapping_add(i32::from(bias) * i32::from(ONE));
        sum >> (i32::from(ONE).pow(2) / LOGIT_ONE).ilog2()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_embedded_file_has_the_rows_of_todays_features() {
        let bytes = include_bytes!("pruning.net").len();
        assert_eq!(bytes, PruningNet::ALL_ROWS * size_of::<WeightRow>());
    }
}
