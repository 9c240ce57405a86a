//! Fitting the move policy to the quiet moves that the search chose: softmax regression, by
//! AdaGrad. The base policy is fitted on its own, and the residual policy to the base policy's
//! errors.

use dropmate::{
    cpu::Cpu,
    engine::{
        nnue::Net,
        policy::{
            MOVE_FEATURES, POLICY_ONE, POLICY_WEIGHTS, RESIDUAL_FEATURES, for_each_quiet,
            for_each_quiet_residual,
        },
    },
    rules::{Move, Position, Square},
    with_best_cpu,
};

use crate::{progress::Progress, seed::rng_for, shard::SelfPlayGame};

/// The policy has few weights, and more games than this teach it next to nothing.
const MAX_GAMES: usize = 500_000;
const RATE: f32 = 0.08;
/// AdaGrad's initial sum of squares for a weight that was fitted before, so that the first games do
/// not undo that fit. A new weight starts at 1.
const FITTED_SQUARES: f32 = 20.0;
/// The weight of the z-loss, which pulls the sum of the exponentials towards 1. Softmax alone
/// ignores a constant added to all logits, but the search prunes by the unnormalised logits.
const Z_LOSS: f32 = 0.1;
/// Positions with a score of at least this many centipawns are skipped, since any move will do in a
/// decided game.
const MAX_SCORE: u16 = 1500;

pub struct PolicyModel {
    weights: Vec<f32>,
    /// AdaGrad's sums of squared gradients.
    squares: Vec<f32>,
    /// Scratch space for one sample's gradient; zero between steps.
    gradients: Vec<f32>,
}

/// The quiet moves of a position, each as its weight indices in the base and the residual policy.
struct PolicySample {
    base: Vec<[usize; MOVE_FEATURES]>,
    residual: Vec<[usize; RESIDUAL_FEATURES]>,
    chosen: usize,
}

impl PolicySample {
    /// None if the move that was played is not quiet.
    #[inline(always)]
    fn new(
        position: &Position,
        last_targets: [Option<Square>; 2],
        played: Move,
    ) -> Option<PolicySample> {
        let (mut base, mut chosen) = (Vec::with_capacity(128), None);
        for_each_quiet(position, |mv, places| {
            chosen = chosen.or((mv == played).then_some(base.len()));
            base.push(places);
        });
        let (chosen, mut residual) = (chosen?, Vec::with_capacity(base.len()));
        for_each_quiet_residual(position, last_targets, |places| residual.push(places));
        Some(PolicySample {
            base,
            residual,
            chosen,
        })
    }
}

#[inline(always)]
fn samples(game: &SelfPlayGame) -> impl Iterator<Item = PolicySample> {
    game.replay()
        .enumerate()
        .skip(game.opening_plies.into())
        .filter(|(_, (_, _, score))| score.unsigned_abs() < MAX_SCORE)
        .filter_map(|(ply, (position, mv, _))| {
            let target = |back| Some(game.plies[ply.checked_sub(back)?].0.to());
            PolicySample::new(&position, [1, 2].map(target), mv)
        })
}

/// The unnormalised softmax probabilities of the moves.
#[inline(always)]
fn odds(logits: &[f32]) -> Vec<f32> {
    logits
        .iter()
        .map(|logit| logit.clamp(-40.0, 40.0).exp())
        .collect()
}

impl PolicyModel {
    /// Starts from the policy of `start`, if given, and sees each game once. With `keep_base`, only
    /// the residual policy is fitted.
    pub fn fit(start: Option<&Net>, games: &[SelfPlayGame], keep_base: bool) -> PolicyModel {
        let known = start
            .map_or(&[0; POLICY_WEIGHTS][..], Net::policy_weights)
            .iter();
        let mut policy = PolicyModel {
            weights: known
                .clone()
                .map(|&weight| f32::from(weight) / f32::from(POLICY_ONE))
                .collect(),
            squares: known
                .map(|&weight| if weight == 0 { 1.0 } else { FITTED_SQUARES })
                .collect(),
            gradients: vec![0.0; POLICY_WEIGHTS],
        };
        let mut order: Vec<&SelfPlayGame> = games.iter().collect();
        rng_for(3, 0).shuffle(&mut order);
        order.truncate(MAX_GAMES);

        let mut progress = Progress::new("games", 0, order.len() as u64);
        for (done, game) in (1..).zip(order) {
            with_best_cpu!(|cpu| cpu.run(
                #[inline(always)]
                || for sample in samples(game) {
                    let [base, both] = policy.logits(&sample);
                    if !keep_base {
                        policy.learn(&sample.base, &base, sample.chosen);
                    }
                    policy.learn(&sample.residual, &both, sample.chosen);
                }
            ));
            progress.show(done, "the policy");
        }
        policy
    }

    /// One step for the weights of `moves`.
    #[inline(always)]
    fn learn<const N: usize>(&mut self, moves: &[[usize; N]], logits: &[f32], chosen: usize) {
        let odds = odds(logits);
        let total: f32 = odds.iter().sum();
        let scale = (1.0 + Z_LOSS * total.ln()) / total;
        for (index, places) in moves.iter().enumerate() {
            for &place in places {
                self.gradients[place] += odds[index] * scale - f32::from(index == chosen);
            }
        }
        for &place in moves.as_flattened() {
            let derivative = std::mem::take(&mut self.gradients[place]);
            self.squares[place] += derivative * derivative;
            self.weights[place] -= RATE * derivative / self.squares[place].sqrt();
        }
    }

    /// The logits of the moves by the base policy, and by both together.
    #[inline(always)]
    fn logits(&self, sample: &PolicySample) -> [Vec<f32>; 2] {
        let sum = |places: &[usize]| places.iter().map(|&place| self.weights[place]).sum::<f32>();
        let base: Vec<f32> = sample.base.iter().map(|places| sum(places)).collect();
        let both = (base.iter().zip(&sample.residual))
            .map(|(logit, places)| logit + sum(places))
            .collect();
        [base, both]
    }

    /// The mean of minus the log-probability of the chosen move: by the base policy, and by both.
    pub fn cross_entropy(&self, games: &[SelfPlayGame]) -> [f64; 2] {
        let (mut sums, mut count) = ([0.0; 2], 0.0);
        for sample in games.iter().flat_map(samples) {
            for (sum, logits) in sums.iter_mut().zip(self.logits(&sample)) {
                let odds = odds(&logits);
                *sum += f64::from((odds.iter().sum::<f32>() / odds[sample.chosen]).ln());
            }
            count += 1.0;
        }
        sums.map(|sum| sum / count)
    }

    pub fn quantised(&self) -> Vec<i16> {
        let quantise = |weight: &f32| (weight * f32::from(POLICY_ONE)).round() as i16;
        self.weights.iter().map(quantise).collect()
    }
}

#[cfg(test)]
mod tests {
    use dropmate::rules::{Game, RuleSet};

    use super::*;

    #[test]
    fn chances_approach_how_often_each_move_was_chosen() {
        let game = |uci| SelfPlayGame {
            opening_plies: 0,
            winner: None,
            plies: vec![(Position::start(RuleSet::Lichess).parse_uci(uci).unwrap(), 0)],
            variations: Vec::new(),
        };
        let games: Vec<SelfPlayGame> = ["e2e4", "e2e4", "e2e4", "g1f3"]
            .repeat(1000)
            .into_iter()
            .map(game)
            .collect();
        let untrained = PolicyModel::fit(None, &[], false).cross_entropy(&games);
        assert!((untrained[1] - 20f64.ln()).abs() < 1e-4);
        let policy = PolicyModel::fit(None, &games, false);
        for (uci, chance) in [("e2e4", 0.75), ("g1f3", 0.25)] {
            for fitted in policy.cross_entropy(&[game(uci)]).map(|loss| (-loss).exp()) {
                assert!((fitted - chance).abs() < 0.06, "{uci}: {fitted}");
            }
        }
    }

    #[test]
    fn only_the_residual_tells_a_position_by_the_moves_that_led_to_it() {
        let game = |uci| {
            let game = Game::from_uci(Position::start(RuleSet::Lichess), uci).unwrap();
            SelfPlayGame {
                opening_plies: 4,
                winner: None,
                plies: game.moves().iter().map(|&mv| (mv, 0)).collect(),
                variations: Vec::new(),
            }
        };
        let games: Vec<SelfPlayGame> = ["a2a3 a7a6 h2h3 h7h6 e2e4", "h2h3 h7h6 a2a3 a7a6 d2d4"]
            .repeat(1000)
            .into_iter()
            .map(game)
            .collect();
        let [base, both] = PolicyModel::fit(None, &games, false).cross_entropy(&games);
        assert!(base > 0.69 && both < 0.2, "{base} {both}");
    }
}
