//! The engine plays itself, and its moves, scores and leaves are stored for training.

mod game;
mod leaves;
mod start;

use std::{
    path::PathBuf,
    sync::{Arc, Mutex},
};

use anyhow::Result;
use dropmate::engine::{Engine, Limits, Table, nnue::Net};
use fastrand::Rng;
use rayon::prelude::*;

use crate::{
    files,
    progress::Progress,
    seed::rng_for,
    shard::{self, SelfPlayGame, Shard, ShardHeader, ShardWriter},
};

pub use game::ADJUDICATION_SCORE;
use leaves::LeafSampler;
pub use start::{opening, policy_move};

pub const DEFAULT_GAMES: u64 = 5_000;
/// The soft node limits of a move and of a leaf. Training is limited by the number of positions, so
/// many shallow searches teach the net more than a few deep ones.
pub const DEFAULT_NODES: u32 = 200;
pub const DEFAULT_LEAF_NODES: u16 = 80;
/// A search is cut off at this many times its soft limit.
const HARD_NODES_FACTOR: u64 = 8;
pub const DEFAULT_LEAVES: u16 = 16;
/// With more, a long game's variations would not fit the shard's format.
const MAX_LEAVES: i64 = 32;
/// How many consecutive games share an opening: the first starts there, and the others branch off.
/// A longer chain of branches drifts to late, wild positions, which teach little about real games.
pub const GAMES_PER_OPENING: u64 = 4;
/// One game in this many is played on to a proven mate, so that the net sees mating attacks.
const PLAYED_OUT: u32 = 6;

/// Play one shard of games on one thread. With one build of the lab, it depends only on the
/// net and the other flags.
#[derive(clap::Args, Clone)]
pub struct Args {
    /// The folder for the shard, which is named after its seed
    #[arg(long)]
    pub out: PathBuf,
    /// Names the shard and decides its openings
    #[arg(long)]
    pub seed: u64,
    /// How many games the shard holds
    #[arg(long, default_value_t = DEFAULT_GAMES)]
    pub games: u64,
    /// No new depth is started after this many nodes
    #[arg(long, default_value_t = DEFAULT_NODES)]
    pub nodes: u32,
    /// How many leaves to search for each move in a balanced position, up to 32
    #[arg(long, default_value_t = DEFAULT_LEAVES, value_parser = clap::value_parser!(u16).range(..=MAX_LEAVES))]
    pub leaves: u16,
    /// Like --nodes, for the search of a leaf
    #[arg(long, default_value_t = DEFAULT_LEAF_NODES)]
    pub leaf_nodes: u16,
    /// The net to play with [default: the built-in one]
    #[arg(long)]
    pub net: Option<PathBuf>,
}

impl Args {
    fn path(&self) -> PathBuf {
        self.out.join(format!("{}.{}", self.seed, shard::EXTENSION))
    }

    fn games_played(&self) -> Result<u64> {
        let path = self.path();
        let played = if path.exists() {
            Shard::read(&path)?.games.len()
        } else {
            0
        };
        Ok(self.games.min(played as u64))
    }
}

/// Plays the shards, one to a core, and shows the progress of all together.
pub fn run(shards: &[Args]) -> Result<()> {
    let build = shard::this_build()?;
    let resumed = shards.iter().map(Args::games_played).sum::<Result<u64>>()?;
    let total = shards
        .iter()
        .fold(0, |total, shard| shard.games.saturating_add(total));
    let shared = Mutex::new((resumed, Progress::new("games", resumed, total)));
    shards.par_iter().with_max_len(1).try_for_each(|args| {
        let path = args.path();
        play_shard(args, &build, || {
            let (done, progress) = &mut *shared.lock().expect("no thread panicked");
            *done += 1;
            progress.show(*done, path.display());
        })
    })
}

fn play_shard(args: &Args, build: &str, after_each_game: impl Fn()) -> Result<()> {
    let net = args
        .net
        .as_deref()
        .map(files::read_net)
        .transpose()?
        .map_or_else(Net::embedded, Arc::new);
    let header = ShardHeader {
        version: shard::VERSION,
        seed: args.seed,
        net_id: net.id(),
        nodes: args.nodes,
        build: Some(build.to_owned()),
        leaves: args.leaves,
        leaf_nodes: if args.leaves > 0 { args.leaf_nodes } else { 0 },
    };
    let mut engine = Engine::with_net(Table::new(1)?, Arc::clone(&net));
    let mut filter = engine.with_same_net(Table::new(1)?);
    let (mut writer, resumed) = ShardWriter::open(&args.path(), &header, args.games)?;
    for opening in resumed / GAMES_PER_OPENING..args.games.div_ceil(GAMES_PER_OPENING) {
        let mut rng = rng_for(args.seed, opening);
        let games = play_opening(&mut engine, &mut filter, &net, &mut rng, args);
        for (index, game) in (opening * GAMES_PER_OPENING..).zip(games) {
            if (resumed..args.games).contains(&index) {
                writer.append(&game)?;
                after_each_game();
            }
        }
    }
    Ok(())
}

fn limits(nodes: u64) -> Limits {
    Limits::default()
        .soft_nodes(nodes)
        .nodes(nodes * HARD_NODES_FACTOR)
        .prune_root()
}

/// Plays the games of one opening. Each branches from the latest earlier game that had a balanced
/// position.
fn play_opening(
    engine: &mut Engine,
    filter: &mut Engine,
    net: &Net,
    rng: &mut Rng,
    args: &Args,
) -> Vec<SelfPlayGame> {
    engine.reset();
    filter.reset();
    let (move_limits, leaf_limits) = (limits(args.nodes.into()), limits(args.leaf_nodes.into()));
    let mut games: Vec<SelfPlayGame> = Vec::new();
    for _ in 0..GAMES_PER_OPENING {
        let start = games
            .iter()
            .rev()
            .find_map(|parent| start::branch(net, parent, rng))
            .unwrap_or_else(|| start::opening(net, rng));
        let (mut game, searches) =
            game::play(engine, start, &move_limits, rng.u32(..PLAYED_OUT) == 0);
        let mut sampler = LeafSampler {
            engine,
            filter,
            limits: &leaf_limits,
            rng,
        };
        game.variations = sampler.variations(searches, game.plies.len(), args.leaves);
        games.push(game);
    }
    games
}
