//! Fitting the move policy to the quiet moves that the search chose: softmax regression, by
//! AdaGrad.

use dropmate::{
    cpu::Cpu,
    engine::{
        nnue::Net,
        policy::{MOVE_FEATURES, POLICY_ONE, POLICY_WEIGHTS, for_each_quiet},
    },
    rules::{Move, Position},
    with_best_cpu,
};

use crate::{progress::Progress, seed::rng_for, shard::GameRecord};

/// The policy has few weights, and more games than this teach it next to nothing.
const MAX_GAMES: usize = 100_000;
const RATE: f32 = 0.2;
/// Softmax leaves the level of the scores open, but the search prunes by it. This weight of a
/// z-loss, which pulls the sum of the exponentials towards 1, settles it.
const Z_LOSS: f32 = 0.1;
/// In a game that is decided, any move will do.
const MAX_SCORE: u16 = 1500;

pub struct PolicyModel {
    weights: Vec<f32>,
}

/// The quiet moves of a position.
struct PolicySample {
    /// The places of each move's weights.
    moves: Vec<[usize; MOVE_FEATURES]>,
    chosen: usize,
}

impl PolicySample {
    /// None if the move that was played is not quiet.
    #[inline(always)]
    fn new(position: &Position, played: Move) -> Option<PolicySample> {
        let (mut moves, mut chosen) = (Vec::with_capacity(128), None);
        for_each_quiet(position, |mv, places| {
            chosen = chosen.or((mv == played).then_some(moves.len()));
            moves.push(places);
        });
        chosen.map(|chosen| PolicySample { moves, chosen })
    }
}

#[inline(always)]
fn samples(game: &GameRecord) -> impl Iterator<Item = PolicySample> {
    game.replay()
        .skip(game.opening_plies.into())
        .filter(|(_, _, score)| score.unsigned_abs() < MAX_SCORE)
        .filter_map(|(position, mv, _)| PolicySample::new(&position, mv))
}

impl PolicyModel {
    /// Starts from the policy of `start`, if given, and sees each game once.
    pub fn fit(start: Option<&Net>, games: &[GameRecord]) -> PolicyModel {
        let known = start.map_or(&[0; POLICY_WEIGHTS][..], Net::policy_weights);
        let weights = known
            .iter()
            .map(|&weight| f32::from(weight) / f32::from(POLICY_ONE));
        let mut policy = PolicyModel {
            weights: weights.collect(),
        };
        let mut order: Vec<&GameRecord> = games.iter().collect();
        rng_for(3, 0).shuffle(&mut order);
        order.truncate(MAX_GAMES);

        let (mut gradients, mut squares) = (vec![0.0; POLICY_WEIGHTS], vec![1.0; POLICY_WEIGHTS]);
        let mut progress = Progress::new("games", 0, order.len() as u64);
        for (done, game) in (1..).zip(order) {
            with_best_cpu!(|cpu| cpu.run(
                #[inline(always)]
                || for sample in samples(game) {
                    policy.learn(&sample, &mut gradients, &mut squares);
                }
            ));
            progress.show(done, "the policy");
        }
        policy
    }

    /// One step. `gradients` is room for the gradient, and is left zero; `squares` sums its
    /// squares.
    #[inline(always)]
    fn learn(&mut self, sample: &PolicySample, gradients: &mut [f32], squares: &mut [f32]) {
        let odds = self.odds(sample);
        let total: f32 = odds.iter().sum();
        let scale = (1.0 + Z_LOSS * total.ln()) / total;
        for (index, places) in sample.moves.iter().enumerate() {
            for &place in places {
                gradients[place] += odds[index] * scale - f32::from(index == sample.chosen);
            }
        }
        for &place in sample.moves.as_flattened() {
            let derivative = std::mem::take(&mut gradients[place]);
            squares[place] += derivative * derivative;
            self.weights[place] -= RATE * derivative / squares[place].sqrt();
        }
    }

    /// Numbers in proportion to the chances of the moves.
    #[inline(always)]
    fn odds(&self, sample: &PolicySample) -> Vec<f32> {
        let score = |places: &[usize; MOVE_FEATURES]| {
            places.iter().map(|&place| self.weights[place]).sum::<f32>()
        };
        sample
            .moves
            .iter()
            .map(|places| score(places).clamp(-40.0, 40.0).exp())
            .collect()
    }

    /// The mean of minus the log-probability of the chosen move.
    pub fn cross_entropy(&self, games: &[GameRecord]) -> f64 {
        let (mut sum, mut count) = (0.0, 0.0);
        for sample in games.iter().flat_map(samples) {
            let odds = self.odds(&sample);
            sum += f64::from((odds.iter().sum::<f32>() / odds[sample.chosen]).ln());
            count += 1.0;
        }
        sum / count
    }

    pub fn quantised(&self) -> Vec<i16> {
        let quantise = |weight: &f32| (weight * f32::from(POLICY_ONE)).round() as i16;
        self.weights.iter().map(quantise).collect()
    }
}

#[cfg(test)]
mod tests {
    use dropmate::rules::RuleSet;

    use super::*;

    #[test]
    fn chances_approach_how_often_each_move_was_chosen() {
        let game = |uci| GameRecord {
            opening_plies: 0,
            winner: None,
            plies: vec![(Position::start(RuleSet::Lichess).parse_uci(uci).unwrap(), 0)],
        };
        let games: Vec<GameRecord> = ["e2e4", "e2e4", "e2e4", "g1f3"]
            .repeat(1000)
            .into_iter()
            .map(game)
            .collect();
        assert!((PolicyModel::fit(None, &[]).cross_entropy(&games) - 20f64.ln()).abs() < 1e-4);
        let policy = PolicyModel::fit(None, &games);
        for (uci, chance) in [("e2e4", 0.75), ("g1f3", 0.25)] {
            let fitted = (-policy.cross_entropy(&[game(uci)])).exp();
            assert!((fitted - chance).abs() < 0.06, "{uci}: {fitted}");
        }
    }
}
