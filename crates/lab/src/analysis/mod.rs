//! Fits the review's curve, and checks its marks, advice and puzzles against far deeper searches.

pub mod advice;
pub mod chances;
pub mod marks;
pub mod puzzles;

use std::path::PathBuf;

use anyhow::{Context, Result};
use dropmate::{
    engine::{Control, Engine, Limits, Report, Score, Table},
    review::{self, DEFAULT_NODES, Review},
    rules::Game,
};

use crate::{
    people::{People, PlayedGame},
    seed::rng_for,
    trials::Trials,
};

const TABLE_MEGABYTES: usize = 64;
/// A checking search that has found a mate stops this many plies beyond the mate's length.
const MATE_CONFIRMATION: u32 = 8;
/// In a journal, a mate in `n` moves is this number less `n`.
const MATE: i32 = 100_000;

/// Some of the people's games, in a random order.
#[derive(clap::Args)]
pub struct Sample {
    /// People's games: tab-separated, with the columns `source` and `moves` (UCI)
    people: PathBuf,
    /// Only the games whose source begins with this
    #[arg(long, default_value = "")]
    source: String,
    #[arg(long, default_value_t = 20)]
    games: usize,
    /// Take the games that the curve was fitted to, which are for tuning, and not the others
    #[arg(long)]
    tuning: bool,
    /// The nodes of the review, as for `dropmate review --nodes`
    #[arg(long, default_value_t = DEFAULT_NODES)]
    nodes: u64,
    /// A file of results so far; the same build goes on from it after being killed
    #[arg(long)]
    journal: PathBuf,
}

impl Sample {
    fn open(&self, what: &str) -> Result<(Vec<PlayedGame>, Trials)> {
        let People { id, mut games } = People::read(&self.people, &self.source)?;
        games.retain(|game| is_for_tuning(game) == self.tuning);
        rng_for(0, 0).shuffle(&mut games);
        games.truncate(self.games);
        let conditions = format!(
            "{what} in {id:08x}, {} nodes, tuning {}",
            self.nodes, self.tuning
        );
        Ok((games, Trials::open(&self.journal, &conditions)?))
    }
}

/// Half of the games are for fitting and tuning, and the other half for measuring.
fn is_for_tuning(game: &PlayedGame) -> bool {
    game.row.is_multiple_of(2)
}

/// The game's review, and the thousands of nodes that it took.
fn review(game: &Game, nodes: u64) -> Result<(Review, i32)> {
    let mut spent = 0;
    let review = review::analyse(game, nodes, |engine, game, limits| {
        review::search_now(engine, game, limits).inspect(|report| spent += report.nodes)
    });
    Ok((review.context("the review failed")?, (spent / 1000) as i32))
}

/// Makes searches that know nothing of the review, nor of each other.
fn checker() -> Result<impl FnMut(&Game, &Limits) -> Option<Report>> {
    let mut engine = Engine::new(Table::new(TABLE_MEGABYTES)?);
    Ok(move |game: &Game, limits: &Limits| {
        engine.reset();
        let control = Control::new();
        Some(engine.search(game, limits, &control, |report| {
            if let Some(Score::Mate(moves)) = report.score()
                && report.depth >= 2 * moves.unsigned_abs() + MATE_CONFIRMATION
            {
                control.stop();
            }
        }))
    })
}

fn to_number(score: Score) -> i32 {
    match score {
        Score::Centipawns(centipawns) => centipawns,
        Score::Mate(moves) => moves.signum() * MATE - moves,
    }
}

fn to_score(number: i32) -> Score {
    if number.abs() > MATE / 2 {
        Score::Mate(number.signum() * MATE - number)
    } else {
        Score::Centipawns(number)
    }
}

/// Such as `45 of 50 (90%, 79 to 96)`, with Wilson's 95% interval.
fn share(count: usize, total: usize) -> String {
    const Z: f64 = 1.96;
    if total == 0 {
        return "0 of 0".to_owned();
    }
    let (hits, n) = (count as f64, total as f64);
    let half_width = Z * (hits * (n - hits) / n + Z * Z / 4.0).sqrt();
    let [low, high] =
        [-half_width, half_width].map(|off| 100.0 * (hits + Z * Z / 2.0 + off) / (n + Z * Z));
    let percent = 100.0 * hits / n;
    format!(
        "{count} of {total} ({percent:.0}%, {:.0} to {high:.0})",
        low.abs()
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_share_has_wilsons_interval() {
        assert_eq!(share(45, 50), "45 of 50 (90%, 79 to 96)");
        assert_eq!(share(0, 10), "0 of 10 (0%, 0 to 28)");
    }

    #[test]
    fn a_score_outlasts_the_journal() {
        for score in [Score::Mate(3), Score::Mate(-1), Score::Centipawns(-9999)] {
            assert_eq!(to_score(to_number(score)), score);
        }
    }
}
