//! How long games stay in the book.

use std::{path::PathBuf, sync::Arc};

use anyhow::{Context, Result};
use dropmate::{
    engine::book::{self, Book, Variety},
    rules::{Color, Game},
};
use fastrand::Rng;

use super::opponent::{MultiPvOpponent, Replies};
use crate::{matches::spec::EngineSpec, progress::Progress, seed::rng_for};

/// Count the book's moves against an engine that picks at random among its best.
#[derive(clap::Args)]
pub struct Args {
    /// The opponent, as PROGRAM,Option=value,...; it must have MultiPV
    opponent: EngineSpec,
    /// The book [default: the built-in one]
    #[arg(long)]
    book: Option<PathBuf>,
    /// Games with each colour
    #[arg(long, default_value_t = 200, value_parser = clap::value_parser!(u64).range(1..))]
    games: u64,
    #[command(flatten)]
    replies: Replies,
    /// Decides both sides' random choices
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

pub fn run(args: &Args) -> Result<()> {
    let book = match &args.book {
        Some(path) => Arc::new(Book::read(path).with_context(|| path.display().to_string())?),
        None => Book::built_in(),
    };
    let mut opponent = MultiPvOpponent::start(&args.opponent, args.replies)?;
    for us in Color::ALL {
        let (mut depths, mut progress) = (Vec::new(), Progress::new("games", 0, args.games));
        for number in 0..args.games {
            let mut rng = rng_for(args.seed, 2 * number + us as u64);
            depths.push(book_moves(&book, us, &mut opponent, &mut rng)?);
            progress.show(number + 1, format_args!("as {us:?}"));
        }
        depths.sort_unstable();
        let [low, median, high] = [1, 2, 3].map(|quarter| depths[(depths.len() - 1) * quarter / 4]);
        let mean = depths.iter().sum::<usize>() as f64 / depths.len() as f64;
        println!("{us:?}: median {median} book moves, quartiles {low} and {high}, mean {mean:.2}");
    }
    Ok(())
}

/// How many moves we make before the first that the book has no answer for.
fn book_moves(
    book: &Book,
    us: Color,
    opponent: &mut MultiPvOpponent,
    rng: &mut Rng,
) -> Result<usize> {
    let (mut game, mut count) = (Game::new(book::start()), 0);
    while game.outcome().is_none() && game.repetitions() == 1 {
        let position = game.position();
        let mv = if position.turn() != us {
            let moves = opponent.moves(position)?;
            moves[rng.usize(..moves.len())]
        } else if let Some(line) = book.choose(position, Variety::Tight, rng.u64(..)) {
            count += 1;
            line.moves[0]
        } else {
            break;
        };
        game.play(mv)?;
    }
    Ok(count)
}
