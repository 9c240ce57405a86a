//! Correction history for the pruning net: online logistic regression on hashed features.
//!
//! One search meets the same move in thousands of similar positions, and the net makes the same
//! error in all of them. So each searched move shifts a few weights by the error of its estimate,
//! and the sum of those weights is added to the move's next logit.

use super::LOGIT_ONE;
use crate::engine::params;

/// The number of tables. Each keys a move by a different context, such as the last move.
const CONTEXTS: usize = 4;
/// The index bits of a table. The tables are small, to stay in the cache. Collisions matter little,
/// as the latest updates count most.
const BITS: u32 = 12;
/// Weights are stored at this many times a logit's resolution, so that small errors add up.
const WEIGHT_SCALE: i32 = 8;
const PROBABILITY_ONE: i32 = 1 << 12;

/// One move's index in each table.
#[derive(Clone, Copy)]
pub(super) struct LogitKeys([u16; CONTEXTS]);

impl LogitKeys {
    /// Hashes the move code `mv` with each of its contexts, by multiplication.
    #[inline(always)]
    pub(super) fn new(mv: usize, contexts: [u64; CONTEXTS]) -> LogitKeys {
        let seed = (mv as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut keys = [0; CONTEXTS];
        for index in 0..CONTEXTS {
            let hash = (seed ^ contexts[index]).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            keys[index] = (hash >> (64 - BITS)) as u16;
        }
        LogitKeys(keys)
    }
}

pub(super) struct LogitCorrection(Box<[[i16; 1 << BITS]; CONTEXTS]>);

impl LogitCorrection {
    pub(super) fn new() -> LogitCorrection {
        LogitCorrection(Box::new([[0; _]; _]))
    }

    pub(super) fn clear(&mut self) {
        self.0.as_flattened_mut().fill(0);
    }

    /// The correction to add to the net's logit.
    #[inline(always)]
    pub(super) fn get(&self, keys: LogitKeys) -> i32 {
        let mut sum = 0;
        for (table, index) in self.0.iter().zip(keys.0) {
            sum += i32::from(table[usize::from(index) % (1 << BITS)]);
        }
        sum / WEIGHT_SCALE
    }

    /// A step of gradient descent for a move whose corrected logit was `logit`. Weight decay
    /// forgets the positions that the search has left behind.
    #[inline(always)]
    pub(super) fn update(&mut self, keys: LogitKeys, logit: i32, raised_alpha: bool) {
        let error = PROBABILITY_ONE * i32::from(raised_alpha) - sigmoid(logit);
        let step = error * params::logit_correction_rate() * WEIGHT_SCALE / PROBABILITY_ONE;
        for (table, index) in self.0.iter_mut().zip(keys.0) {
            let weight = &mut table[usize::from(index) % (1 << BITS)];
            let old = i32::from(*weight);
            let new = old + step - old * params::logit_correction_decay() / 1024;
            *weight = new.clamp(i16::MIN.into(), i16::MAX.into()) as i16;
        }
    }
}

/// The logistic function, in units of [`PROBABILITY_ONE`]. A lookup table gives the same bits on every
/// processor.
#[inline(always)]
fn sigmoid(logit: i32) -> i32 {
    const STEP: i32 = LOGIT_ONE / 8;
    const HALF: i32 = 64;
    static CHANCES: [i16; 2 * HALF as usize] = {
        /// e to the power of 1/16, which is half a step.
        const ROOT: f64 = 1.064_494_458_917_859;
        let (mut table, mut odds, mut step) = ([0; _], ROOT, 0);
        while step < HALF as usize {
            let chance = (PROBABILITY_ONE as f64 / (1.0 + odds) + 0.5) as i16;
            table[HALF as usize - 1 - step] = chance;
            table[HALF as usize + step] = PROBABILITY_ONE as i16 - chance;
            (odds, step) = (odds * ROOT * ROOT, step + 1);
        }
        table
    };
    CHANCES[(logit.div_euclid(STEP) + HALF).clamp(0, 2 * HALF - 1) as usize].into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_follows_the_logistic_function() {
        for logit in -5000..5000 {
            let exact = 1.0 / (1.0 + (-f64::from(logit) / f64::from(LOGIT_ONE)).exp());
            let error = f64::from(sigmoid(logit)) / f64::from(PROBABILITY_ONE) - exact;
            assert!(error.abs() < 0.017, "{logit}: {error}");
        }
    }

    #[test]
    fn a_misjudged_move_is_corrected_in_the_contexts_that_it_was_seen_in() {
        let mut correction = LogitCorrection::new();
        let (seen, logit) = (LogitKeys::new(7, [1, 2, 3, 4]), -4 * LOGIT_ONE);
        for _ in 0..20 {
            correction.update(seen, logit + correction.get(seen), true);
        }
        let learnt = correction.get(seen);
        assert!(logit + learnt > LOGIT_ONE, "{learnt}");
        assert_eq!(correction.get(LogitKeys::new(7, [1, 2, 5, 6])), learnt / 2);
        assert_eq!(correction.get(LogitKeys::new(8, [1, 2, 3, 4])), 0);
        correction.clear();
        assert_eq!(correction.get(seen), 0);
    }
}
