//! `dropmate review`: games in, annotated PGN out, a few games in memory at a time.

use super::account::Selection;
use super::arguments::id_or_link;
use super::failure::Failure;
use super::indexing;
use crate::bot::store::{find_account, pgn};
use crate::history::History;
use crate::lichess::{GameId, printable};
use crate::pgn::{RawGame, ReadError, Reader};
use crate::review::{Analyser, annotate};
use crate::rules::Game;
use crate::settings::{Settings, default_threads};
use clap::{Args, ValueHint, value_parser};
use indicatif::ProgressBar;
use std::fs::File;
use std::io::{self, Cursor, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

const MAX_MESSAGE_CHARS: usize = 1000;

#[derive(Debug, Args)]
pub(super) struct ReviewOptions {
    /// A PGN file, - for standard input, or the id or link of a game in the archive
    #[arg(required = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    inputs: Vec<PathBuf>,
    /// Nodes to search in each position
    #[arg(long, value_name = "N", default_value_t = 200_000, value_parser = value_parser!(u64).range(1..))]
    nodes: u64,
    /// How many threads search [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

pub(super) fn run(options: &ReviewOptions, selection: Selection) -> Result<(), Failure> {
    let cores = || default_threads(crate::host::cores(), crate::host::memory_mb());
    let threads = options.threads.map_or_else(cores, usize::from);
    let mut job = Job {
        analyser: Analyser::new(options.nodes, threads).map_err(Failure::other)?,
        batch: Vec::new(),
        batch_size: threads,
        reviewed: 0,
        left_out: 0,
    };
    let written = (options.inputs.iter()).try_for_each(|input| job.read(input, selection));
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
    remark!("{} reviewed", job.reviewed);
    Ok(())
}

struct Job {
    analyser: Analyser,
    /// Games that wait to be searched together, so that there is work for every thread.
    batch: Vec<(RawGame, Game)>,
    batch_size: usize,
    reviewed: u64,
    /// Games, and inputs that gave none.
    left_out: u64,
}

impl Job {
    fn read(&mut self, input: &Path, selection: Selection) -> io::Result<()> {
        let name = match input.to_string_lossy() {
            name if name == "-" => "standard input".into(),
            name => name,
        };
        let mut games = match open(input, selection) {
            Ok(text) => Reader::new(text).peekable(),
            Err(cause) => {
                self.leave_out(&format!("{name}: {cause}"));
                return Ok(());
            }
        };
        if games.peek().is_none() {
            self.leave_out(&format!("{name}: holds no game in PGN"));
        }
        for (number, raw) in (1u64..).zip(games) {
            let label = |players: Option<String>| match players {
                Some(players) => format!("game {number} ({players})"),
                None => format!("game {number}"),
            };
            match raw.and_then(|raw| Ok((raw.replay()?, raw))) {
                Ok((game, raw)) => {
                    tell(&format!("{name}: reviewing {}", label(raw.tags.players())));
                    self.batch.push((raw, game));
                }
                Err(error) if error.cause.is_fatal() => self.leave_out(&format!("{name}, {error}")),
                Err(ReadError {
                    line,
                    players,
                    cause,
                }) => {
                    let game = label(players);
                    self.leave_out(&format!("{name}, line {line}: {game} is left out: {cause}"));
                }
            }
            if self.batch.len() == self.batch_size {
                self.review_batch()?;
            }
        }
        Ok(())
    }

    fn leave_out(&mut self, message: &str) {
        tell(&format!("error: {message}"));
        self.left_out += 1;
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

/// A line on standard error, which may quote names and moves from the file.
fn tell(message: &str) {
    remark!("{}", printable(message, MAX_MESSAGE_CHARS));
}

/// A file comes before a game of the same name, and only a game needs the settings.
fn open(input: &Path, selection: Selection) -> Result<Box<dyn Read>, String> {
    if input == Path::new("-") {
        return Ok(Box::new(io::stdin()));
    }
    if input.is_dir() {
        return Err("is a folder; name the PGN files in it".into());
    }
    match (File::open(input), game_id(&input.to_string_lossy())) {
        (Ok(file), _) => Ok(Box::new(file)),
        (Err(_), Some(id)) if !input.exists() => match archived(&id, selection) {
            Ok(text) => Ok(Box::new(Cursor::new(text))),
            Err(cause) => Err(format!("there is no such file, and {cause}")),
        },
        (Err(error), _) => Err(format!("cannot be read: {error}")),
    }
}

/// A link may name the side from which the game is shown, and a player's own link has four more
/// characters after the id.
fn game_id(text: &str) -> Option<GameId> {
    let link = text.split(['?', '#']).next()?;
    let link = link.trim_end_matches("/white").trim_end_matches("/black");
    let id: GameId = id_or_link(link).ok()?;
    match id.as_str().len() {
        12 => id.as_str().get(..8)?.parse().ok(),
        _ => Some(id),
    }
}

fn archived(id: &GameId, selection: Selection) -> Result<String, String> {
    let settings = Settings::load(selection.sources)
        .map_err(|error| format!("the settings do not say where the archive is: {error}"))?;
    let files = find_account(&settings, selection.account).map_err(|error| error.to_string())?;
    let directory =
        (files.settings.archive_directory.as_ref()).ok_or("the settings keep no archive")?;
    let mut history = History::of_account(&files);
    let game = (history.read(indexing::progress(), |_| Ok(())))
        .and_then(|()| history.find(id))
        .map_err(|error| format!("the archive cannot be searched: {error}"))?
        .ok_or_else(|| format!("no such game in the archive at {}", directory.display()))?;
    Ok(pgn::write(&game, &settings.lichess.url))
}
