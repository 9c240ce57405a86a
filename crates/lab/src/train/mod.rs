//! Training a net on self-play games.

mod aligned;
mod data;
mod factorizer;
mod model;
mod optimizer;
mod policy;
mod replay;
mod state;
mod target;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use dropmate::engine::nnue::{BLOCK, MAX_WIDTH, Net};
use rayon::prelude::*;

use crate::{
    checkpoint::Checkpoint, files, progress::Progress, seed::rng_for, shard::SelfPlayGame,
};
use data::{Dataset, NnueSample};
use model::NnueModel;
use optimizer::Optimizer;
use policy::PolicyModel;
use replay::{MAX_RATIO, Replay};
use state::TrainingState;
use target::Blend;
pub use target::sigmoid;

/// The size of the shuffle buffer: random games with about this many plies, those of their
/// variations included, are expanded into samples and shuffled together.
const SHUFFLED_PLIES: usize = 3_000_000;
/// Linear learning-rate decay ends at this fraction of the initial rate.
const FINAL_RATE: f32 = 0.01;

/// Train a net on shards of self-play games.
#[derive(clap::Args)]
pub struct Args {
    /// Shards, or folders of them
    #[arg(required = true)]
    pub data: Vec<PathBuf>,
    /// The net to write; a checkpoint lies beside it until it is done
    #[arg(long)]
    pub out: PathBuf,
    /// The net to start from [default: random weights]
    #[arg(long)]
    pub from: Option<PathBuf>,
    /// Copy the move policy of the starting net, where shallow games would fit a worse one
    #[arg(long, requires = "from")]
    pub keep_policy: bool,
    /// Copy only the starting net's base policy, and fit the residual policy
    #[arg(long, requires = "from", conflicts_with = "keep_policy")]
    pub keep_base_policy: bool,
    #[command(flatten)]
    pub recipe: Recipe,
}

#[derive(clap::Args, Clone, Debug)]
pub struct Recipe {
    /// The size of a side's hidden layer, a multiple of 128 [default: that of the starting net]
    #[arg(long)]
    width: Option<u16>,
    /// Passes over the games; with 0, only the move policy is fitted
    #[arg(long, default_value_t = 5)]
    passes: u32,
    /// Positions for each step
    #[arg(long, default_value_t = 4096, value_parser = clap::value_parser!(u32).range(1..))]
    batch: u32,
    /// The learning rate at the start
    #[arg(long, default_value_t = 0.0006)]
    rate: f32,
    /// Weight decay
    #[arg(long, default_value_t = 0.0)]
    decay: f32,
    /// Decay towards the starting net's weights, not towards zero (L2-SP)
    #[arg(long)]
    decay_to_start: bool,
    /// For each position and leaf of the games, add this many nearby ones that the starting net labels
    #[arg(long, default_value_t = 0.0)]
    replay: f32,
    #[command(flatten)]
    blend: Blend,
}

impl Recipe {
    /// Checks that the recipe can be followed from `start`, and gives the width of the new net.
    pub fn check(&self, start: Option<&Net>) -> Result<usize> {
        ensure!(
            self.rate > 0.0 && (0.0..1.0).contains(&(self.rate * self.decay)),
            "--rate must be above 0, and times --decay from 0 to below 1"
        );
        ensure!(
            !self.decay_to_start || (start.is_some() && self.decay > 0.0),
            "--decay-to-start needs a net to start --from, and a --decay above 0"
        );
        ensure!(
            (0.0..=MAX_RATIO).contains(&self.replay) && (start.is_some() || self.replay == 0.0),
            "--replay must be from 0 to {MAX_RATIO}, and needs a net to start --from"
        );
        let least = start.map_or(BLOCK, Net::width);
        let width = self.width.map_or(least, usize::from);
        ensure!(
            (least..=MAX_WIDTH).contains(&width) && width.is_multiple_of(BLOCK),
            "--width must be a multiple of {BLOCK} from {least} to {MAX_WIDTH}"
        );
        Ok(width)
    }
}

pub fn run(args: &Args) -> Result<()> {
    let recipe = &args.recipe;
    let start = args.from.as_deref().map(files::read_net).transpose()?;
    let width = recipe.check(start.as_ref())?;
    if args.out.exists() {
        files::read_net(&args.out).context("--out may replace only a net")?;
    }
    let games = Dataset::read(&args.data)?;
    let held_out = data::samples(
        &games.held_out.iter().collect::<Vec<_>>(),
        recipe.blend,
        None,
    );
    let teacher = start.as_ref().filter(|_| recipe.replay > 0.0);
    let replay = teacher.map(|net| Replay::new(net, recipe.replay));

    let model = NnueModel::new(width, start.as_ref(), &mut rng_for(0, 0));
    let mut state = TrainingState {
        passes: 0,
        optimizer: Optimizer::new(&model, recipe.decay_to_start),
        model,
    };
    let description = format!(
        "games {:08x}, from {:?}, {recipe:?}",
        games.fingerprint(),
        start.as_ref().map(Net::id)
    );
    let checkpoint = Checkpoint::beside(&args.out, &description)?;
    checkpoint.load(|saved| state.restore(saved))?;

    let mut trainer = Trainer::new(recipe, &games.training, state);
    while trainer.state.passes < recipe.passes {
        let (error, positions) = trainer.pass(replay.as_ref());
        let TrainingState { passes, model, .. } = &trainer.state;
        print!("pass {passes}: {positions} positions, error {error:.6}");
        if !held_out.is_empty() {
            let unseen = model.error(&held_out, None) / held_out.len() as f64;
            print!(", on held-out games {unseen:.6}");
        }
        println!();
        checkpoint.save(&trainer.state.encode())?;
    }

    let policy = match &start {
        Some(net) if args.keep_policy => net.policy_weights().to_vec(),
        _ => {
            let policy = PolicyModel::fit(start.as_ref(), &games.training, args.keep_base_policy);
            if !held_out.is_empty() {
                let [base, both] = policy.cross_entropy(&games.held_out);
                println!(
                    "policy: cross-entropy {base:.3} on held-out games, and {both:.3} with the residual"
                );
            }
            policy.quantised()
        }
    };

    let bytes = trainer.state.model.export(&policy);
    let net = Net::from_bytes(&bytes).context("the trained net is unusable")?;
    files::write_atomically(&args.out, &bytes)?;
    println!(
        "wrote {}: net {:08x}, width {width}",
        args.out.display(),
        net.id()
    );
    if recipe.passes > 0 {
        checkpoint.remove()?;
    }
    Ok(())
}

struct Trainer<'a> {
    recipe: &'a Recipe,
    games: &'a [SelfPlayGame],
    state: TrainingState,
    /// A gradient buffer for each thread.
    gradients: Vec<NnueModel>,
    progress: Progress,
}

impl<'a> Trainer<'a> {
    fn new(recipe: &'a Recipe, games: &'a [SelfPlayGame], state: TrainingState) -> Trainer<'a> {
        let gradients = (0..rayon::current_num_threads())
            .map(|_| NnueModel::zeros(state.model.width()))
            .collect();
        let [done, total] =
            [state.passes, recipe.passes].map(|passes| u64::from(passes) * games.len() as u64);
        Trainer {
            recipe,
            games,
            state,
            gradients,
            progress: Progress::new("games", done, total),
        }
    }

    /// Trains on every game once, and gives the mean error and the number of positions.
    fn pass(&mut self, replay: Option<&Replay<'_>>) -> (f64, usize) {
        let mut rng = rng_for(1, self.state.passes.into());
        let mut order: Vec<&SelfPlayGame> = self.games.iter().collect();
        rng.shuffle(&mut order);
        let (mut error, mut positions) = (0.0, 0);
        let mut done = self.state.passes as usize * order.len();
        let total = self.recipe.passes as usize * order.len();
        let plies = |game: &SelfPlayGame| game.plies.len() + game.variations.len();
        let buffers = self.games.iter().map(plies).sum::<usize>() / SHUFFLED_PLIES + 1;
        for games in order.chunks(order.len().div_ceil(buffers)) {
            let replay = replay.map(|replay| (replay, rng.u64(..)));
            let mut samples = data::samples(games, self.recipe.blend, replay);
            rng.shuffle(&mut samples);
            let batches = samples.chunks(self.recipe.batch as usize);
            let games_per_batch = games.len() as f32 / batches.len() as f32;
            for (index, batch) in batches.enumerate() {
                let part = (done as f32 + index as f32 * games_per_batch) / total as f32;
                error += self.step(batch, self.recipe.rate * (1.0 - part * (1.0 - FINAL_RATE)));
            }
            positions += samples.len();
            done += games.len();
            self.progress
                .show(done as u64, format_args!("pass {}", self.state.passes + 1));
        }
        self.state.passes += 1;
        (error / positions as f64, positions)
    }

    fn step(&mut self, batch: &[NnueSample], rate: f32) -> f64 {
        let TrainingState {
            model, optimizer, ..
        } = &mut self.state;
        let shares = batch
            .par_chunks(batch.len().div_ceil(self.gradients.len()))
            .zip(&mut self.gradients);
        let error = shares
            .map(|(samples, gradient)| model.error(samples, Some(gradient)))
            .sum();
        let (sum, others) = self.gradients.split_first_mut().expect("there is a thread");
        for other in others {
            sum.values
                .iter_mut()
                .zip(other.values.iter_mut())
                .for_each(|(sum, part)| *sum += std::mem::take(part));
        }
        optimizer.step(model, sum, batch.len(), rate, self.recipe.decay);
        error
    }
}
