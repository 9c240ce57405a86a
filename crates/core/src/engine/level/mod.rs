//! Skill levels, which err as people do: by overlooking moves.
//!
//! A level samples a few candidate moves from the move prior (`prior`), and searches only those,
//! for a few nodes. Sometimes it samples only one, and so plays it whatever the reply. As a result
//! it recaptures and takes hanging pieces, but misses drops, forks and mates.

mod number;
mod prior;

use fastrand::Rng;
pub use number::{Level, LevelError};
pub use prior::is_recapture;

use super::{Limits, Line, Score, nnue::Net};
use crate::rules::{Game, Move};

#[derive(Debug, PartialEq)]
struct Handicap {
    /// The chance that only one candidate move is sampled.
    single_move_chance: f64,
    /// How many candidate moves are sampled otherwise, on average.
    candidates: f64,
    /// Soft node limit: no new iteration starts after this many nodes.
    nodes: u64,
}

/// The handicaps of the whole levels. `lab levels` measures the Elo between them. Level 8 has no
/// handicap, and its entry is only what the steps above 7 approach.
const HANDICAPS: [Handicap; 8] = [
    Handicap::new(0.9, 2, 1),
    Handicap::new(0.27, 3, 1),
    Handicap::new(0.12, 6, 100),
    Handicap::new(0.04, 9, 400),
    Handicap::new(0.005, 15, 1_500),
    Handicap::new(0.0, 28, 6_000),
    Handicap::new(0.0, 80, 55_000),
    Handicap::new(0.0, 200, 400_000),
];

/// Softmax temperature of the move prior. Below 1, it favours the natural moves more than their
/// logits do.
const PRIOR_TEMPERATURE: f64 = 0.8;
/// For variety, the move is drawn from this many of the best candidates.
const CHOICES: usize = 2;
/// Softmax temperature of the final choice, in centipawns. It is small, so that a level does not
/// play a move that its search found to be bad.
const CHOICE_TEMPERATURE: f64 = 15.0;

impl Handicap {
    const fn new(single_move_chance: f64, candidates: u8, nodes: u64) -> Handicap {
        Handicap {
            single_move_chance,
            candidates: candidates as f64,
            nodes,
        }
    }

    /// Interpolates between the two whole levels around `level`; `None` at full strength. The counts
    /// are interpolated geometrically, since strength grows with their logarithm.
    fn of(level: Level) -> Option<Handicap> {
        let whole = usize::from(level.get());
        let (below, above) = (&HANDICAPS[whole - 1], HANDICAPS.get(whole)?);
        let fraction = f64::from(level).fract();
        let linear = |low: f64, high: f64| low + (high - low) * fraction;
        let geometric = |low: f64, high: f64| low * (high / low).powf(fraction);
        Some(Handicap {
            single_move_chance: linear(below.single_move_chance, above.single_move_chance),
            candidates: geometric(below.candidates, above.candidates),
            nodes: geometric(below.nodes as f64, above.nodes as f64).round() as u64,
        })
    }
}

/// The candidate moves that a level below full strength considers in one position.
pub(super) struct LevelCandidates {
    /// All allowed moves, in sampled order. The first `count` of them are the candidates.
    moves: Vec<Move>,
    count: usize,
    nodes: u64,
    choice_seed: u64,
}

impl LevelCandidates {
    /// Samples the candidates; `None` at full strength.
    pub(super) fn draw(game: &Game, limits: &Limits, net: &Net) -> Option<LevelCandidates> {
        let handicap = Handicap::of(limits.level)?;
        // The position's key is mixed in, so that one seed for a whole game still gives fresh
        // samples for each move.
        let mut rng = Rng::with_seed(limits.level_seed ^ game.position().key());
        let mut moves = prior::logits(game, net);
        if moves.iter().any(|(mv, _)| limits.search_moves.contains(mv)) {
            moves.retain(|(mv, _)| limits.search_moves.contains(mv));
        }
        // Gumbel-top-k: sorting by logit plus Gumbel noise samples without replacement.
        for (_, logit) in &mut moves {
            *logit = *logit / PRIOR_TEMPERATURE + gumbel(&mut rng);
        }
        moves.sort_by(|a, b| b.1.total_cmp(&a.1));
        let is_single_move = rng.f64() < handicap.single_move_chance;
        let choice_seed = rng.u64(..);
        // Stochastic rounding, so that 2.4 candidates are two or three.
        let count = if is_single_move {
            1
        } else {
            (handicap.candidates + rng.f64()) as usize
        };
        Some(LevelCandidates {
            count: count.min(moves.len()),
            moves: moves.into_iter().map(|(mv, _)| mv).collect(),
            nodes: handicap.nodes,
            choice_seed,
        })
    }

    /// The limits of the level's search. Further moves are searched if more lines were asked for.
    pub(super) fn restrict(&self, limits: &Limits) -> Limits {
        let searched = self.moves.iter().take(self.count.max(limits.multi_pv));
        Limits {
            search_moves: searched.copied().collect(),
            soft_nodes: Some(self.nodes.min(limits.soft_nodes.unwrap_or(u64::MAX))),
            multi_pv: limits.multi_pv.max(CHOICES),
            threads: 1,
            ..limits.clone()
        }
    }

    /// Brings the line to play to the front of `lines`, which are sorted best first.
    pub(super) fn choose(&self, lines: &mut [Line]) {
        let is_candidate = |line: &Line| self.moves[..self.count].contains(&line.moves[0]);
        lines.sort_by_key(|line| !is_candidate(line));
        let choices = CHOICES.min(self.count).min(lines.len());
        sample_to_front(&mut lines[..choices], CHOICE_TEMPERATURE, self.choice_seed);
    }
}

/// Softmax sampling: brings a random line to the front. One that is `temperature` centipawns worse
/// is e times less likely.
pub(super) fn sample_to_front(lines: &mut [Line], temperature: f64, seed: u64) {
    let mut rng = Rng::with_seed(seed);
    // Gumbel-max trick: the largest of the scores plus Gumbel noise is a draw from their softmax.
    let perturbed = |line: &Line| centipawns(line.score) / temperature + gumbel(&mut rng);
    let samples = lines.iter().map(perturbed).enumerate();
    if let Some((chosen, _)) = samples.max_by(|a, b| a.1.total_cmp(&b.1)) {
        lines[..=chosen].rotate_right(1);
    }
}

fn gumbel(rng: &mut Rng) -> f64 {
    -(-rng.f64().ln()).ln()
}

fn centipawns(score: Score) -> f64 {
    match score {
        Score::Centipawns(centipawns) => centipawns.into(),
        Score::Mate(moves) => f64::from(moves.signum() * 50_000 - moves * 200),
    }
}

#[cfg(test)]
mod tests;
