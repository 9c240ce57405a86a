//! `dropmate review`: games in, annotated PGN out, a few games in memory at a time.

pub(super) mod input;

use super::account::AccountSelection;
use super::failure::Failure;
use crate::pgn::RawGame;
use crate::review::{Analyser, annotate};
use crate::rules::Game;
use crate::settings::default_threads;
use clap::{Args, ValueHint, value_parser};
use indicatif::ProgressBar;
use input::{InputError, InputGame, tell};
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;

#[derive(Debug, Args)]
pub(super) struct ReviewOptions {
    /// A PGN file, a folder of them, - for standard input, or the id or link of a game in the archive
    #[arg(required = true, value_name = "FILE", value_hint = ValueHint::AnyPath)]
    inputs: Vec<PathBuf>,
    /// Nodes to search in each position
    #[arg(long, value_name = "N", default_value_t = 200_000, value_parser = value_parser!(u64).range(1..))]
    nodes: u64,
    /// How many threads search [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

pub(super) fn run(options: &ReviewOptions, selection: AccountSelection) -> Result<(), Failure> {
    let cores = || {
        default_threads(
            crate::settings::host::cores(),
            crate::settings::host::memory_mb(),
        )
    };
    let threads = options.threads.map_or_else(cores, usize::from);
    let mut job = ReviewRun {
        analyser: Analyser::new(options.nodes, threads).map_err(Failure::other)?,
        batch: Vec::new(),
        reviewed: 0,
        left_out: 0,
    };
    let written = input::games(&options.inputs, selection).try_for_each(|input| job.add(input));
    match written.and_then(|()| job.review_batch()) {
        // As in `dropmate review FILE | head`: the reader has what it wanted.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => return Ok(()),
        Err(error) => return Err(Failure::other(format!("the review stopped: {error}"))),
        Ok(()) => {}
    }
    if job.left_out > 0 {
        let tally = format!("{} reviewed, {} left out", job.reviewed, job.left_out);
        return Err(Failure::data(tally));
    }
    say_err!("{} reviewed", job.reviewed);
    Ok(())
}

struct ReviewRun {
    analyser: Analyser,
    /// Games that wait to be searched together, so that there is work for every thread.
    batch: Vec<(RawGame, Game)>,
    reviewed: u64,
    /// How many games were left out, plus the inputs that gave no game.
    left_out: u64,
}

impl ReviewRun {
    fn add(&mut self, input: Result<InputGame, InputError>) -> io::Result<()> {
        match input {
            Ok(input) => {
                tell(&format!("{}: reviewing {}", input.source, input.label));
                self.batch.push((input.raw, input.game));
            }
            Err(error) => {
                tell(&format!("error: {error}"));
                self.left_out += 1;
            }
        }
        if self.batch.len() == self.analyser.threads() {
            self.review_batch()?;
        }
        Ok(())
    }

    fn review_batch(&mut self) -> io::Result<()> {
        let games = Vec::from_iter(self.batch.iter().map(|(_, game)| game));
        // Drawn only at a terminal.
        let bar = ProgressBar::new(games.iter().map(|game| game.positions().len() as u64).sum());
        let reviews = self.analyser.review(&games, || bar.inc(1));
        bar.finish_and_clear();
        let mut output = io::stdout().lock();
        for ((raw, game), review) in self.batch.drain(..).zip(reviews?) {
            output.write_all(annotate(&raw, &game, &review).as_bytes())?;
            self.reviewed += 1;
        }
        output.flush()
    }
}
