//! Measures the levels: the steps between them, and how like people they play.

mod likeness;
pub mod player;

use std::path::PathBuf;

use anyhow::{Context, Result};
use dropmate::{engine::Level, rules::Color};

use crate::{
    matches::{openings::OpeningSuite, stats::Pentanomial},
    seed::rng_for,
    trials::Trials,
};
use player::LevelPlayer;

/// Measure the Elo between the levels, and how like people they play.
#[derive(clap::Args)]
pub struct Args {
    /// The levels to measure, each against the one a step below; level 1 plays a greedy novice
    #[arg(long, value_delimiter = ',', default_value = "1,2,3,4,5,6,7,8")]
    levels: Vec<Level>,
    /// The step, in tenths of a level
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(i8).range(1..=70))]
    tenths: i8,
    /// Pairs of games for each step; level 7 plays a quarter as many, and level 8 an eighth
    #[arg(long, default_value_t = 96)]
    pairs: u64,
    /// Level 8's nodes a move
    #[arg(long, default_value_t = 400_000)]
    nodes: u64,
    /// People's games to compare with: tab-separated, with the columns `source` and `moves` (UCI)
    #[arg(long)]
    people: Option<PathBuf>,
    /// Use the games whose source begins with this
    #[arg(long, default_value = "fics")]
    source: String,
    /// How many positions of those games to use; level 7 gets a quarter as many, and level 8 an
    /// eighth
    #[arg(long, default_value_t = 1000)]
    positions: u64,
    /// A file of results so far; the same build goes on from it after being killed
    #[arg(long)]
    journal: PathBuf,
}

pub fn run(args: &Args) -> Result<()> {
    let people = (args.people.as_deref())
        .map(|path| crate::people::People::read(path, &args.source))
        .transpose()?;
    let trials = Trials::open(&args.journal, &format!("levels, {} nodes", args.nodes))?;
    let player = |level| LevelPlayer::at(level, args.nodes);
    for &level in args.levels.iter().filter(|_| args.pairs > 0) {
        let (upper, lower) = match level {
            Level::LOWEST => (player(level), LevelPlayer::Novice),
            _ => (player(level), player(level.plus_tenths(-args.tenths))),
        };
        let mut pairs = Pentanomial::default();
        let play = |pair| Ok(vec![play_pair(upper, lower, pair)?]);
        let count = upper.share_of(args.pairs);
        for result in trials.collect(&format!("pairs of {upper} and {lower}"), count, play)? {
            let class = result.first().and_then(|&it| pairs.0.get_mut(it as usize));
            *class.context("the journal has a bad result")? += 1;
        }
        println!("{upper} against {lower}: {pairs}");
    }
    if let Some(people) = people {
        let players = Vec::from_iter(args.levels.iter().map(|&level| player(level)));
        people.compare(&players, args.positions, &trials)?;
    }
    Ok(())
}

/// The first player's half points from one opening with both colours.
fn play_pair(first: LevelPlayer, second: LevelPlayer, pair: u64) -> Result<i32> {
    let opening = OpeningSuite::Generated { seed: 0 }.get(pair)?;
    let mut rng = rng_for(1, pair);
    let mut half_points = 0;
    for (color, players) in [
        (Color::White, [first, second]),
        (Color::Black, [second, first]),
    ] {
        let game = player::play(opening.clone(), players, &mut rng)?;
        let winner = game.outcome().and_then(|outcome| outcome.winner());
        half_points += winner.map_or(1, |winner| 2 * i32::from(winner == color));
    }
    Ok(half_points)
}
