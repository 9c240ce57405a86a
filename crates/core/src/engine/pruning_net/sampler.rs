//! Training samples for the pruning net, drawn while the search runs.

use super::{
    LOGIT_ONE,
    features::{MOVE_FEATURES, NODE_FEATURES},
};

/// The features of one estimate, and what the search then found.
#[derive(Clone, Copy)]
pub struct PruningSample {
    rows: [u16; NODE_FEATURES + MOVE_FEATURES],
    count: u8,
    pub head: u8,
    correction: i16,
    /// The label; none if the search was stopped before the outcome was known.
    pub outcome: Option<bool>,
}

impl PruningSample {
    pub fn rows(&self) -> &[u16] {
        &self.rows[..self.count.into()]
    }

    /// What the correction history added to the net's logit.
    pub fn correction(&self) -> f32 {
        f32::from(self.correction) / LOGIT_ONE as f32
    }
}

pub struct Sampler {
    rng: fastrand::Rng,
    pub samples: Vec<PruningSample>,
}

impl Sampler {
    pub fn new(seed: u64) -> Sampler {
        Sampler {
            rng: fastrand::Rng::with_seed(seed),
            samples: Vec::new(),
        }
    }

    /// Randomly keeps an estimate as a sample, and returns its index if so.
    ///
    /// Hopeless moves teach little, and shallow nodes are the most common, so both are drawn less
    /// often. The chance depends only on the net's inputs, so the samples need no weights.
    #[inline(never)]
    pub(super) fn draw(
        &mut self,
        for_each_row: impl FnOnce(&mut dyn FnMut(usize)),
        head: usize,
        depth: i32,
        logit: i32,
        correction: i32,
    ) -> Option<u32> {
        let unlikely = (logit.abs() / LOGIT_ONE - depth.max(0) - 3).clamp(0, 3);
        let one_in = if depth < 2 { 12 } else { 6 } << unlikely;
        if self.rng.u32(..one_in) != 0 {
            return None;
        }
        let mut sample = PruningSample {
            rows: [0; _],
            count: 0,
            head: head as u8,
            correction: correction as i16,
            outcome: None,
        };
        for_each_row(&mut |row| {
            sample.rows[usize::from(sample.count)] = row as u16;
            sample.count += 1;
        });
        self.samples.push(sample);
        u32::try_from(self.samples.len() - 1).ok()
    }

    pub(super) fn label(&mut self, index: u32, outcome: bool) {
        self.samples[index as usize].outcome = Some(outcome);
    }
}
