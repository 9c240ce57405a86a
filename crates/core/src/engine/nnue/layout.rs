//! The order of a net's rows of weights, and their quantisation.

use super::{
    features::{FIRST_ROWS, GROUP_RADICES},
    output_buckets::{self, ACTIVE_BUCKETS, BUCKETS},
};
use crate::{
    engine::{attack_maps::AttackMaps, pair::Pair},
    rules::Position,
};

/// The number of feature rows, which come first. Then follow the hidden bias, the output weights of
/// the side to move and of the other side, a row whose first weight is the output bias, and both
/// sides' output buckets.
pub const FEATURES: usize = FIRST_ROWS[GROUP_RADICES.len()];
pub const BIAS_ROW: usize = FEATURES;
pub const OUTPUT_ROWS: [usize; 2] = [FEATURES + 1, FEATURES + 2];
pub const OUTPUT_BIAS_ROW: usize = FEATURES + 3;
pub(super) const FIRST_BUCKET_ROW: usize = FEATURES + 4;
pub const ROWS: usize = FIRST_BUCKET_ROW + 2 * BUCKETS;

/// How many rows add up to one side's output weights.
pub const OUTPUT_TERMS: usize = 1 + ACTIVE_BUCKETS;

/// Quantisation scales (QA and QB): what 1.0 is stored as, in the hidden layer and in the output.
pub(super) const HIDDEN_ONE: i16 = 255;
pub(super) const OUTPUT_ONE: i16 = 64;
/// Extra fraction bits of the output weights. Each is a sum of rows, whose rounding errors add up.
pub(super) const OUTPUT_FRACTION_BITS: i32 = 8;
/// The evaluation scale: the centipawns that a logit of 1 stands for.
pub const CENTIPAWNS_PER_LOGIT: i32 = 225;

/// The quantisation scale of a row: what 1.0 is stored as.
pub fn scale(row: usize) -> i16 {
    match row {
        ..=BIAS_ROW => HIDDEN_ONE,
        OUTPUT_BIAS_ROW => OUTPUT_ONE,
        _ => OUTPUT_ONE << OUTPUT_FRACTION_BITS,
    }
}

/// The rows that add up to the output weights of the side to move, and of the other.
#[inline(always)]
pub(super) fn output_rows(position: &Position, maps: &AttackMaps) -> [Pair; OUTPUT_TERMS] {
    let first_buckets = Pair::new([0, BUCKETS as u64]) + FIRST_BUCKET_ROW as u64;
    let mut rows = [Pair::new(OUTPUT_ROWS.map(|row| row as u64)); OUTPUT_TERMS];
    for (row, bucket) in rows[1..]
        .iter_mut()
        .zip(output_buckets::active(position, maps))
    {
        *row = first_buckets + bucket;
    }
    rows
}

/// Both sides' output weight rows, for the trainer, which has no attack maps.
#[inline(always)]
pub fn output_rows_of(position: &Position) -> [[u16; OUTPUT_TERMS]; 2] {
    let rows = output_rows(position, &AttackMaps::new(position));
    [0, 1].map(|side| rows.map(|rows| rows.lanes()[side] as u16))
}
