//! AdamW. A row of weights moves by its own step and by those of its factors ([`factorizer`]).

use dropmate::{cpu::Cpu, engine::nnue::FEATURES, with_best_cpu};

use super::{
    factorizer,
    model::{MAX_WEIGHT, NnueModel},
};

const BETA1: f32 = 0.9;
const BETA2: f32 = 0.999;
/// Adam's epsilon. It keeps rare features, whose gradients are tiny and noisy, from taking full
/// steps.
const EPSILON: f32 = 1e-7;

/// A feature's own step and a factor's, as parts of the learning rate.
const OWN_RATE: f32 = 0.5;
const FACTOR_RATE: f32 = 0.4;

/// Adam's moments: the running means of a gradient and of its square.
pub struct Optimizer {
    /// The first moments: of each weight, and then of each factor. `squares` has the same order.
    pub means: Vec<f32>,
    pub squares: Vec<f32>,
    pub steps: u32,
    factors: Vec<Vec<usize>>,
    /// Where weight decay pulls each weight.
    decay_targets: Vec<f32>,
}

impl Optimizer {
    /// With `decay_to_start`, weights decay towards those of `model`, not to zero (L2-SP). That
    /// still curbs overfitting, and the net keeps what it learnt from earlier training data.
    pub fn new(model: &NnueModel, decay_to_start: bool) -> Optimizer {
        let factors = factorizer::all();
        let length = model.values.len() + factors.len() * model.width();
        Optimizer {
            means: vec![0.0; length],
            squares: vec![0.0; length],
            steps: 0,
            factors,
            decay_targets: if decay_to_start {
                model.values.to_vec()
            } else {
                vec![0.0; model.values.len()]
            },
        }
    }

    /// One AdamW step. `gradient` is a sum over `samples` samples, and is reset to zero.
    pub fn step(
        &mut self,
        model: &mut NnueModel,
        gradient: &mut NnueModel,
        samples: usize,
        rate: f32,
        decay: f32,
    ) {
        self.steps += 1;
        let bias_correction =
            (1.0 - BETA2.powf(self.steps as f32)).sqrt() / (1.0 - BETA1.powf(self.steps as f32));
        with_best_cpu!(|cpu| cpu.run(
            #[inline(always)]
            || {
                self.turn_into_steps(gradient, samples);
                let weights = model.values.iter_mut().zip(&self.decay_targets);
                for ((weight, target), step) in weights.zip(gradient.values.iter_mut()) {
                    let moved = target + (*weight - target) * (1.0 - rate * decay)
                        - rate * bias_correction * std::mem::take(step);
                    *weight = flush(moved.clamp(-MAX_WEIGHT, MAX_WEIGHT));
                }
            }
        ));
    }

    #[inline(always)]
    fn turn_into_steps(&mut self, gradient: &mut NnueModel, samples: usize) {
        let (own, width) = (gradient.values.len(), gradient.width());

        let mut shared = vec![0.0; self.factors.len() * width];
        for (sums, rows) in shared.chunks_mut(width).zip(&self.factors) {
            for row in rows {
                add(sums, &gradient.values[row * width..]);
            }
        }
        adam(
            &mut shared,
            samples,
            &mut self.means[own..],
            &mut self.squares[own..],
        );
        adam(
            &mut gradient.values,
            samples,
            &mut self.means,
            &mut self.squares,
        );
        shared.iter_mut().for_each(|step| *step *= FACTOR_RATE);
        gradient.values[..FEATURES * width]
            .iter_mut()
            .for_each(|step| *step *= OWN_RATE);
        for (steps, rows) in shared.chunks(width).zip(&self.factors) {
            for row in rows {
                add(&mut gradient.values[row * width..], steps);
            }
        }
    }
}

#[inline(always)]
fn add(sums: &mut [f32], terms: &[f32]) {
    for (sum, term) in sums.iter_mut().zip(terms) {
        *sum += term;
    }
}

/// Turns summed gradients into steps, in place.
#[inline(always)]
fn adam(gradients: &mut [f32], samples: usize, means: &mut [f32], squares: &mut [f32]) {
    let scale = 1.0 / samples as f32;
    for ((derivative, mean), square) in gradients.iter_mut().zip(means).zip(squares) {
        let average = *derivative * scale;
        *mean = flush(BETA1 * *mean + (1.0 - BETA1) * average);
        *square = flush(BETA2 * *square + (1.0 - BETA2) * average * average);
        *derivative = *mean / (square.sqrt() + EPSILON);
    }
}

/// Flushes tiny values to zero, since arithmetic on subnormal floats is very slow.
#[inline(always)]
fn flush(value: f32) -> f32 {
    if value.abs() < 1e-25 { 0.0 } else { value }
}

#[cfg(test)]
mod tests {
    use dropmate::engine::nnue::BLOCK;

    use super::*;

    #[test]
    fn decay_pulls_a_weight_towards_zero_or_towards_its_start() {
        for (decay_to_start, expected) in [(false, 0.75), (true, 1.25)] {
            let mut model = NnueModel::zeros(BLOCK);
            model.values[0] = 1.0;
            let mut optimizer = Optimizer::new(&model, decay_to_start);
            model.values[0] = 1.5;
            optimizer.step(&mut model, &mut NnueModel::zeros(BLOCK), 1, 0.25, 2.0);
            assert_eq!(model.values[0], expected);
        }
    }
}
