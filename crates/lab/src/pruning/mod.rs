//! Training the pruning net on the outcomes of searches that use it.
//!
//! Training is on-policy: each round searches with the current net, and then learns from that
//! round's samples. So the net always sees its own search trees, and can start from random weights.

mod model;

use std::{fs, path::PathBuf, sync::Arc};

use anyhow::{Result, ensure};
use dropmate::engine::{
    Control, Engine, Limits, Score, Table,
    nnue::Net,
    pruning_net::{PruningNet, PruningSample, Sampler},
};
use rayon::prelude::*;

use crate::{checkpoint::Checkpoint, files, progress::Progress, seed::rng_for, selfplay};
use model::PruningModel;

/// One move in this many is searched deeply and sampled. The others only carry the game on, so that
/// the samples come from many different positions.
const SAMPLED_MOVES: u32 = 8;
const UNSAMPLED_NODES: u64 = 1000;
/// A game ends at this score in centipawns, or at this length.
const DECIDED_SCORE: i32 = 1200;
const MAX_PLIES: usize = 150;

/// Train the pruning net, starting from the built-in one.
#[derive(clap::Args)]
pub struct Args {
    /// The net to write, in place of crates/core/src/engine/pruning_net/pruning.net; a checkpoint lies beside
    /// it until it is done
    #[arg(long)]
    out: PathBuf,
    /// Rounds of searching and learning
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u64).range(1..))]
    rounds: u64,
    /// Games in each round
    #[arg(long, default_value_t = 40, value_parser = clap::value_parser!(u64).range(1..))]
    games: u64,
    /// Nodes for each sampled search
    #[arg(long, default_value_t = 50_000, value_parser = clap::value_parser!(u64).range(1..))]
    nodes: u64,
    /// Decides the games
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// The learning rate at the start
    #[arg(long, default_value_t = 0.05)]
    rate: f32,
    /// Start from random weights, as after a change of the features
    #[arg(long)]
    from_scratch: bool,
}

pub fn run(args: &Args) -> Result<()> {
    ensure!(
        args.rate > 0.0 && args.rate.is_finite(),
        "--rate must be a number above 0"
    );
    // A pruning net file has no header, so only its length identifies it.
    if args.out.exists() {
        let length = file_bytes(&PruningNet::embedded()).len() as u64;
        ensure!(
            fs::metadata(&args.out)?.len() == length,
            "--out may replace only a pruning net with this build's features: move {} away first",
            args.out.display()
        );
    }
    let start = if args.from_scratch {
        PruningModel::random(&mut rng_for(args.seed, u64::MAX))
    } else {
        PruningModel::new(&PruningNet::embedded())
    };
    let description = format!(
        "from {:08x}, net {:08x}, {:?}",
        crc32fast::hash(&start.encode()),
        Net::embedded().id(),
        (args.rounds, args.games, args.nodes, args.seed, args.rate)
    );
    let checkpoint = Checkpoint::beside(&args.out, &description)?;
    let mut model = checkpoint.load(PruningModel::decode)?.unwrap_or(start);
    let mut progress = Progress::new("rounds", model.rounds, args.rounds);
    while model.rounds < args.rounds {
        let net = Arc::new(model.quantised());
        let first_game = model.rounds * args.games;
        let games = (first_game..first_game + args.games).into_par_iter();
        let games = games.map(|game| sample_game(&net, args, game));
        let mut samples = games.collect::<Result<Vec<_>>>()?.concat();
        rng_for(!args.seed, model.rounds).shuffle(&mut samples);

        let remaining = 1.0 - model.rounds as f32 / args.rounds as f32;
        let loss = model.learn(&samples, args.rate * remaining);
        model.rounds += 1;
        checkpoint.save(&model.encode())?;
        let count = samples.len();
        progress.show(
            model.rounds,
            format_args!("{count} samples, loss {loss:.4}"),
        );
    }
    files::write_atomically(&args.out, &file_bytes(&model.quantised()))?;
    println!("wrote {}", args.out.display());
    checkpoint.remove()
}

fn file_bytes(net: &PruningNet) -> Vec<u8> {
    net.weights().flat_map(i16::to_le_bytes).collect()
}

/// Plays one game, and gives the samples of its deep searches.
fn sample_game(net: &Arc<PruningNet>, args: &Args, index: u64) -> Result<Vec<PruningSample>> {
    let mut rng = rng_for(args.seed, index);
    let mut game = selfplay::opening(&Net::embedded(), &mut rng);
    let (mut engine, mut samples) = (Engine::new(Table::new(8)?), Vec::new());
    engine.pruner().net = Arc::clone(net);
    while game.moves().len() < MAX_PLIES {
        let is_sampled = rng.u32(..SAMPLED_MOVES) == 0;
        engine.pruner().sampler = is_sampled.then(|| Sampler::new(rng.u64(..)));
        let nodes = if is_sampled {
            args.nodes
        } else {
            UNSAMPLED_NODES
        };
        let report = engine.search(
            &game,
            &Limits::default().nodes(nodes),
            &Control::new(),
            |_| {},
        );
        if let Some(sampler) = engine.pruner().sampler.take() {
            samples.extend(
                sampler
                    .samples
                    .iter()
                    .filter(|sample| sample.outcome.is_some()),
            );
        }
        match (report.best_move(), report.score()) {
            (Some(mv), Some(Score::Centipawns(score))) if score.abs() < DECIDED_SCORE => {
                game.play(mv).expect("the engine plays legal moves");
            }
            _ => break,
        }
    }
    Ok(samples)
}
