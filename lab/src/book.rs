//! Building the opening book, likeliest positions first.
//!
//! Every position is searched for its best moves. The sound ones become the book's choices; the
//! others still lead to further positions, since an opponent may play them.

use std::{
    collections::{HashMap, HashSet},
    fs,
    io::ErrorKind,
    path::PathBuf,
};

use anyhow::{Context, Result};
use dropmate::{
    engine::{Control, Engine, Limits, Score, Table},
    rules::{Game, Move, Position, RuleSet},
};

use crate::{files, progress::Progress};

/// How many moves are searched in each position.
const WIDTH: usize = 5;
/// A move is sound if it is within this many centipawns of the best.
const SOUND: i32 = 25;
/// An opponent is e times less likely to play a move that is this many centipawns worse.
const OPPONENT_TEMPERATURE: f64 = 40.0;

/// Build the opening book from the engine's own searches.
#[derive(clap::Args)]
pub struct Args {
    /// The book to write; the engine embeds src/engine/book.txt
    #[arg(long)]
    out: PathBuf,
    /// A file of the searches so far; the same command goes on from it after being killed
    #[arg(long)]
    journal: PathBuf,
    /// How many positions the book holds
    #[arg(long, default_value_t = 300)]
    positions: usize,
    /// Nodes for each position
    #[arg(long, default_value_t = 10_000_000)]
    nodes: u64,
}

/// Moves with their scores, best first.
type Choices = Vec<(String, i32)>;

fn write_line(moves: &str, choices: impl Iterator<Item = (String, i32)>) -> String {
    let choices: String = choices
        .map(|(mv, centipawns)| format!(" {mv}:{centipawns}"))
        .collect();
    format!("{moves}|{choices}\n")
}

fn read_line(line: &str) -> Option<(&str, Choices)> {
    let (moves, choices) = line.split_once('|')?;
    let choice = |text: &str| {
        text.split_once(':')
            .and_then(|(mv, score)| Some((mv.to_owned(), score.parse().ok()?)))
    };
    Some((
        moves,
        choices
            .split_whitespace()
            .map(choice)
            .collect::<Option<_>>()?,
    ))
}

pub fn run(args: &Args) -> Result<()> {
    let saved = match fs::read_to_string(&args.journal) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        other => other.with_context(|| format!("cannot read {}", args.journal.display()))?,
    };
    let known: Option<HashMap<&str, Choices>> = saved.lines().map(read_line).collect();
    let known =
        known.with_context(|| format!("{} is not a book's journal", args.journal.display()))?;
    let mut journal = saved.clone();
    let mut engine = Engine::new(Table::new(256)?);
    let mut progress = Progress::new("positions", known.len() as u64, args.positions as u64);

    let mut frontier = vec![(1.0, Game::new(Position::start(RuleSet::Lichess)))];
    let (mut seen, mut book) = (HashSet::new(), Vec::new());
    while book.len() < args.positions {
        frontier.sort_by(|a, b| f64::total_cmp(&a.0, &b.0));
        let Some((chance, game)) = frontier.pop() else {
            break;
        };
        if !seen.insert(game.position().key()) {
            continue;
        }
        let moves: String = game.moves().iter().map(|mv| format!("{mv} ")).collect();
        let choices = known
            .get(moves.as_str())
            .cloned()
            .unwrap_or_else(|| search(&mut engine, &game, args.nodes));
        if !known.contains_key(moves.as_str()) {
            journal += &write_line(&moves, choices.iter().cloned());
            files::write_atomically(&args.journal, journal.as_bytes())?;
        }
        let Some(&(_, best)) = choices.first() else {
            continue;
        };
        book.push(write_line(
            &moves,
            choices
                .iter()
                .filter(|(_, score)| best - score <= SOUND)
                .cloned(),
        ));

        let appeal = |score: i32| (f64::from(score - best) / OPPONENT_TEMPERATURE).exp();
        let total: f64 = choices.iter().map(|(_, score)| appeal(*score)).sum();
        for (mv, score) in &choices {
            let mut next = game.clone();
            next.play(game.position().parse_uci(mv)?)?;
            frontier.push((chance * appeal(*score) / total, next));
        }
        progress.show(book.len() as u64, format_args!("after {moves}"));
    }
    book.sort();
    files::write_atomically(&args.out, book.concat().as_bytes())
}

/// Lines that end in mate are left to the search of the game itself.
fn search(engine: &mut Engine, game: &Game, nodes: u64) -> Choices {
    let limits = Limits::default()
        .soft_nodes(nodes / 2)
        .nodes(nodes * 2)
        .multi_pv(WIDTH);
    let lines = engine.search(game, &limits, &Control::new(), |_| {}).lines;
    let scored = |(mv, score): (Move, Score)| match score {
        Score::Centipawns(centipawns) => Some((mv.to_string(), centipawns)),
        Score::Mate(_) => None,
    };
    lines
        .iter()
        .map(|line| (line.moves[0], line.score))
        .map_while(scored)
        .collect()
}
