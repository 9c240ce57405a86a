//! The lab: matches, self-play and training for dropmate's engine.

mod analysis;
mod book;
mod checkpoint;
mod files;
mod generation;
mod levels;
mod matches;
mod people;
mod progress;
mod pruning;
mod seed;
mod selfplay;
mod shard;
mod train;
mod trials;
mod tune;
mod wdl;

use anyhow::Result;
use clap::Parser;

/// Matches, self-play and training for dropmate's engine. Long jobs go on where they were killed.
#[derive(Parser)]
enum Subcommand {
    Match(matches::Args),
    Selfplay(selfplay::Args),
    Train(train::Args),
    Generation(generation::Args),
    Book(book::Args),
    BookDepth(book::depth::Args),
    BookWorth(book::worth::Args),
    BookLearning(book::learning::Args),
    Pruning(pruning::Args),
    Tune(tune::Args),
    Wdl(wdl::Args),
    Levels(levels::Args),
    Chances(analysis::chances::Args),
    Marks(analysis::marks::Args),
    Advice(analysis::advice::Args),
    Puzzles(analysis::puzzles::Args),
    /// Run the built-in engine, as dropmate-uci does.
    Uci,
}

fn main() -> Result<()> {
    match Subcommand::parse() {
        Subcommand::Match(args) => matches::run(&args).map(drop),
        Subcommand::Selfplay(args) => selfplay::run(&[args]),
        Subcommand::Train(args) => train::run(&args),
        Subcommand::Generation(args) => generation::run(&args),
        Subcommand::Book(args) => book::run(&args),
        Subcommand::BookDepth(args) => book::depth::run(&args),
        Subcommand::BookWorth(args) => book::worth::run(&args),
        Subcommand::BookLearning(args) => book::learning::run(&args),
        Subcommand::Pruning(args) => pruning::run(&args),
        Subcommand::Tune(args) => tune::run(&args),
        Subcommand::Wdl(args) => wdl::run(&args),
        Subcommand::Levels(args) => levels::run(&args),
        Subcommand::Chances(args) => analysis::chances::run(&args),
        Subcommand::Marks(args) => analysis::marks::run(&args),
        Subcommand::Advice(args) => analysis::advice::run(&args),
        Subcommand::Puzzles(args) => analysis::puzzles::run(&args),
        Subcommand::Uci => Ok(dropmate::engine::uci::run(&[]).map(drop)?),
    }
}
