//! Whether learning stops an opponent who replays a win.
//!
//! All searches go by nodes and each line keeps its seed, so without learning the bot repeats
//! itself exactly. That is the worst case: on a clock, chance alone varies some games.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use dropmate::{
    engine::{
        Control, Engine, Level, Limits, Table,
        book::{self, Book, Stakes, Study, StudyResult, Variety},
    },
    review::{plan_extensions, search_now},
    rules::{Color, Game, LICHESS_MAX_PLIES},
};

use crate::{files, seed::rng_for};

/// The opponent's first moves are at this level, so that the lines differ.
const VARIED_LEVEL: u8 = 7;
const VARIED_PLIES: usize = 6;
/// How many games may be played for each loss that is wanted.
const TRIES: u64 = 20;

/// Lose games to a stronger engine, study them, and let it replay them.
#[derive(clap::Args)]
pub struct Args {
    /// How many lost games to replay
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u64).range(1..=10_000))]
    lines: u64,
    /// How often each is replayed; a new loss is studied, and is the one replayed next
    #[arg(long, default_value_t = 2)]
    rounds: u32,
    /// The bot's nodes a move
    #[arg(long, default_value_t = 5000)]
    nodes: u64,
    /// The opponent's nodes a move
    #[arg(long, default_value_t = 10_000)]
    opponent_nodes: u64,
    /// Nodes for the study of one game
    #[arg(long, default_value_t = 1_000_000)]
    study_nodes: u64,
}

/// A game, and the seed that decides the bot's colour and both sides' random choices.
struct Played {
    seed: u64,
    game: Game,
}

impl Played {
    fn us(&self) -> Color {
        Color::ALL[self.seed as usize % 2]
    }

    /// The bot's half points.
    fn score(&self) -> usize {
        let winner = self.game.outcome().and_then(|outcome| outcome.winner());
        winner.map_or(1, |winner| 2 * usize::from(winner == self.us()))
    }
}

pub fn run(args: &Args) -> Result<()> {
    let mut engines = [Engine::new(Table::new(4)?), Engine::new(Table::new(4)?)];
    let mut play = |book: &Arc<Book>, earlier: &Played| replay(args, &mut engines, book, earlier);
    let mut lines: Vec<Played> = Vec::new();
    for seed in 0.. {
        if lines.len() as u64 == args.lines {
            println!("{} different losses in {seed} games", lines.len());
            break;
        }
        ensure!(
            seed < args.lines * TRIES,
            "too few losses: raise --opponent-nodes"
        );
        let game = Game::new(book::start());
        let played = play(&Book::built_in(), &Played { seed, game })?;
        if played.score() == 0 && lines.iter().all(|line| line.game != played.game) {
            lines.push(played);
        }
    }
    let mut lost: Vec<Game> = lines.iter().map(|line| line.game.clone()).collect();
    let replays = lines.iter().map(|line| play(&Book::built_in(), line));
    report(
        "without learning",
        &replays.collect::<Result<Vec<_>>>()?,
        &lost,
    );

    let (mut book, mut studied) = (Book::built_in(), 0);
    let mut unstudied: Vec<usize> = (0..lines.len()).collect();
    for round in 1..=args.rounds {
        studied += unstudied.len();
        book = study(args, &book, unstudied.drain(..).map(|index| &lines[index]))?;
        let replays = lines.iter().map(|line| play(&book, line));
        let replays = replays.collect::<Result<Vec<_>>>()?;
        let title = format!("replay {round}, after {studied} studies and a restart");
        ensure!(
            report(&title, &replays, &lost) == 0,
            "a game was lost twice"
        );
        for (index, played) in replays.into_iter().enumerate() {
            if played.score() == 0 {
                lost.push(played.game.clone());
                lines[index] = played;
                unstudied.push(index);
            }
        }
    }
    Ok(())
}

/// Replays a game. The opponent repeats its moves of the `earlier` game for as long as the bot
/// repeats its own, and then searches.
fn replay(
    args: &Args,
    engines: &mut [Engine; 2],
    book: &Arc<Book>,
    earlier: &Played,
) -> Result<Played> {
    engines.iter_mut().for_each(Engine::reset);
    let mut game = Game::new(book::start());
    while game.outcome().is_none() && game.moves().len() <= LICHESS_MAX_PLIES {
        let (ply, is_ours) = (game.moves().len(), game.position().turn() == earlier.us());
        let seed = rng_for(earlier.seed, ply as u64).u64(..);
        let limits = Limits::default();
        let limits = if is_ours {
            (limits.nodes(args.nodes)).book_from(Arc::clone(book), Variety::Tight, seed)
        } else {
            let level = Level::new(VARIED_LEVEL).filter(|_| ply < VARIED_PLIES);
            (limits.nodes(args.opponent_nodes)).level(level.unwrap_or_default(), seed)
        };
        let known = (earlier.game.moves().strip_prefix(game.moves())).filter(|_| !is_ours);
        let mv = known.and_then(|rest| rest.first().copied()).or_else(|| {
            let engine = &mut engines[usize::from(is_ours)];
            engine
                .search(&game, &limits, &Control::new(), |_| {})
                .best_move()
        });
        game.play(mv.context("the engine gave no move")?)?;
    }
    let seed = earlier.seed;
    Ok(Played { seed, game })
}

/// The book after studying `losses`, as a restart would read it from its file.
fn study<'a>(
    args: &Args,
    book: &Book,
    losses: impl Iterator<Item = &'a Played>,
) -> Result<Arc<Book>> {
    let (mut book, mut engine) = (book.clone(), Engine::new(Table::new(16)?));
    let mut search =
        |game: &Game, limits: &Limits| Some(engine.search(game, limits, &Control::new(), |_| {}));
    for loss in losses {
        let mut study =
            Study::new(&loss.game, loss.us(), StudyResult::Lost).context("the game is empty")?;
        study.scan(&mut book, args.study_nodes, &mut search);
        study.record(&mut book, Stakes::Rated);
        for nodes in plan_extensions(&mut study, args.study_nodes, args.nodes, search_now) {
            study.extend(&mut book, nodes, &mut search);
        }
    }
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("learnt.book");
    files::write_atomically(&path, &book.to_bytes())?;
    Ok(Arc::new(Book::read_over_built_in(&path)?))
}

/// Prints how the replays ended, and returns how many of them were among the games `lost` before.
fn report(title: &str, replays: &[Played], lost: &[Game]) -> usize {
    let [losses, draws, wins] = [0, 1, 2].map(|score| {
        replays
            .iter()
            .filter(|played| played.score() == score)
            .count()
    });
    let repeated = replays
        .iter()
        .filter(|played| lost.contains(&played.game))
        .count();
    println!("{title}: +{wins} ={draws} -{losses}, {repeated} lost move for move as before");
    repeated
}
