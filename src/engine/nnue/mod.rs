//! The evaluation: a net with one hidden layer, which each side computes from its own view.
//!
//! A side's hidden layer is a bias plus one row of weights for each active input: the 32 men on
//! the board and in the pockets (`inputs`), which are updated move by move (`stack`), and the
//! dangers to that side (`lookout`), which are added afresh. Both layers, the mover's first, are
//! clamped to 0..1, squared and weighted to give the logit of winning.
//!
//! A net also holds the weights that order quiet moves (`prior`).

mod accumulator;
mod features;
mod file;
mod simd;

use std::sync::{Arc, LazyLock};

pub(super) use super::policy::{Mover, Prior, Survey};
pub use super::policy::{PRIOR_ONE, PRIOR_WEIGHTS, TRAITS, for_each_quiet};
pub(super) use accumulator::Stack;
pub use features::group::{FAMILY_DIGITS, FIRST_ROWS, SIGNS};
pub use features::pieces::{BOARD_INPUTS, KING_ZONES, POCKET_SLOTS, SIDE_INPUTS, ZONE_INPUTS};
pub use file::{MAX_WIDTH, NetError};
pub use simd::BLOCK;
pub(super) use simd::Kernel;

use super::{attack_maps::Tactics, score::Value};
use crate::{rules::Position, with_best_cpu};
use features::context::Lookout;
use simd::Block;

/// The rows of weights, in order: one for each input, the hidden bias, the output weights of the
/// mover's layer and of the other, and one whose first weight is the output bias.
pub const INPUTS: usize = FIRST_ROWS[FAMILY_DIGITS.len()];
pub const BIAS_ROW: usize = INPUTS;
pub const OUTPUT_ROWS: [usize; 2] = [INPUTS + 1, INPUTS + 2];
pub const OUTPUT_BIAS_ROW: usize = INPUTS + 3;
pub const ROWS: usize = INPUTS + 4;

/// What 1.0 is stored as, in the hidden layer and in the output weights.
pub const HIDDEN_ONE: i16 = 255;
pub const OUTPUT_ONE: i16 = 64;
/// Output weights up to this keep an activation times a weight within 16 bits, and a block's sum
/// within 32.
pub const MAX_OUTPUT_WEIGHT: i16 = 127;
/// The score of a logit of 1.
pub const CENTIPAWNS_PER_LOGIT: i32 = 225;

/// Quantised weights.
pub struct Net {
    /// [`ROWS`] rows of `blocks` blocks.
    weights: Vec<Block>,
    blocks: usize,
    prior: Prior,
    id: u32,
}

impl Net {
    /// The net that is built into the program.
    pub fn embedded() -> Arc<Net> {
        static NET: LazyLock<Arc<Net>> = LazyLock::new(|| {
            Arc::new(
                Net::from_bytes(include_bytes!("dropmate.net")).expect("the embedded net is valid"),
            )
        });
        Arc::clone(&NET)
    }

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

    /// The weights of the prior.
    pub fn prior_weights(&self) -> &[i16] {
        self.prior.0.as_flattened()
    }

    #[inline(always)]
    pub(super) fn prior(&self) -> &Prior {
        &self.prior
    }

    /// The static evaluation in centipawns, for the side to move.
    pub fn centipawns(&self, position: &Position) -> i32 {
        with_best_cpu!(|cpu| self.evaluate_afresh(cpu, position))
            / super::score::VALUE_PER_CENTIPAWN
    }

    fn evaluate_afresh(&self, cpu: impl Kernel, position: &Position) -> Value {
        let mut stack = Stack::new();
        stack.start(self, position);
        stack.evaluate(cpu, self, position, &Tactics::new(position), 0)
    }

    #[inline(always)]
    fn block(&self, row: usize, block: usize) -> &Block {
        &self.weights[row * self.blocks + block]
    }
}

/// Calls `visit` with the side, 0 for the mover and 1 for the other, and the row of each active input.
#[inline(always)]
pub fn for_each_input(position: &Position, mut visit: impl FnMut(usize, usize)) {
    let tactics = Tactics::new(position);
    for (side, color) in [position.turn(), !position.turn()].into_iter().enumerate() {
        let view = features::pieces::View::new(position, color);
        features::pieces::for_each_man(position, |man| visit(side, view.row(man)));
        Lookout::new(position, &tactics, view).for_each_row(
            #[inline(always)]
            |row| visit(side, row),
        );
    }
}

#[cfg(test)]
mod tests;
