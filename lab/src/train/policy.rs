//! Fitting the prior to the quiet moves that the search chose: softmax regression, by AdaGrad.

use dropmate::{
    cpu::Cpu,
    engine::nnue::{self, Net, PRIOR_ONE, PRIOR_WEIGHTS, TRAITS},
    rules::{Move, Position},
    with_best_cpu,
};

use crate::{opening::rng_for, progress::Progress, shard::Record};

/// The prior has few weights, and more games than this teach it next to nothing.
const MAX_GAMES: usize = 100_000;
const RATE: f32 = 0.2;
/// Softmax leaves the level of the scores open, but the search prunes by it. This much of a pull
/// towards chances that sum to 1 settles it.
const ANCHOR: f32 = 0.1;
/// In a game that is decided, any move will do.
const MAX_SCORE: u16 = 1500;

pub struct Prior {
    weights: Vec<f32>,
}

/// The quiet moves of a position.
struct Choice {
    /// The places of each move's weights.
    moves: Vec<[usize; TRAITS]>,
    chosen: usize,
}

impl Choice {
    /// None if the move that was played is not quiet.
    #[inline(always)]
    fn new(position: &Position, played: Move) -> Option<Choice> {
        let (mut moves, mut chosen) = (Vec::with_capacity(128), None);
        nnue::for_each_quiet(position, |mv, places| {
            chosen = chosen.or((mv == played).then_some(moves.len()));
            moves.push(places);
        });
        chosen.map(|chosen| Choice { moves, chosen })
    }
}

#[inline(always)]
fn choices(game: &Record) -> impl Iterator<Item = Choice> {
    game.replay()
        .skip(game.opening_plies.into())
        .filter(|(_, _, score)| score.unsigned_abs() < MAX_SCORE)
        .filter_map(|(position, mv, _)| Choice::new(&position, mv))
}

impl Prior {
    /// Starts from the prior of `start`, if given, and sees each game once.
    pub fn fit(start: Option<&Net>, games: &[Record]) -> Prior {
        let known = start.map_or(&[0; PRIOR_WEIGHTS][..], Net::prior_weights);
        let weights = known
            .iter()
            .map(|&weight| f32::from(weight) / f32::from(PRIOR_ONE));
        let mut prior = Prior {
            weights: weights.collect(),
        };
        let mut order: Vec<&Record> = games.iter().collect();
        rng_for(3, 0).shuffle(&mut order);
        order.truncate(MAX_GAMES);

        let (mut slopes, mut squares) = (vec![0.0; PRIOR_WEIGHTS], vec![1.0; PRIOR_WEIGHTS]);
        let mut progress = Progress::new("games", 0, order.len() as u64);
        for (done, game) in (1..).zip(order) {
            with_best_cpu!(|cpu| cpu.run(
                #[inline(always)]
                || for choice in choices(game) {
                    prior.learn(&choice, &mut slopes, &mut squares);
                }
            ));
            progress.show(done, "the prior");
        }
        prior
    }

    /// One step. `slopes` is room for the gradient, and is left zero; `squares` sums its squares.
    #[inline(always)]
    fn learn(&mut self, choice: &Choice, slopes: &mut [f32], squares: &mut [f32]) {
        let odds = self.odds(choice);
        let total: f32 = odds.iter().sum();
        let scale = (1.0 + ANCHOR * total.ln()) / total;
        for (index, places) in choice.moves.iter().enumerate() {
            for &place in places {
                slopes[place] += odds[index] * scale - f32::from(index == choice.chosen);
            }
        }
        for &place in choice.moves.as_flattened() {
            let slope = std::mem::take(&mut slopes[place]);
            squares[place] += slope * slope;
            self.weights[place] -= RATE * slope / squares[place].sqrt();
        }
    }

    /// Numbers in proportion to the chances of the moves.
    #[inline(always)]
    fn odds(&self, choice: &Choice) -> Vec<f32> {
        let score =
            |places: &[usize; TRAITS]| places.iter().map(|&place| self.weights[place]).sum::<f32>();
        choice
            .moves
            .iter()
            .map(|places| score(places).clamp(-40.0, 40.0).exp())
            .collect()
    }

    /// The mean of minus the natural logarithm of the chosen move's chance.
    pub fn surprise(&self, games: &[Record]) -> f64 {
        let (mut sum, mut count) = (0.0, 0.0);
        for choice in games.iter().flat_map(choices) {
            let odds = self.odds(&choice);
            sum += f64::from((odds.iter().sum::<f32>() / odds[choice.chosen]).ln());
            count += 1.0;
        }
        sum / count
    }

    pub fn quantised(&self) -> Vec<i16> {
        let quantise = |weight: &f32| (weight * f32::from(PRIOR_ONE)).round() as i16;
        self.weights.iter().map(quantise).collect()
    }
}

#[cfg(test)]
mod tests {
    use dropmate::rules::RuleSet;

    use super::*;

    #[test]
    fn chances_approach_how_often_each_move_was_chosen() {
        let game = |uci| Record {
            opening_plies: 0,
            winner: None,
            plies: vec![(Position::start(RuleSet::Lichess).parse_uci(uci).unwrap(), 0)],
        };
        let games: Vec<Record> = ["e2e4", "e2e4", "e2e4", "g1f3"]
            .repeat(1000)
            .into_iter()
            .map(game)
            .collect();
        assert!((Prior::fit(None, &[]).surprise(&games) - 20f64.ln()).abs() < 1e-4);
        let prior = Prior::fit(None, &games);
        for (uci, chance) in [("e2e4", 0.75), ("g1f3", 0.25)] {
            let fitted = (-prior.surprise(&[game(uci)])).exp();
            assert!((fitted - chance).abs() < 0.06, "{uci}: {fitted}");
        }
    }
}
