//! NNUE evaluation: a perspective net with one hidden layer, `features -> 2 x width -> 1`.
//!
//! Each side's hidden layer is a bias plus one row of weights for each active feature. The piece
//! features are updated incrementally (`accumulator`), and the threat features are added at each
//! evaluation. Both layers, the side to move's first, pass through a squared clipped ReLU (SCReLU)
//! and are weighted to give the logit of winning. Those weights depend on the position (`output_buckets`).
//!
//! A net's file also holds the weights of the move policy.

mod accumulator;
mod features;
mod file;
mod layout;
mod network;
mod output_buckets;
mod simd;

pub(super) use accumulator::AccumulatorStack;
pub use features::{
    BOARD_FEATURES, BUCKET_FEATURES, FIRST_ROWS, GROUP_RADICES, KING_BUCKETS, ONE_HOT_GROUPS,
    POCKET_SLOTS, SIDE_FEATURES, for_each_feature,
};
pub use file::{MAX_WIDTH, NetError};
pub use layout::{
    BIAS_ROW, CENTIPAWNS_PER_LOGIT, FEATURES, OUTPUT_BIAS_ROW, OUTPUT_ROWS, OUTPUT_TERMS, ROWS,
    output_rows_of, scale,
};
pub use network::Net;
pub use simd::BLOCK;
pub(super) use simd::Simd;

#[cfg(test)]
mod tests;
