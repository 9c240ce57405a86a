//! The pruning net in floating point, and its training: logistic regression by row-wise AdaGrad.

use dropmate::{
    cpu::Cpu,
    engine::pruning_net::{HEADS, ONE, PruningNet, PruningSample, ROWS, WIDTH},
    with_best_cpu,
};
use fastrand::Rng;

use crate::train::sigmoid;

type FloatRow = [f32; WIDTH];

const BIAS_ROW: usize = ROWS + HEADS;
/// AdaGrad's sums start here, so that a rare feature's first gradients do not move it far.
const INITIAL_SQUARES: f32 = 100.0;
/// The output weights' share of the learning rate. They get a gradient from every sample, so they
/// take small SGD steps without AdaGrad.
const OUTPUT_RATE: f32 = 0.01;
/// Weight clipping, which keeps the quantised sum of a sample's rows within 16 bits.
const MAX_WEIGHT: f32 = 2.5;

pub struct PruningModel {
    /// The weights, in the order of the net's file.
    rows: Vec<FloatRow>,
    /// AdaGrad's sum of squared gradients, for each feature.
    squares: Vec<f32>,
    pub rounds: u64,
}

#[inline(always)]
fn dot(left: &FloatRow, right: &FloatRow) -> f32 {
    let mut parts = [0.0; 8];
    for lane in 0..WIDTH {
        parts[lane % 8] += left[lane] * right[lane];
    }
    parts.iter().sum()
}

impl PruningModel {
    pub fn new(net: &PruningNet) -> PruningModel {
        let scaled = net
            .weights()
            .map(|weight| f32::from(weight) / f32::from(ONE));
        PruningModel {
            rows: scaled.collect::<Vec<_>>().as_chunks().0.to_vec(),
            squares: vec![INITIAL_SQUARES; ROWS],
            rounds: 0,
        }
    }

    /// Small weights with a positive mean, so that most lanes start where the ReLU has a slope.
    pub fn random(rng: &mut Rng) -> PruningModel {
        let mut model = PruningModel::new(&PruningNet::new(std::iter::empty()));
        let (features, heads) = model.rows[..BIAS_ROW].split_at_mut(ROWS);
        features
            .as_flattened_mut()
            .fill_with(|| 0.03 * (rng.f32() - 0.35));
        heads.fill(std::array::from_fn(|lane| [0.3, -0.3][lane % 2]));
        model.rows[BIAS_ROW][..HEADS].fill(-2.0);
        model
    }

    pub fn quantised(&self) -> PruningNet {
        let weights = self.rows.as_flattened().iter();
        PruningNet::new(weights.map(|weight| (weight * f32::from(ONE)).round() as i16))
    }

    /// One step for each sample. Gives their mean cross-entropy, each taken before its step.
    pub fn learn(&mut self, samples: &[PruningSample], rate: f32) -> f64 {
        with_best_cpu!(|cpu| cpu.run(
            #[inline(always)]
            || {
                let mut loss = 0.0;
                for sample in samples {
                    let outcome = sample.outcome == Some(true);
                    loss += f64::from(self.step(
                        sample.rows(),
                        sample.head.into(),
                        sample.correction(),
                        outcome,
                        rate,
                    ));
                }
                loss / samples.len() as f64
            }
        ))
    }

    #[inline(always)]
    fn step(
        &mut self,
        features: &[u16],
        head: usize,
        correction: f32,
        outcome: bool,
        rate: f32,
    ) -> f32 {
        let mut hidden = [0.0; WIDTH];
        for &feature in features {
            let row = &self.rows[usize::from(feature)];
            for lane in 0..WIDTH {
                hidden[lane] += row[lane];
            }
        }
        let hidden = hidden.map(|sum| sum.max(0.0));
        let logit = dot(&hidden, &self.rows[ROWS + head]) + self.rows[BIAS_ROW][head];
        let chance = sigmoid(logit + correction);
        let error = chance - f32::from(outcome);

        let (output, mut gradient) = (&mut self.rows[ROWS + head], [0.0; WIDTH]);
        for lane in 0..WIDTH {
            gradient[lane] = error * output[lane] * f32::from(hidden[lane] > 0.0);
            output[lane] -= OUTPUT_RATE * rate * error * hidden[lane];
        }
        self.rows[BIAS_ROW][head] -= OUTPUT_RATE * rate * error;
        let square = dot(&gradient, &gradient) / 8.0;
        for &feature in features {
            let feature = usize::from(feature);
            self.squares[feature] += square;
            let (row, size) = (&mut self.rows[feature], rate / self.squares[feature].sqrt());
            for lane in 0..WIDTH {
                row[lane] = (row[lane] - size * gradient[lane]).clamp(-MAX_WEIGHT, MAX_WEIGHT);
            }
        }
        -(1.0 - error.abs()).max(f32::MIN_POSITIVE).ln()
    }

    /// The checkpoint: the rounds, the weights and the squares, as little-endian floats.
    pub fn encode(&self) -> Vec<u8> {
        let floats = [
            &[self.rounds as f32],
            self.rows.as_flattened(),
            &self.squares,
        ]
        .concat();
        floats.into_iter().flat_map(f32::to_le_bytes).collect()
    }

    pub fn decode(bytes: &[u8]) -> Option<PruningModel> {
        let words = bytes.as_chunks().0.iter();
        let floats: Vec<f32> = words.copied().map(f32::from_le_bytes).collect();
        let (rounds, rest) = floats.split_first()?;
        let (weights, squares) = rest.split_at_checked(PruningNet::ALL_ROWS * WIDTH)?;
        (squares.len() == ROWS).then(|| PruningModel {
            rows: weights.as_chunks().0.to_vec(),
            squares: squares.to_vec(),
            rounds: *rounds as u64,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_learns_an_interaction_that_survives_a_checkpoint_and_quantisation() {
        let mut rng = Rng::with_seed(1);
        let mut model = PruningModel::random(&mut rng);
        let chance = |features: [u16; 2]| [0.7, 0.05][usize::from(features[0] + features[1]) % 2];
        for _ in 0..40_000 {
            let features = [rng.u16(0..2), rng.u16(2..4)];
            model.step(&features, 1, 0.0, rng.f32() < chance(features), 0.2);
        }
        let net = PruningModel::decode(&model.encode()).unwrap().quantised();
        for features in [[0, 2], [0, 3], [1, 2], [1, 3]] {
            let predicted = sigmoid(net.predict(&features, 1));
            assert!((predicted - chance(features)).abs() < 0.08, "{predicted}");
        }
        assert!(PruningModel::decode(&model.encode()[8..]).is_none());
    }
}
