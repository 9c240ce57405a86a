//! Reviews the games that a command names, a few in memory at a time.

use super::input::{self, InputGame, tell};
use crate::cli::account::AccountSelection;
use crate::cli::failure::Failure;
use crate::cli::links;
use crate::client::MAX_FETCHED_GAMES;
use crate::lichess::UserId;
use crate::review::{Analyser, DEFAULT_NODES, Review};
use crate::settings::{default_threads, host};
use clap::{Args, ValueHint, value_parser};
use indicatif::ProgressBar;
use std::io::{self, ErrorKind};
use std::path::PathBuf;

const DEFAULT_LAST: u16 = 10;

#[derive(Debug, Args)]
pub(in crate::cli) struct ReviewOptions {
    /// A PGN file, a folder of them, - for standard input, or the id or Lichess link of a game
    #[arg(required_unless_present = "user", value_name = "FILE", value_hint = ValueHint::AnyPath)]
    inputs: Vec<PathBuf>,
    /// Fetch the newest crazyhouse games of this Lichess user; needs no token
    #[arg(long, value_name = "NAME", value_parser = links::user)]
    pub user: Option<UserId>,
    /// How many of the user's games
    #[arg(long, value_name = "N", requires = "user", default_value_t = DEFAULT_LAST,
        value_parser = value_parser!(u16).range(1..=MAX_FETCHED_GAMES as i64))]
    last: u16,
    /// Nodes for a position in which a mark is in doubt; the others get fewer
    #[arg(long, value_name = "N", default_value_t = DEFAULT_NODES,
        value_parser = value_parser!(u64).range(1..=1_000_000_000_000))]
    nodes: u64,
    /// How many threads search [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

#[derive(Default)]
pub(super) struct GameCount {
    reviewed: u64,
    /// How many games were left out, plus the inputs that gave no game.
    left_out: u64,
}

/// Passes the reviews to `take` in order, one game for each thread at a time.
pub(super) fn review_all(
    options: &ReviewOptions,
    selection: AccountSelection,
    mut take: impl FnMut(&mut Analyser, &[InputGame], &[Review]) -> io::Result<()>,
) -> io::Result<GameCount> {
    let cores = || default_threads(host::cores(), host::memory_mb());
    let threads = options.threads.map_or_else(cores, usize::from);
    let mut analyser = Analyser::new(options.nodes, threads).map_err(io::Error::other)?;
    let user = (options.user.clone()).map(|name| (name, options.last.into()));
    let mut left_out = 0;
    let inputs = input::games_with_user(&options.inputs, user, selection);
    let mut games = inputs.fuse().filter_map(|input| {
        match &input {
            Ok(input) => tell(&format!("{}: reviewing {}", input.source, input.label)),
            Err(error) => {
                tell(&format!("error: {error}"));
                left_out += 1;
            }
        }
        input.ok()
    });
    let mut reviewed = 0;
    loop {
        let batch = Vec::from_iter(games.by_ref().take(analyser.threads()));
        if batch.is_empty() {
            drop(games);
            return Ok(GameCount { reviewed, left_out });
        }
        let played = Vec::from_iter(batch.iter().map(|input| &input.game));
        // Drawn only at a terminal.
        let bar = ProgressBar::new(played.iter().map(|it| it.positions().len() as u64).sum());
        let reviews = analyser.review(&played, || bar.inc(1));
        bar.finish_and_clear();
        take(&mut analyser, &batch, &reviews?)?;
        reviewed += batch.len() as u64;
    }
}

/// The command's last line and exit code.
pub(super) fn conclude(outcome: io::Result<GameCount>) -> Result<(), Failure> {
    match outcome {
        // As in `dropmate review FILE | head`: the reader has what it wanted.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => {}
        Err(error) => return Err(Failure::other(format!("the review stopped: {error}"))),
        Ok(GameCount {
            reviewed,
            left_out: 0,
        }) => say_err!("{reviewed} reviewed"),
        Ok(GameCount { reviewed, left_out }) => {
            return Err(Failure::data(format!(
                "{reviewed} reviewed, {left_out} left out"
            )));
        }
    }
    Ok(())
}
