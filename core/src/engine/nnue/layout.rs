//! The order of a net's rows of weights, and their quantisation.

use super::features::{FIRST_ROWS, GROUP_RADICES};

/// The rows of weights, in order: one for each feature, the hidden bias, the output weights of the
/// mover's layer and of the other, and one whose first weight is the output bias.
pub const FEATURES: usize = FIRST_ROWS[GROUP_RADICES.len()];
pub const BIAS_ROW: usize = FEATURES;
pub const OUTPUT_ROWS: [usize; 2] = [FEATURES + 1, FEATURES + 2];
pub const OUTPUT_BIAS_ROW: usize = FEATURES + 3;
pub const ROWS: usize = FEATURES + 4;

/// Quantisation scales (QA and QB): what 1.0 is stored as, in the hidden layer and in the output
/// weights.
pub const HIDDEN_ONE: i16 = 255;
pub const OUTPUT_ONE: i16 = 64;
/// Output weights up to this keep an activation times a weight within 16 bits, and a block's sum
/// within 32.
pub const MAX_OUTPUT_WEIGHT: i16 = 127;
/// The score of a logit of 1.
pub const CENTIPAWNS_PER_LOGIT: i32 = 225;
