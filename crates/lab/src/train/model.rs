//! The net in floating point, in the engine's order of rows: its output and its gradient.

use dropmate::{
    cpu::Cpu,
    engine::nnue::{self, BIAS_ROW, Net, OUTPUT_BIAS_ROW, OUTPUT_ROWS, ROWS},
    with_best_cpu,
};
use fastrand::Rng;

use super::{aligned::AlignedFloats, data::NnueSample, target::sigmoid};

/// Lanes that are summed together, in registers.
const TILE: usize = 64;
/// Weight clipping: any weight of at most this magnitude fits 16 bits when quantised.
pub const MAX_WEIGHT: f32 = 1.99;
const INITIAL_SPREAD: f32 = 0.04;
/// The initial hidden bias, which puts each lane where the clipped activation has a gradient.
const INITIAL_BIAS: f32 = 0.3;

type Tile = [f32; TILE];

/// One number for each weight of a net: the weights themselves, or their gradient.
pub struct NnueModel {
    pub values: AlignedFloats,
}

fn scale(row: usize) -> f32 {
    nnue::scale(row).into()
}

impl NnueModel {
    pub fn zeros(width: usize) -> NnueModel {
        NnueModel {
            values: AlignedFloats::zeros(ROWS * width),
        }
    }

    /// A model of `width` lanes, copied from `net` if given, which must not be wider. Any further
    /// lanes get random feature weights and output weights of zero.
    pub fn new(width: usize, net: Option<&Net>, rng: &mut Rng) -> NnueModel {
        let mut model = NnueModel::zeros(width);
        for (row, values) in model
            .values
            .chunks_mut(width)
            .enumerate()
            .take(OUTPUT_ROWS[0])
        {
            values.fill_with(|| {
                if row == BIAS_ROW {
                    INITIAL_BIAS
                } else {
                    (2.0 * rng.f32() - 1.0) * INITIAL_SPREAD
                }
            });
        }
        if let Some(net) = net {
            for (index, weight) in net.weights().enumerate() {
                let (row, lane) = (index / net.width(), index % net.width());
                model.values[row * width + lane] = f32::from(weight) / scale(row);
            }
        }
        model
    }

    pub fn width(&self) -> usize {
        self.values.len() / ROWS
    }

    /// The file of the quantised net.
    pub fn export(&self, policy: &[i16]) -> Vec<u8> {
        let rows = self.values.chunks(self.width()).enumerate();
        let weights = rows.flat_map(|(row, values)| {
            values
                .iter()
                .map(move |value| (value * scale(row)).round() as i16)
        });
        Net::encode(&weights.collect::<Vec<_>>(), policy)
    }

    /// Sets each sample's target to this model's own chance of winning.
    #[inline(always)]
    pub fn label(&self, samples: &mut [NnueSample]) {
        let mut activations = Activations::new(self);
        for sample in samples {
            sample.target = sigmoid(activations.forward(sample));
        }
    }

    /// The summed cross-entropy over `samples`. Its gradient is added to `gradient`, if given.
    ///
    /// Cross-entropy is used because the gradient of a squared error vanishes in decided positions.
    pub fn error(&self, samples: &[NnueSample], mut gradient: Option<&mut NnueModel>) -> f64 {
        with_best_cpu!(|cpu| cpu.run(
            #[inline(always)]
            || {
                let mut activations = Activations::new(self);
                let mut total = 0.0;
                for sample in samples {
                    let logit = activations.forward(sample);
                    total += f64::from(cross_entropy(logit, sample.target));
                    if let Some(gradient) = &mut gradient {
                        activations.backward(
                            sample,
                            sigmoid(logit) - sample.target,
                            gradient.values.as_chunks_mut().0,
                        );
                    }
                }
                total
            }
        ))
    }
}

/// Binary cross-entropy in the softplus form, which is finite for any logit.
#[inline(always)]
fn cross_entropy(logit: f32, target: f32) -> f32 {
    logit.max(0.0) - logit * target + (-logit.abs()).exp().ln_1p()
}

/// The forward and backward pass of one sample.
struct Activations<'a> {
    weights: &'a [Tile],
    /// Tiles in a row.
    tiles: usize,
    /// By side and tile: the hidden layer, clamped.
    hidden: Vec<Tile>,
    /// By side and tile: the output weights, summed over the buckets.
    output: Vec<Tile>,
}

#[inline(always)]
fn add(sum: &mut Tile, terms: &Tile) {
    for lane in 0..TILE {
        sum[lane] += terms[lane];
    }
}

/// Sums output weights with the engine's 16-bit saturation. The backward pass ignores the
/// saturation (a straight-through estimator).
#[inline(always)]
fn saturating_sum(terms: [&Tile; nnue::OUTPUT_TERMS]) -> Tile {
    let limit = f32::from(i16::MAX) / scale(OUTPUT_ROWS[0]);
    let mut sum = [0.0; TILE];
    for term in terms {
        for lane in 0..TILE {
            sum[lane] = (sum[lane] + term[lane]).clamp(-limit, limit);
        }
    }
    sum
}

impl Activations<'_> {
    fn new(model: &NnueModel) -> Activations<'_> {
        let tiles = model.width() / TILE;
        Activations {
            weights: model.values.as_chunks().0,
            tiles,
            hidden: vec![[0.0; TILE]; 2 * tiles],
            output: vec![[0.0; TILE]; 2 * tiles],
        }
    }

    /// The forward pass, which returns the logit.
    #[inline(always)]
    fn forward(&mut self, sample: &NnueSample) -> f32 {
        let mut parts = [0.0; 8];
        for (side, features) in sample.features.iter().enumerate() {
            for tile in 0..self.tiles {
                let mut sum = self.weights[BIAS_ROW * self.tiles + tile];
                for &row in features.rows() {
                    add(
                        &mut sum,
                        &self.weights[usize::from(row) * self.tiles + tile],
                    );
                }
                let hidden = &mut self.hidden[side * self.tiles + tile];
                for lane in 0..TILE {
                    hidden[lane] = sum[lane].clamp(0.0, 1.0);
                }
                let output = &mut self.output[side * self.tiles + tile];
                *output = saturating_sum(
                    sample.output_rows[side]
                        .map(|row| &self.weights[usize::from(row) * self.tiles + tile]),
                );
                for (hidden, output) in hidden
                    .as_chunks::<8>()
                    .0
                    .iter()
                    .zip(output.as_chunks::<8>().0)
                {
                    for lane in 0..8 {
                        parts[lane] += hidden[lane] * hidden[lane] * output[lane];
                    }
                }
            }
        }
        parts.iter().sum::<f32>() + self.weights[OUTPUT_BIAS_ROW * self.tiles][0]
    }

    /// Backpropagation. `derivative` is that of the loss by the logit.
    #[inline(always)]
    fn backward(&self, sample: &NnueSample, derivative: f32, gradient: &mut [Tile]) {
        gradient[OUTPUT_BIAS_ROW * self.tiles][0] += derivative;
        for (side, features) in sample.features.iter().enumerate() {
            for tile in 0..self.tiles {
                let index = side * self.tiles + tile;
                let (hidden, weights) = (&self.hidden[index], &self.output[index]);
                let (mut gradients, mut squares) = ([0.0; TILE], [0.0; TILE]);
                for lane in 0..TILE {
                    let unclamped = if hidden[lane] < 1.0 {
                        hidden[lane]
                    } else {
                        0.0
                    };
                    gradients[lane] = 2.0 * derivative * unclamped * weights[lane];
                    squares[lane] = derivative * hidden[lane] * hidden[lane];
                }
                for row in sample.output_rows[side] {
                    add(
                        &mut gradient[usize::from(row) * self.tiles + tile],
                        &squares,
                    );
                }
                add(&mut gradient[BIAS_ROW * self.tiles + tile], &gradients);
                for &row in features.rows() {
                    add(
                        &mut gradient[usize::from(row) * self.tiles + tile],
                        &gradients,
                    );
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use dropmate::{
        engine::{bench::MIDDLEGAMES, nnue::CENTIPAWNS_PER_LOGIT},
        rules::{Position, RuleSet},
    };

    use super::*;

    fn middlegames() -> impl Iterator<Item = (Position, NnueSample)> {
        let positions = MIDDLEGAMES
            .iter()
            .map(|fen| Position::from_fen(fen, RuleSet::Lichess).unwrap());
        positions.map(|position| (position, NnueSample::new(&position, 0.9).unwrap()))
    }

    #[test]
    fn the_gradient_matches_finite_differences() {
        let net = Net::embedded();
        let mut model = NnueModel::new(net.width(), Some(&net), &mut Rng::with_seed(1));
        let samples: Vec<NnueSample> = middlegames().map(|(_, sample)| sample).collect();
        let mut gradient = NnueModel::zeros(net.width());
        model.error(&samples, Some(&mut gradient));
        let rows = samples[0].features[1].rows();
        let [piece, threat] = [0, rows.len() - 1].map(|slot| usize::from(rows[slot]));
        for row in [
            piece,
            threat,
            BIAS_ROW,
            OUTPUT_ROWS[0],
            OUTPUT_ROWS[1],
            samples[0].output_rows[1][2].into(),
            OUTPUT_BIAS_ROW,
        ] {
            let lanes = row * net.width()..(row + 1) * net.width();
            let index = lanes
                .max_by(|&a, &b| {
                    gradient.values[a]
                        .abs()
                        .total_cmp(&gradient.values[b].abs())
                })
                .unwrap();
            let weight = model.values[index];
            let [above, below] = [0.001, -0.001].map(|step| {
                model.values[index] = weight + step;
                model.error(&samples, None)
            });
            model.values[index] = weight;
            let ratio = (above - below) / 0.002 / f64::from(gradient.values[index]);
            assert!((ratio - 1.0).abs() < 0.05, "row {row}: {ratio}");
        }
    }

    #[test]
    fn a_widened_and_exported_net_scores_as_the_engine_does() {
        let net = Net::embedded();
        let model = NnueModel::new(
            net.width() + nnue::BLOCK,
            Some(&net),
            &mut Rng::with_seed(1),
        );
        let exported = Net::from_bytes(&model.export(net.policy_weights())).unwrap();
        for (position, sample) in middlegames() {
            let float = Activations::new(&model).forward(&sample) * CENTIPAWNS_PER_LOGIT as f32;
            assert!(
                (float - net.centipawns(&position) as f32).abs() < 1.5,
                "{position:?}: {float}"
            );
            assert_eq!(exported.centipawns(&position), net.centipawns(&position));
        }
    }
}
