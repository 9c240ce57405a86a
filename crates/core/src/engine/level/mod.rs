//! Skill levels, which err as people do: by overlooking moves.
//!
//! A level samples a few candidate moves from the move prior (`prior`), and searches only those,
//! for a few nodes. Sometimes it samples only one, and so plays it whatever the reply. As a result
//! it recaptures and takes hanging pieces, but misses drops, forks and mates.

mod prior;

use fastrand::Rng;
pub use prior::is_recapture;

use super::{Limits, Line, Score, nnue::Net};
use crate::rules::{Game, Move};

/// A playing strength from 1 to 8, which is full strength and the default.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Level(u8);

struct Handicap {
    /// The chance that only one candidate move is sampled.
    single_move_chance: f64,
    /// How many candidate moves are sampled otherwise.
    candidates: usize,
    /// Soft node limit: no new iteration starts after this many nodes.
    nodes: u64,
}

/// The handicaps of levels 1 to 7. `lab levels` measures the Elo between them.
const HANDICAPS: [Handicap; 7] = [
    Handicap::new(0.9, 2, 1),
    Handicap::new(0.27, 3, 1),
    Handicap::new(0.12, 6, 100),
    Handicap::new(0.04, 9, 400),
    Handicap::new(0.005, 15, 1_500),
    Handicap::new(0.0, 28, 6_000),
    Handicap::new(0.0, 80, 55_000),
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
    const fn new(single_move_chance: f64, candidates: usize, nodes: u64) -> Handicap {
        Handicap {
            single_move_chance,
            candidates,
            nodes,
        }
    }
}

impl Level {
    /// No handicap.
    pub const FULL: Level = Level(8);

    /// The level with this number, from 1 to 8.
    pub fn new(number: u8) -> Option<Level> {
        (1..=Level::FULL.0)
            .contains(&number)
            .then_some(Level(number))
    }

    /// The level's number, from 1 to 8.
    pub fn get(self) -> u8 {
        self.0
    }
}

impl Default for Level {
    fn default() -> Level {
        Level::FULL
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
        let handicap = HANDICAPS.get(usize::from(limits.level.0) - 1)?;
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
        Some(LevelCandidates {
            count: if is_single_move {
                1
            } else {
                handicap.candidates
            }
            .min(moves.len()),
            moves: moves.into_iter().map(|(mv, _)| mv).collect(),
            nodes: handicap.nodes,
            choice_seed: rng.u64(..),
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
