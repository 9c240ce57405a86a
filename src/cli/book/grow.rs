//! `dropmate book --grow`: searches for a given time, and saves as it goes.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use clap::{Args, ValueHint, value_parser};

use super::{failure, openings};
use crate::cli::account::AccountSelection;
use crate::cli::failure::Failure;
use crate::cli::signals::SignalListener;
use crate::engine::Control;
use crate::engine::book::{self, Book, BookError, Grower, MIN_SOUND_NODES, Root};
use crate::rules::Game;
use crate::settings::parse_duration;
use crate::store::{BookFile, MAX_LEARNT_POSITIONS};

/// Reports, each with a save, come at 1, 2, 4 seconds and so on, and then this far apart.
const REPORT_INTERVAL: Duration = Duration::from_secs(30);
/// A save walks the whole book, so the least time between reports is one second for each this many
/// positions.
const POSITIONS_PER_SECOND_APART: usize = 4000;

/// How long the final save waits for the book's lock. The run's time is up, so this only allows the
/// bot to finish a save of its own.
const LAST_SAVE_PATIENCE: Duration = Duration::from_secs(1);

/// The most positions that one run adds, so that it cannot evict all that was learnt.
const MAX_NEW_POSITIONS: usize = MAX_LEARNT_POSITIONS / 2;

#[derive(Debug, Args)]
pub(super) struct GrowOptions {
    /// First grow the book from that line for so long, such as 90s, 20m or 2h; Ctrl-C keeps the work
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub grow: Option<Duration>,
    /// Grow it from the openings of these games instead, the most played first: PGN files, folders, - or archived games
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "grow", conflicts_with = "position", value_hint = ValueHint::AnyPath)]
    pgn: Option<Vec<PathBuf>>,
    /// How many plies of each game are its opening
    #[arg(long, value_name = "N", default_value_t = 20, requires = "pgn", value_parser = value_parser!(u8).range(1..=100))]
    plies: u8,
    /// The most nodes for one position; more than the book had there searches it again
    #[arg(long, value_name = "N", default_value_t = 4_000_000, requires = "grow", value_parser = value_parser!(u64).range(1000..))]
    nodes: u64,
    /// How many threads search [default: one for each core]
    #[arg(long, value_name = "N", requires = "grow", value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    (parse_duration(text).filter(|time| !time.is_zero()))
        .ok_or("give a time with its unit (s, m or h), such as 90s, 20m or 2h")
}

/// Returns the book as it was saved.
pub(super) async fn run(
    options: &GrowOptions,
    time: Duration,
    line: &Game,
    file: &BookFile,
    selection: AccountSelection<'_>,
) -> Result<Book, Failure> {
    if line.positions()[0] != book::start() {
        return Err(Failure::usage(
            "a book grows along moves from the start, so give those and not a FEN",
        ));
    }
    let grower = Grower {
        roots: match &options.pgn {
            Some(inputs) => {
                openings::read(inputs, selection, options.plies.into(), MAX_NEW_POSITIONS)?
            }
            None => Root::for_both_sides(line.clone(), 1.0).into(),
        },
        nodes: options.nodes,
        is_sound: options.nodes >= MIN_SOUND_NODES,
    };
    if !grower.is_sound {
        say_err!(
            "the bot does not play moves that were found with --nodes below {MIN_SOUND_NODES}"
        );
    }
    let cores = || thread::available_parallelism().map_or(1, usize::from);
    let threads = Grower::threads(options.threads.map_or_else(cores, usize::from));
    let (control, mut signals) = (Control::new(), SignalListener::listen()?);
    let mut job = tokio::task::spawn_blocking({
        let (file, control) = (file.clone(), control.clone());
        move || grow(&grower, threads, time, &control, &file)
    });
    tokio::select! {
        outcome = &mut job => return outcome.map_err(Failure::other)?,
        () = tokio::time::sleep(time) => {}
        _ = signals.next() => {}
    }
    control.stop();
    job.await.map_err(Failure::other)?
}

fn grow(
    grower: &Grower,
    threads: usize,
    time: Duration,
    control: &Control,
    file: &BookFile,
) -> Result<Book, Failure> {
    let started = Instant::now();
    // Save first, so that an unwritable file is reported before any work is done.
    let mut book = first_save(file, control)?;
    let before = book.own_positions();
    let is_full = |book: &Book| book.own_positions() >= before + MAX_NEW_POSITIONS;
    let (mut searched, mut reported, mut saved) = (0, started, Ok(()));
    say_err!("growing the book; threads: {threads}");
    let outcome = grower.run(&mut book, threads, control, |book, line| {
        searched += 1;
        let least = Duration::from_secs((before / POSITIONS_PER_SECOND_APART).max(1) as u64);
        if reported.elapsed() >= (reported - started).max(least).min(REPORT_INTERVAL) {
            // If the lock is held, the next save makes up for this one.
            saved = match save(file, book, || false) {
                Err(error) if !is_locked(&error) => Err(failure(file, error)),
                _ => Ok(()),
            };
            reported = Instant::now();
            let left = time.saturating_sub(started.elapsed()).as_secs();
            say_err!(
                "{searched} positions searched, {}:{:02} left; now after {}",
                left / 60,
                left % 60,
                line.sans().join(" ")
            );
        }
        if saved.is_err() || is_full(book) {
            control.stop();
        }
    });
    outcome.map_err(Failure::other).and(saved)?;
    say_err!(
        "{searched} positions searched in {} s",
        started.elapsed().as_secs()
    );
    if is_full(&book) {
        say_err!("one run adds at most {MAX_NEW_POSITIONS} positions");
    } else if searched == 0 {
        say_err!("either the line is decided, or the time is too short for one search");
    }
    last_save(file, &book)
}

/// Saves before the search, and merges any work that an earlier run could not save. It waits for
/// the lock until the run is stopped.
fn first_save(file: &BookFile, control: &Control) -> Result<Book, Failure> {
    let unsaved = file.unsaved();
    let left = unsaved.read().map_err(|error| failure(&unsaved, error))?;
    let book = save(file, &left, || !control.is_stopped()).map_err(|error| failure(file, error))?;
    unsaved.remove().map_err(Failure::other)?;
    Ok(book)
}

fn last_save(file: &BookFile, book: &Book) -> Result<Book, Failure> {
    let started = Instant::now();
    save(file, book, || started.elapsed() < LAST_SAVE_PATIENCE).map_err(|error| {
        let unsaved = file.unsaved();
        if is_locked(&error) && save(&unsaved, book, || false).is_ok() {
            let name = unsaved.path().display();
            say_err!("the work is kept in {name}, and the next --grow takes it up");
        }
        failure(file, error)
    })
}

/// Adds the searches of `copy` to the file, and returns the book as it was saved.
fn save(file: &BookFile, copy: &Book, may_wait: impl Fn() -> bool) -> Result<Book, BookError> {
    let mut has_announced_wait = false;
    let keep_waiting = |_| {
        if may_wait() && !std::mem::replace(&mut has_announced_wait, true) {
            let name = file.lock_path();
            say_err!(
                "waiting for {}, which another process holds",
                name.display()
            );
        }
        may_wait()
    };
    Ok(file.update(keep_waiting, |book| book.absorb(copy))?.book)
}

fn is_locked(error: &BookError) -> bool {
    matches!(error, BookError::Write(error) if error.kind() == ErrorKind::WouldBlock)
}
