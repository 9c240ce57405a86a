//! Fits the review's curve of winning chances to people's games, by maximum likelihood.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use dropmate::{
    engine::{Control, Engine, Limits, Score, Table},
    review::{game_until, logistic},
};

use super::is_for_tuning;
use crate::{
    people::{People, PlayedGame},
    trials::Trials,
};

/// One position in this many is searched. It is odd, so that the sides take turns.
const STRIDE: usize = 11;
/// Twice the drop in log-likelihood at the ends of a 95% interval.
const CHI_SQUARED: f64 = 3.84;

/// Fit the curve from a score to a person's winning chances, for src/review/chances.rs.
#[derive(clap::Args)]
pub struct Args {
    /// People's games: tab-separated, with the columns `source`, `result`, `end` and `moves` (UCI)
    people: PathBuf,
    /// Only the games whose source begins with this
    #[arg(long, default_value = "fics")]
    source: String,
    /// The nodes for each position
    #[arg(long, default_value_t = 10_000)]
    nodes: u64,
    /// A file of results so far; the same build goes on from it after being killed
    #[arg(long)]
    journal: PathBuf,
}

pub fn run(args: &Args) -> Result<()> {
    let People { id, mut games } = People::read(&args.people, &args.source)?;
    games.retain(|game| is_for_tuning(game) && game.winner.is_some());
    let conditions = format!("chances in {id:08x}, {} nodes", args.nodes);
    let trials = Trials::open(&args.journal, &conditions)?;
    let scores = trials.collect("scores", games.len() as u64, |index| {
        winners_scores(&games[index as usize], args.nodes)
    })?;
    let scores = scores.concat();
    ensure!(!scores.is_empty(), "no game was won by mate or resignation");
    let [low, scale, high] = fit(&scores);
    let (positions, games) = (scores.len(), games.len());
    println!("scale {scale} ({low} to {high}), from {positions} positions of {games} games");
    Ok(())
}

/// The centipawns of some positions, for the side that went on to win. Mates are left out.
fn winners_scores(played: &PlayedGame, nodes: u64) -> Result<Vec<i32>> {
    let (mut engine, limits) = (Engine::new(Table::new(1)?), Limits::default().nodes(nodes));
    let plies = (played.row / 2 % STRIDE..played.game.moves().len()).step_by(STRIDE);
    let scores = plies.filter_map(|ply| {
        let game = game_until(&played.game, ply);
        match engine
            .search(&game, &limits, &Control::new(), |_| {})
            .score()?
        {
            Score::Centipawns(score) if played.winner == Some(game.position().turn()) => {
                Some(score)
            }
            Score::Centipawns(score) => Some(-score),
            Score::Mate(_) => None,
        }
    });
    Ok(scores.collect())
}

/// The likeliest scale, between the ends of its interval. The interval takes the positions of one
/// game to be independent, so the true one is wider.
fn fit(scores: &[i32]) -> [u32; 3] {
    let log_likelihood = |scale: u32| -> f64 {
        (scores
            .iter()
            .map(|&score| logistic(score, scale.into()).ln()))
        .sum()
    };
    let mut fits = Vec::from_iter((50..=3000).step_by(10).map(|it| (it, log_likelihood(it))));
    let (best, most) = *(fits.iter().max_by(|a, b| a.1.total_cmp(&b.1))).expect("there are scales");
    fits.retain(|(_, fit)| 2.0 * (most - fit) <= CHI_SQUARED);
    [fits[0].0, best, fits[fits.len() - 1].0]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fit_finds_the_scale_that_made_the_results() {
        let winners = (-1500..=1500).step_by(100).flat_map(|score| {
            std::iter::repeat_n(score, (200.0 * logistic(score, 400.0)).round() as usize)
        });
        let [low, scale, high] = fit(&Vec::from_iter(winners));
        assert!(
            low < 400 && scale == 400 && high > 400,
            "{low} {scale} {high}"
        );
    }
}
