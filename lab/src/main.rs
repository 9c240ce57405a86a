//! The lab: matches, self-play and training for dropmate's engine.

mod book;
mod files;
mod generation;
mod matches;
mod opening;
mod progress;
mod selfplay;
mod shard;
mod train;
mod tune;

use anyhow::Result;
use clap::Parser;

/// Matches, self-play and training for dropmate's engine. Long jobs go on where they were killed.
#[derive(Parser)]
enum Command {
    Match(matches::Args),
    Selfplay(selfplay::Args),
    Train(train::Args),
    Generation(generation::Args),
    Book(book::Args),
    Tune(tune::Args),
    /// Run the built-in engine, as dropmate-uci does.
    Uci,
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Match(args) => matches::run(&args).map(drop),
        Command::Selfplay(args) => selfplay::run(&[args]),
        Command::Train(args) => train::run(&args),
        Command::Generation(args) => generation::run(&args),
        Command::Book(args) => book::run(&args),
        Command::Tune(args) => tune::run(&args),
        Command::Uci => Ok(dropmate::engine::uci::run(&[]).map(drop)?),
    }
}

fn cores() -> u16 {
    std::thread::available_parallelism()
        .map_or(1, |cores| cores.get().try_into().unwrap_or(u16::MAX))
}
