//! Random numbers that depend on a seed alone, so that a job can resume at any item.

use fastrand::Rng;

/// A generator for item `index` of the series that `seed` names.
pub fn rng_for(seed: u64, index: u64) -> Rng {
    Rng::with_seed(Rng::with_seed(seed).u64(..) ^ Rng::with_seed(!index).u64(..))
}
