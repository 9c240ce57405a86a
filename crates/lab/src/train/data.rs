//! From stored games to training samples. Games stay packed in memory, and each pass expands them
//! again, so that the rule for which positions count can change without new games.

use std::{hash::Hash, path::PathBuf};

use anyhow::{Result, bail, ensure};
use dropmate::{cpu::Cpu, engine::nnue, rules::Position, with_best_cpu};
use rayon::prelude::*;

use super::{
    replay::Replay,
    target::{Blend, chance},
};
use crate::{
    seed::rng_for,
    selfplay::GAMES_PER_OPENING,
    shard::{self, MATE_SCORE, SelfPlayGame, Shard},
};

/// One opening in this many is held out for validation, with all its games. Those games share
/// positions, so holding out only one would leak training data.
const HELD_OUT: usize = 50;

/// The most features that a sample holds for one side. Hardly a position has more.
const MAX_ACTIVE: usize = 79;

#[derive(Clone, Copy)]
pub struct NnueSample {
    /// The active features of the side to move, then of the other side.
    pub features: [ActiveFeatures; 2],
    /// The rows that add up to each side's output weights.
    pub output_rows: [[u16; nnue::OUTPUT_TERMS]; 2],
    /// The chance of winning that the net should give the side to move.
    pub target: f32,
}

impl NnueSample {
    #[inline(always)]
    pub fn new(position: &Position, target: f32) -> Option<NnueSample> {
        let mut features = [ActiveFeatures::NONE; 2];
        nnue::for_each_feature(position, |side, row| features[side].push(row));
        let fits = |side: &ActiveFeatures| usize::from(side.count) <= MAX_ACTIVE;
        features.iter().all(fits).then_some(NnueSample {
            features,
            output_rows: nnue::output_rows_of(position),
            target,
        })
    }
}

/// The features that are active for one side.
#[derive(Clone, Copy)]
pub struct ActiveFeatures {
    rows: [u16; MAX_ACTIVE],
    count: u16,
}

impl ActiveFeatures {
    const NONE: ActiveFeatures = ActiveFeatures {
        rows: [0; MAX_ACTIVE],
        count: 0,
    };

    /// Adds a feature. The count keeps rising past `MAX_ACTIVE`, so that the caller can detect an
    /// overflow.
    #[inline(always)]
    fn push(&mut self, row: usize) {
        self.rows[usize::from(self.count).min(MAX_ACTIVE - 1)] = row as u16;
        self.count += 1;
    }

    #[inline(always)]
    pub fn rows(&self) -> &[u16] {
        &self.rows[..self.count.into()]
    }
}

#[derive(Default)]
pub struct Dataset {
    pub training: Vec<SelfPlayGame>,
    pub held_out: Vec<SelfPlayGame>,
}

impl Dataset {
    /// Reads shards, and the shards in folders. A game is held out by its place in its shard, so it
    /// stays held out in every generation.
    pub fn read(paths: &[PathBuf]) -> Result<Dataset> {
        let mut games = Dataset::default();
        for path in shard::paths(paths)? {
            let shard = Shard::read(&path)?;
            if let Some(index) =
                (shard.games.par_iter()).position_first(|game| game.positions().is_none())
            {
                bail!("{}: game {} has an illegal move", path.display(), index + 1);
            }
            for (index, game) in shard.games.into_iter().enumerate() {
                // Hold out the second opening, not the first, which may be all that a shard has.
                if index / GAMES_PER_OPENING as usize % HELD_OUT == 1 {
                    &mut games.held_out
                } else {
                    &mut games.training
                }
                .push(game);
            }
        }
        ensure!(
            !games.training.is_empty(),
            "there are no games to train on in {paths:?}"
        );
        Ok(games)
    }

    /// A checksum of the training games, in their order.
    pub fn fingerprint(&self) -> u32 {
        let mut hasher = crc32fast::Hasher::new();
        self.training.iter().for_each(|game| game.hash(&mut hasher));
        hasher.finalize()
    }
}

/// The samples of some games. With `replay`, its samples are added, drawn by the given seed.
pub fn samples(
    games: &[&SelfPlayGame],
    blend: Blend,
    replay: Option<(&Replay<'_>, u64)>,
) -> Vec<NnueSample> {
    let expand = |(index, game): (usize, &&SelfPlayGame)| {
        with_best_cpu!(|cpu| cpu.run(
            #[inline(always)]
            || {
                let (positions, targets) = quiet_positions(game, blend);
                let mut samples = Vec::with_capacity(positions.len());
                for (position, target) in positions.iter().zip(targets) {
                    samples.extend(NnueSample::new(position, target));
                }
                if let Some((replay, seed)) = replay {
                    replay.extend(&mut samples, &positions, &mut rng_for(seed, index as u64));
                }
                samples
            }
        ))
    };
    games.par_iter().enumerate().flat_map_iter(expand).collect()
}

/// The quiet positions of a game and its leaves, and their targets. Elsewhere the search resolves the
/// tactics before it relies on the evaluation.
#[inline(always)]
fn quiet_positions(game: &SelfPlayGame, blend: Blend) -> (Vec<Position>, Vec<f32>) {
    let positions = game.positions().expect("the moves were checked on reading");
    let (played, in_variations) = positions.split_at(game.plies.len());
    let plies = played.iter().zip(&game.plies).zip(blend.targets(game));
    let searched = plies.skip(game.opening_plies.into());
    let quiet = searched.filter_map(|((position, &(mv, score)), target)| {
        let is_quiet = !position.is_check() && !position.is_capture(mv) && mv.promotion().is_none();
        (is_quiet && score.abs() != MATE_SCORE).then_some((*position, target))
    });
    // A leaf counts even with a mate score, since the quiescence search missed that mate.
    let leaves = (in_variations.iter().zip(&game.variations))
        .filter_map(|(position, ply)| Some((*position, chance(ply.score()?))));
    quiet.chain(leaves).unzip()
}

#[cfg(test)]
mod tests {
    use dropmate::rules::{Game, RuleSet};

    use super::*;
    use crate::shard::VariationPly;

    #[test]
    fn the_samples_are_the_quiet_searched_positions_and_the_scored_leaves() {
        let start = Position::start(RuleSet::Lichess);
        let [played, line] =
            ["e2e4 d7d5 e4d5", "e2e4 e7e5 g1f3"].map(|uci| Game::from_uci(start, uci).unwrap());
        let game = SelfPlayGame {
            opening_plies: 1,
            winner: None,
            plies: played.moves().iter().map(|&mv| (mv, 0)).collect(),
            variations: vec![
                VariationPly::new(1, line.moves()[1], None),
                VariationPly::new(3, line.moves()[2], Some(-MATE_SCORE)),
            ],
        };
        let blend = Blend {
            hindsight: 0.5,
            result_share: 0.0,
        };
        assert_eq!(
            quiet_positions(&game, blend),
            (
                vec![played.positions()[1], *line.position()],
                vec![0.5, 0.0]
            )
        );
    }
}
