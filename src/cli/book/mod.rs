//! `dropmate book`: what the book knows of a position, growing it, and forgetting a line.

mod grow;
mod openings;
mod tables;

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueHint};

use super::account::AccountSelection;
use super::failure::Failure;
use super::review::input::quotable;
use crate::engine::book::{self, Book, BookError};
use crate::pgn::Reader;
use crate::repertoire::Repertoire;
use crate::rules::{Game, MoveError, Position, RuleSet};
use crate::store::BookFile;

/// How long `--forget` waits for the book's lock. The bot holds it for far less.
const LOCK_PATIENCE: Duration = Duration::from_secs(3);

#[derive(Debug, Args)]
pub(super) struct BookOptions {
    /// Moves from the start, in SAN or UCI, or a FEN [default: the start position]
    #[arg(value_name = "MOVES|FEN")]
    position: Vec<String>,
    /// A learnt book to show without the repertoire [default: learnt.book in the account's state folder]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    file: Option<PathBuf>,
    /// Forget what was learnt or grown from the last of these moves on
    #[arg(long, requires = "position", conflicts_with = "grow")]
    forget: bool,
    #[command(flatten)]
    growth: grow::GrowOptions,
}

pub(super) async fn run(
    options: BookOptions,
    selection: AccountSelection<'_>,
) -> Result<(), Failure> {
    let mut line =
        read_line(&options.position.join(" ")).map_err(|cause| Failure::data(quotable(&cause)))?;
    let mut repertoire = Repertoire::default();
    let file = match options.file {
        Some(path) if !path.exists() && options.growth.grow.is_none() => {
            return Err(Failure::data(format!(
                "{}: there is no such file",
                path.display()
            )));
        }
        Some(path) => BookFile::new(path),
        None => {
            // A command that writes must not guess the account.
            let files = if options.growth.grow.is_some() || options.forget {
                selection.files_of_bot()?
            } else {
                selection.files()?
            };
            repertoire = Repertoire::open(&files.settings.repertoire).map_err(Failure::setup)?;
            BookFile::of(&files.settings).ok_or_else(|| {
                Failure::setup("there is no state directory; name a book with --file")
            })?
        }
    };
    let book = match options.growth.grow {
        Some(time) => grow::run(&options.growth, time, &line, &file, selection).await?,
        None if options.forget => forget(&line, &file)?,
        None => file.read().map_err(|error| failure(&file, error))?,
    };
    let (built_in, own) = (book.built_in_positions(), book.own_positions());
    say!(
        "{built_in} positions built in, and {own} in {}\n",
        file.path().display()
    );
    for warning in repertoire.files().iter().flat_map(|file| file.warnings()) {
        say_err!("warning: {warning}");
    }
    // After forgetting, the position before the last move is the one whose choice has changed.
    if options.forget {
        line.undo();
    }
    say!("{}", tables::describe(&book, &repertoire, &line));
    Ok(())
}

/// Returns the book as it then is.
fn forget(line: &Game, file: &BookFile) -> Result<Book, Failure> {
    if line.positions()[0] != book::start() || line.moves().is_empty() {
        return Err(Failure::usage(
            "--forget takes moves from the start, and not a FEN",
        ));
    }
    let mut book = file.read().map_err(|error| failure(file, error))?;
    let (before, sans) = (book.own_positions(), line.sans().join(" "));
    // Tried on a copy first, so that a line that was never learnt writes nothing.
    if !book.forget_line(line) {
        say!("Nothing was learnt from {sans} on.");
        return Ok(book);
    }
    let keep_waiting = |waited| waited < LOCK_PATIENCE;
    let saved = file.update(keep_waiting, |book| _ = book.forget_line(line));
    let count = before - book.own_positions();
    let book = saved.map_err(|error| failure(file, error))?.book;
    say!("Forgot what was learnt from {sans} on; positions: {count}");
    Ok(book)
}

fn failure(file: &BookFile, error: BookError) -> Failure {
    let message = format!("{}: {error}", file.path().display());
    match error {
        BookError::Io(_) | BookError::Write(_) => Failure::other(message),
        _ => Failure::data(message),
    }
}

fn read_line(text: &str) -> Result<Game, String> {
    // A FEN begins with its board. A result, 1/2-1/2, has two slashes, and a tag or comment any number.
    let mut words = text.trim().split([' ', '\t', '\n', '[', '{', ';']);
    if words
        .next()
        .is_some_and(|word| word.matches('/').count() > 2)
    {
        let position = Position::from_fen(text.trim(), RuleSet::Lichess);
        return position
            .map(Game::new)
            .map_err(|error| format!("bad FEN: {error}"));
    }
    Game::from_uci(book::start(), text).or_else(|error| {
        // Keep the UCI error: read as SAN, an illegal UCI move would be reported as a pawn move.
        if matches!(error.cause, MoveError::Illegal { .. }) {
            return Err(error.to_string());
        }
        let pgn = format!("[Variant \"Crazyhouse\"]\n\n{text}");
        let raw = Reader::new(pgn.as_bytes())
            .next()
            .ok_or("give moves such as e4 e5 Nf3, or a FEN")?;
        let game = raw.and_then(|raw| raw.replay());
        game.map_err(|error| error.cause.to_string())
    })
}
