//! What the built-in book is worth: the engine with it against the same engine without.
//!
//! Engines on their own would play the same few games, so the side without the book draws its first
//! replies at random. It pays nothing on the clock for them, but they are not its best. `--control`
//! measures that handicap alone.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use dropmate::{
    engine::book::{self, Book, Variety},
    rules::{Color, Game},
};

use super::opponent::{MultiPvOpponent, Replies};
use crate::{
    matches::{
        self, MatchConditions,
        spec::{BUILT_IN, EngineSpec},
    },
    seed::rng_for,
};

/// Play the engine with its book against itself without, from the start position.
#[derive(clap::Args)]
#[command(mut_arg("clock", |clock| clock.default_value("30+0")))]
#[command(mut_arg("openings", |openings| openings.hide(true)))]
pub struct Args {
    /// How many of the opponent's first moves are random replies
    #[arg(long, default_value_t = 3)]
    varied: usize,
    #[command(flatten)]
    replies: Replies,
    /// Leave the book out, and answer the random replies with the best move of the same search
    #[arg(long)]
    control: bool,
    #[command(flatten)]
    conditions: MatchConditions,
    /// A file to append the games to
    #[arg(long)]
    pgn: Option<PathBuf>,
    /// A file of results so far; the same command goes on from it after being killed
    #[arg(long)]
    journal: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    ensure!(
        args.conditions.openings.is_none(),
        "these games begin at the start position"
    );
    let engine = |has_book: bool| EngineSpec {
        program: BUILT_IN.to_owned(),
        options: vec![("OwnBook".to_owned(), has_book.to_string())],
    };
    let mut opponent = MultiPvOpponent::start(&engine(false), args.replies)?;
    let mut openings = Vec::new();
    for pair in 0..args.conditions.pairs() {
        let [white, black] = Color::ALL.map(|us| opening(args, pair, us, &mut opponent));
        openings.push([white?, black?]);
    }
    drop(opponent);
    let terms = format!(", {} of {:?}", args.varied, args.replies);
    let game_match = matches::Args {
        first: engine(!args.control),
        second: engine(false),
        conditions: args.conditions.clone(),
        pgn: args.pgn.clone(),
        journal: args.journal.clone(),
    };
    matches::play(&game_match, &terms, |pair| {
        Ok(openings[pair as usize].clone())
    })
    .map(drop)
}

/// The game up to the last random reply, or to where the book ends if that is sooner.
fn opening(args: &Args, pair: u64, us: Color, opponent: &mut MultiPvOpponent) -> Result<Game> {
    let mut rng = rng_for(args.conditions.opening_seed, 2 * pair + us as u64);
    let (mut game, mut replies) = (Game::new(book::start()), 0);
    while replies < args.varied && game.outcome().is_none() {
        let position = game.position();
        let mv = if position.turn() != us {
            replies += 1;
            let moves = opponent.moves(position)?;
            moves[rng.usize(..moves.len())]
        } else if args.control {
            opponent.moves(position)?[0]
        } else if let Some(line) = Book::built_in().choose(position, Variety::Tight, rng.u64(..)) {
            line.moves[0]
        } else {
            break;
        };
        game.play(mv)?;
    }
    Ok(game)
}
