//! Growing the built-in opening book, and measuring it.

pub mod depth;
pub mod learning;
mod opponent;
pub mod worth;

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use clap::builder::ArgPredicate;
use dropmate::{
    engine::{
        Control,
        book::{self, Book, Grower, Root},
    },
    rules::Game,
};

use crate::{files, matches::cores, progress::Progress};

/// How much White's repertoire counts against Black's. White has more good moves to choose from, so
/// at equal weights Black's book would be much shallower.
const WHITE_WEIGHT: f64 = 0.1;
const SAVE_INTERVAL: Duration = Duration::from_secs(30);

/// Grow an opening book by the engine's own searches.
#[derive(clap::Args)]
pub struct Args {
    /// The book, which is grown further if it exists; the engine embeds crates/core/src/engine/book/dropmate.book
    #[arg(long)]
    out: PathBuf,
    /// Stop when the book holds this many positions; with --minutes, the default is 40000
    #[arg(
        long,
        default_value_t = 8000,
        default_value_if("minutes", ArgPredicate::IsPresent, "40000")
    )]
    positions: usize,
    /// Stop after this many minutes
    #[arg(long, value_parser = minutes)]
    minutes: Option<Duration>,
    /// The most nodes for one position
    #[arg(long, default_value_t = 4_000_000, value_parser = clap::value_parser!(u64).range(1000..))]
    nodes: u64,
    /// Positions to search at once
    #[arg(long, default_value_t = cores(), value_parser = clap::value_parser!(u16).range(1..))]
    threads: u16,
}

fn minutes(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse::<f64>()? * 60.0)?)
}

pub fn run(args: &Args) -> Result<()> {
    let mut book = match args.out.exists() {
        true => Book::read(&args.out).with_context(|| args.out.display().to_string())?,
        false => Book::default(),
    };
    let save = |book: &Book| files::write_atomically(&args.out, &book.to_bytes());
    // Save once at the start, so that an unwritable path fails before the work is done.
    save(&book)?;
    let [mut as_white, as_black] = Root::for_both_sides(Game::new(book::start()), 1.0);
    as_white.chance = WHITE_WEIGHT;
    let grower = Grower {
        roots: vec![as_white, as_black],
        nodes: args.nodes,
        is_sound: true,
    };
    let (control, started) = (Control::new(), Instant::now());
    let (mut saved, mut outcome) = (started, Ok(()));
    let mut progress = Progress::new(
        "positions",
        book.own_positions() as u64,
        args.positions as u64,
    )
    .with_time_limit(args.minutes);
    if book.own_positions() < args.positions {
        grower.run(
            &mut book,
            Grower::threads(args.threads.into()),
            &control,
            |book, line| {
                let after = line.sans().join(" ");
                progress.show(book.own_positions() as u64, format_args!("after {after}"));
                if saved.elapsed() >= SAVE_INTERVAL {
                    (saved, outcome) = (Instant::now(), save(book));
                }
                let is_late = args.minutes.is_some_and(|limit| started.elapsed() >= limit);
                if book.own_positions() >= args.positions || is_late || outcome.is_err() {
                    control.stop();
                }
            },
        )?;
    }
    outcome?;
    save(&book)?;
    let bytes = book.to_bytes().len();
    println!("{} positions in {bytes} bytes", book.own_positions());
    ensure!(
        bytes <= book::MAX_BUILT_IN_BYTES,
        "that is too large to be built in"
    );
    Ok(())
}
