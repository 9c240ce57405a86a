//! The engine plays itself, and its moves and scores are stored for training.

use std::{
    path::PathBuf,
    sync::{Arc, Mutex},
};

use anyhow::Result;
use dropmate::{
    engine::{Control, Engine, Limits, Score, Table, nnue::Net},
    rules::LICHESS_MAX_PLIES,
};
use fastrand::Rng;
use rayon::prelude::*;

use crate::{
    files,
    opening::{self, Balance},
    progress::Progress,
    shard::{self, GameRecord, MATE_SCORE, Shard, ShardHeader, ShardWriter},
};

pub const DEFAULT_GAMES: u64 = 20_000;
/// The net is short of positions, so many shallow games teach it more than a few deep ones.
pub const DEFAULT_NODES: u32 = 300;
/// Loose and quick, since judging an opening would otherwise cost much of what its game does.
const BALANCE: Balance = Balance {
    nodes: 500,
    max_edge: 250,
};
/// A search is cut off at this many times its soft limit.
const HARD_NODES_FACTOR: u64 = 8;
/// Win adjudication: a game ends once both sides have seen this score for so many plies in a row.
const ADJUDICATION_SCORE: i16 = 1000;
const ADJUDICATION_PLIES: usize = 4;
/// One game in this many is played on to a proven mate, so that the net sees mating attacks.
const PLAYED_OUT: u32 = 4;

/// Play one shard of games on one thread. With one build of the lab, it depends only on the
/// seed, the net and the nodes.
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
        seed: args.seed,
        net_id: net.id(),
        nodes: args.nodes,
        build: Some(build.to_owned()),
    };
    let mut engine = Engine::with_net(Table::new(2)?, net);
    let (mut writer, resumed) = ShardWriter::open(&args.path(), &header, args.games)?;
    for index in resumed..args.games {
        writer.append(&play(
            &mut engine,
            &mut opening::rng_for(args.seed, index),
            args.nodes.into(),
        ))?;
        after_each_game();
    }
    Ok(())
}

fn play(engine: &mut Engine, rng: &mut Rng, nodes: u64) -> GameRecord {
    engine.reset();
    let mut game = opening::generate(engine, rng, BALANCE);
    let may_adjudicate = rng.u32(..PLAYED_OUT) != 0;
    let limits = Limits::default()
        .soft_nodes(nodes)
        .nodes(nodes * HARD_NODES_FACTOR);
    let mut plies: Vec<_> = game.moves().iter().map(|&mv| (mv, 0)).collect();
    let opening_plies = plies.len() as u8;
    let winner = loop {
        if game.repetitions() >= 3 || plies.len() > LICHESS_MAX_PLIES {
            break None;
        }
        let (turn, report) = (
            game.position().turn(),
            engine.search(&game, &limits, &Control::new(), |_| {}),
        );
        let (Some(mv), Some(score)) = (report.best_move(), report.score()) else {
            break game.position().is_check().then_some(!turn);
        };
        let score = match score {
            Score::Centipawns(centipawns) => centipawns as i16,
            Score::Mate(moves) => moves.signum() as i16 * MATE_SCORE,
        };
        plies.push((mv, score));
        if score.abs() == MATE_SCORE || (may_adjudicate && is_adjudicated(&plies)) {
            break Some(if score > 0 { turn } else { !turn });
        }
        game.play(mv).expect("the engine plays legal moves");
    };
    GameRecord {
        opening_plies,
        winner,
        plies,
    }
}

/// Whether the last scores all give the same side a decisive lead.
fn is_adjudicated<M>(plies: &[(M, i16)]) -> bool {
    plies
        .last_chunk::<ADJUDICATION_PLIES>()
        .is_some_and(|last| {
            last.iter()
                .all(|(_, score)| score.abs() >= ADJUDICATION_SCORE)
                && last
                    .windows(2)
                    .all(|pair| pair[0].1.signum() != pair[1].1.signum())
        })
}
