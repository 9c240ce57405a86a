//! The lab: matches, self-play and training for dropmate's engine.

mod files;
mod matches;
mod opening;
mod progress;
mod selfplay;
mod shard;

use anyhow::Result;
use clap::Parser;

/// Matches, self-play and training for dropmate's engine. Long jobs go on where they were killed.
#[derive(Parser)]
enum Command {
    Match(matches::Args),
    Selfplay(selfplay::Args),
    /// Run the built-in engine, as dropmate-uci does.
    Uci,
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Match(args) => matches::run(&args).map(drop),
        Command::Selfplay(args) => selfplay::run(&args),
        Command::Uci => Ok(dropmate::engine::uci::run(&[]).map(drop)?),
    }
}

fn cores() -> u16 {
    std::thread::available_parallelism()
        .map_or(1, |cores| cores.get().try_into().unwrap_or(u16::MAX))
}
