//! `dropmate puzzles`: games in, the chapters of a study out.

use super::batches::{self, ReviewOptions};
use super::input::InputGame;
use crate::cli::account::AccountSelection;
use crate::cli::failure::Failure;
use crate::lichess::UserId;
use crate::puzzles::{self, MAX_CHAPTERS, Puzzle, ReviewedGame, SourceGame, chapter};
use crate::review::search_now;
use crate::rules::Color;
use clap::{Args, value_parser};
use std::io::{self, Write};

#[derive(Debug, Args)]
pub(in crate::cli) struct PuzzleOptions {
    #[command(flatten)]
    games: ReviewOptions,
    /// Write at most this many, spread from the easiest to the hardest; a study holds 64
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    max: Option<u32>,
}

pub(in crate::cli) fn run(
    options: &PuzzleOptions,
    selection: AccountSelection,
) -> Result<(), Failure> {
    let mut found = Vec::new();
    let count = batches::review_all(&options.games, selection, |analyser, games, reviews| {
        let games = games
            .iter()
            .zip(reviews)
            .map(|(input, review)| ReviewedGame {
                game: &input.game,
                review,
                source: SourceGame::of(&input.raw.tags),
                player: (options.games.user.as_ref()).and_then(|user| side_of(user, input)),
            });
        found.extend(puzzles::find(analyser, &Vec::from_iter(games), search_now)?);
        Ok(())
    });
    let max = options.max.map_or(usize::MAX, |max| max as usize);
    batches::conclude(count.and_then(|count| write(puzzles::in_order(found), max).map(|()| count)))
}

fn side_of(user: &UserId, input: &InputGame) -> Option<Color> {
    let is_user =
        |tag| (input.raw.tags.get(tag)).is_some_and(|it| it.eq_ignore_ascii_case(user.as_str()));
    let mut sides = ["White", "Black"].into_iter().zip(Color::ALL);
    sides.find_map(|(tag, side)| is_user(tag).then_some(side))
}

fn write(found: Vec<Puzzle>, max: usize) -> io::Result<()> {
    let (mut output, count) = (io::stdout().lock(), found.len().min(max));
    for index in 0..count {
        let puzzle = &found[index * (found.len() - 1) / (count - 1).max(1)];
        output.write_all(chapter(puzzle, index + 1).as_bytes())?;
    }
    output.flush()?;
    say_err!("puzzles: {} found, {count} written", found.len());
    if count > MAX_CHAPTERS {
        say_err!(
            "A Lichess study holds {MAX_CHAPTERS} chapters: import them in parts, or pass --max."
        );
    }
    Ok(())
}
