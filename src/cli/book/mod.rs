//! `dropmate book`: what the book knows of a position, and growing it.

mod grow;
mod openings;

use std::path::PathBuf;

use clap::{Args, ValueHint};

use super::account::AccountSelection;
use super::failure::Failure;
use super::review::input::quotable;
use crate::engine::Score;
use crate::engine::book::{self, Book, BookError, MATE, Variety};
use crate::pgn::Reader;
use crate::rules::{Game, Move, MoveError, Position, RuleSet};
use crate::store::BookFile;

const MAX_LINE_PLIES: usize = 10;

#[derive(Debug, Args)]
pub(super) struct BookOptions {
    /// Moves from the start, in SAN or UCI, or a FEN [default: the start position]
    #[arg(value_name = "MOVES|FEN")]
    position: Vec<String>,
    /// The learnt book [default: learnt.book in the account's state folder]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    file: Option<PathBuf>,
    #[command(flatten)]
    growth: grow::GrowOptions,
}

pub(super) async fn run(
    options: BookOptions,
    selection: AccountSelection<'_>,
) -> Result<(), Failure> {
    let line =
        read_line(&options.position.join(" ")).map_err(|cause| Failure::data(quotable(&cause)))?;
    let file = match options.file {
        Some(path) if !path.exists() && options.growth.grow.is_none() => {
            return Err(Failure::data(format!(
                "{}: there is no such file",
                path.display()
            )));
        }
        Some(path) => BookFile::new(path),
        None => {
            // A growth writes, so it must not guess the account.
            let files = if options.growth.grow.is_some() {
                selection.files_of_bot()?
            } else {
                selection.files()?
            };
            BookFile::of(&files.settings).ok_or_else(|| {
                Failure::setup("there is no state directory; name a book with --file")
            })?
        }
    };
    let book = match options.growth.grow {
        Some(time) => grow::run(&options.growth, time, &line, &file, selection).await?,
        None => file.read().map_err(|error| failure(&file, error))?,
    };
    let (built_in, own) = (book.built_in_positions(), book.own_positions());
    say!(
        "{built_in} positions built in, and {own} in {}\n",
        file.path().display()
    );
    say!("{}", describe(&book, line.position()));
    Ok(())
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

fn describe(book: &Book, position: &Position) -> String {
    let candidates = book.candidates(position);
    let fen = position.fen();
    if candidates.is_empty() {
        return format!("{fen}\nThe book does not know this position.");
    }
    let state = if book.plays_from(position) {
        "The bot plays a move marked tight, or one marked wide in a casual game with a person."
    } else {
        "The bot searches here, and leaves out the moves marked avoided."
    };
    let mut text = format!("{fen}\n{state}\nScores are for {:?}.\n\n", position.turn());
    let row = |[mv, value, score, losses, choice, line]: [&str; 6]| {
        let row = format!("{mv:<8}{value:>7}{score:>8}{losses:>8}  {choice:<9}{line}");
        format!("{}\n", row.trim_end())
    };
    text += &row(["Move", "Value", "Search", "Losses", "Choice", "Line"]);
    let refuted = book.refuted(position);
    let is_playable = |mv: Move, variety| {
        (book.playable(position, variety).iter()).any(|line| line.moves[0] == mv)
    };
    for candidate in candidates {
        let choice = match candidate.mv {
            mv if is_playable(mv, Variety::Tight) => "tight",
            mv if is_playable(mv, Variety::Wide) => "wide",
            mv if refuted.contains(&mv) => "avoided",
            _ => "",
        };
        let sans = best_line(book, position, candidate.mv);
        text += &row([
            &sans[0],
            &pawns(candidate.value),
            &candidate.score.map_or(String::new(), pawns),
            &candidate.losses.to_string(),
            choice,
            &sans[1..].join(" "),
        ]);
    }
    text.trim_end().to_owned()
}

/// `first` and both sides' best moves after it, in SAN.
fn best_line(book: &Book, position: &Position, first: Move) -> Vec<String> {
    let (mut game, mut next) = (Game::new(*position), Some(first));
    while let Some(mv) = next.filter(|_| game.moves().len() < MAX_LINE_PLIES) {
        game.play(mv).expect("a candidate is legal");
        next = (book.candidates(game.position()).first()).map(|best| best.mv);
    }
    game.sans()
}

fn pawns(value: i16) -> String {
    match value {
        MATE.. => "wins".to_owned(),
        _ if value <= -MATE => "loses".to_owned(),
        _ => Score::Centipawns(value.into()).to_string(),
    }
}
