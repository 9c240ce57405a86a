//! Fitting the WDL model to the scores and results of self-play, by maximum likelihood.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::{Result, ensure};
use dropmate::{engine::uci::wdl::WdlModel, rules::Color};

use crate::{
    selfplay::ADJUDICATION_SCORE,
    shard::{self, SelfPlayGame, Shard},
};

/// Fit the model of UCI_ShowWDL to self-play games, for crates/core/src/engine/uci/wdl.rs.
#[derive(clap::Args)]
pub struct Args {
    /// Shards, or folders of them
    #[arg(required = true)]
    data: Vec<PathBuf>,
}

/// By score: how often the side to move went on to win, draw and lose.
type Results = BTreeMap<i16, [u64; 3]>;

pub fn run(args: &Args) -> Result<()> {
    let (mut results, mut games) = (Results::new(), 0);
    for path in shard::paths(&args.data)? {
        for game in Shard::read(&path)?.games {
            count(&game, &mut results);
            games += 1;
        }
    }
    let positions: u64 = results.values().flatten().sum();
    ensure!(positions > 0, "there are no games in {:?}", args.data);
    let WdlModel { midpoint, scale } = fit(&results);
    println!(
        "midpoint {midpoint:.1}, scale {scale:.1}, from {positions} positions of {games} games"
    );
    Ok(())
}

fn count(game: &SelfPlayGame, results: &mut Results) {
    for (ply, &(_, score)) in game
        .plies
        .iter()
        .enumerate()
        .skip(game.opening_plies.into())
    {
        // Skip scores at or beyond the adjudication threshold, where the score itself decided the
        // result.
        if score.unsigned_abs() < ADJUDICATION_SCORE.unsigned_abs() {
            let result = game
                .winner
                .map_or(1, |winner| 2 * usize::from(winner != Color::ALL[ply % 2]));
            results.entry(score).or_default()[result] += 1;
        }
    }
}

fn log_likelihood(model: WdlModel, results: &Results) -> f64 {
    let term = |(&score, counts): (&i16, &[u64; 3])| {
        let outcomes = model.chances(score.into()).into_iter().zip(counts);
        outcomes
            .map(|(chance, &count)| count as f64 * chance.max(f64::MIN_POSITIVE).ln())
            .sum::<f64>()
    };
    results.iter().map(term).sum()
}

/// Compass search: steps along each parameter while that helps, with ever smaller steps.
fn fit(results: &Results) -> WdlModel {
    let mut best = WdlModel {
        midpoint: 50.0,
        scale: 200.0,
    };
    for step in (-7..=6).rev().map(|power| 2f64.powi(power)) {
        loop {
            let neighbours =
                [(step, 0.0), (-step, 0.0), (0.0, step), (0.0, -step)].map(|(midpoint, scale)| {
                    WdlModel {
                        midpoint: best.midpoint + midpoint,
                        scale: best.scale + scale,
                    }
                });
            // The tolerance ends the search where the likelihood only flattens out.
            let to_beat = log_likelihood(best, results) + 1e-6;
            let is_better = |model: &WdlModel| {
                model.midpoint >= 0.0
                    && model.scale > 0.0
                    && log_likelihood(*model, results) > to_beat
            };
            match neighbours.into_iter().find(is_better) {
                Some(better) => best = better,
                None => break,
            }
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use dropmate::rules::Move;

    use super::*;

    #[test]
    fn the_fit_finds_the_model_that_made_the_results() {
        let truth = WdlModel {
            midpoint: 21.0,
            scale: 333.0,
        };
        let counts = |score: i16| {
            (
                score,
                truth
                    .chances(score.into())
                    .map(|chance| (chance * 1e6) as u64),
            )
        };
        let fitted = fit(&(-900..900).step_by(50).map(counts).collect());
        assert!(
            (fitted.midpoint - 21.0).abs() < 0.1 && (fitted.scale - 333.0).abs() < 0.1,
            "{fitted:?}"
        );
    }

    #[test]
    fn each_searched_score_counts_for_the_side_that_moved() {
        let game = SelfPlayGame {
            opening_plies: 1,
            winner: Some(Color::Black),
            plies: [0, 40, -70, 1000]
                .map(|score| (Move::from_bits(0), score))
                .into(),
            variations: Vec::new(),
        };
        let mut results = Results::new();
        count(&game, &mut results);
        assert_eq!(results, Results::from([(40, [1, 0, 0]), (-70, [0, 0, 1])]));
    }
}
