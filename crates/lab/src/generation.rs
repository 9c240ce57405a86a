//! One generation: the current net plays, a new one learns from the games, and the winner of a
//! match between them is kept.

use std::{fs, path::PathBuf};

use anyhow::{Context, Result};

use crate::{
    files,
    matches::{
        self,
        spec::{BUILT_IN, EngineSpec},
    },
    selfplay, train,
};

/// A shard's seed is this times the generation's number, plus the shard's number.
const SEEDS_A_GENERATION: u64 = 1 << 16;

/// Play, train, match the new net against the current one, and keep the winner.
///
/// The new net must pass the test of --sprt, or else have its whole 95% interval above 0.
#[derive(clap::Args)]
pub struct Args {
    /// The generation's number, which names its folder and seeds its games
    number: u32,
    /// The folder of all generations; training uses the games of every one
    #[arg(long)]
    data: PathBuf,
    /// The current net, which a winner replaces
    #[arg(long, default_value = "crates/core/src/engine/nnue/dropmate.net")]
    net: PathBuf,
    /// How many shards to play
    #[arg(long, default_value_t = 16)]
    shards: u16,
    /// Games in each shard
    #[arg(long, default_value_t = selfplay::DEFAULT_GAMES)]
    shard_games: u64,
    /// Nodes a move in self-play
    #[arg(long, default_value_t = selfplay::DEFAULT_NODES)]
    shard_nodes: u32,
    /// Copy the move policy of the current net, where shallow games would fit a worse one
    #[arg(long)]
    keep_policy: bool,
    #[command(flatten, next_help_heading = "Training")]
    recipe: train::Recipe,
    #[command(flatten, next_help_heading = "Match")]
    conditions: matches::MatchConditions,
}

/// Each step leaves files in the generation's folder, so a second run skips what is done.
pub fn run(args: &Args) -> Result<()> {
    let folder = args.data.join(format!("generation-{}", args.number));
    let (parent, child) = (folder.join("parent.net"), folder.join("child.net"));
    // Validate the recipe and the openings first, so that an error does not come after hours of
    // self-play.
    args.recipe.check(Some(&files::read_net(&args.net)?))?;
    args.conditions.openings()?;
    if !parent.exists() {
        files::write_atomically(&parent, &fs::read(&args.net)?)?;
    }

    let shard = |shard| selfplay::Args {
        out: folder.clone(),
        seed: u64::from(args.number) * SEEDS_A_GENERATION + u64::from(shard),
        games: args.shard_games,
        nodes: args.shard_nodes,
        leaves: selfplay::DEFAULT_LEAVES,
        leaf_nodes: selfplay::DEFAULT_LEAF_NODES,
        net: Some(parent.clone()),
    };
    selfplay::run(&(0..args.shards).map(shard).collect::<Vec<_>>())?;

    if !child.exists() {
        let entries = fs::read_dir(&args.data)?
            .map(|entry| Ok(entry?.path()))
            .collect::<Result<Vec<_>>>()?;
        let data = entries.into_iter().filter(|path| path.is_dir()).collect();
        train::run(&train::Args {
            data,
            out: child.clone(),
            from: Some(parent.clone()),
            keep_policy: args.keep_policy,
            keep_base_policy: false,
            recipe: args.recipe.clone(),
        })?;
    }

    let [first, second] = [&child, &parent].map(|net| EngineSpec {
        program: BUILT_IN.to_owned(),
        options: vec![("EvalFile".to_owned(), net.display().to_string())],
    });
    let journal = Some(folder.join("match.txt"));
    let tally = matches::run(&matches::Args {
        first,
        second,
        conditions: args.conditions.clone(),
        pgn: None,
        journal,
    })?;

    let current = files::read_net(&args.net)?.id();
    if !tally.proves_gain(args.conditions.sprt) {
        println!(
            "the new net has not proved stronger; {} stays",
            args.net.display()
        );
    } else if current == files::read_net(&parent)?.id() {
        files::write_atomically(
            &args.net,
            &fs::read(&child).context("cannot read the new net")?,
        )?;
        println!("the new net won, and is now {}", args.net.display());
    } else {
        println!(
            "the new net won; {} has been replaced since, and stays",
            args.net.display()
        );
    }
    Ok(())
}
