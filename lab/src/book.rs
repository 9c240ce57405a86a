//! Building the opening book, likeliest positions first.
//!
//! Every position is searched for its best moves. The sound ones become the book's choices; every
//! other move still leads to a further position, since an opponent may play it.

use std::{
    collections::{HashMap, HashSet},
    io::Write,
    path::PathBuf,
};

use anyhow::{Context, Result};
use dropmate::{
    engine::{Control, Engine, Limits, Score, Table, nnue::Net},
    rules::{Game, Move, Position, RuleSet},
};

use crate::{files, progress::Progress};

/// How many moves are searched in each position.
const WIDTH: usize = 5;
/// A move is sound if it is within this many centipawns of the best.
const SOUND: i32 = 25;
/// The second best move is a choice even if it is this much worse, so that play still varies.
const TOLERABLE: i32 = 60;
/// How often an opponent plays a move that is not among those searched.
const OTHER_MOVE_CHANCE: f64 = 0.25;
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
    #[arg(long, default_value_t = 250)]
    positions: usize,
    /// Nodes for each position
    #[arg(long, default_value_t = 2_500_000)]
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

fn read_line(line: &str) -> Option<(String, Choices)> {
    let (moves, choices) = line.split_once('|')?;
    let choice = |text: &str| {
        text.split_once(':')
            .and_then(|(mv, score)| Some((mv.to_owned(), score.parse().ok()?)))
    };
    Some((
        moves.to_owned(),
        choices
            .split_whitespace()
            .map(choice)
            .collect::<Option<_>>()?,
    ))
}

pub fn run(args: &Args) -> Result<()> {
    let heading = format!("net {:08x}, {} nodes", Net::embedded().id(), args.nodes);
    let refusal = format!("is not the journal of a book with {heading}");
    let (mut journal, searches) =
        files::open_journal(&args.journal, &heading, &refusal, read_line)?;
    let known: HashMap<String, Choices> = searches.into_iter().collect();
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
            journal
                .write_all(write_line(&moves, choices.iter().cloned()).as_bytes())
                .with_context(|| format!("cannot write {}", args.journal.display()))?;
        }
        if choices.is_empty() {
            continue;
        }
        book.push(write_line(&moves, playable(&choices)));
        for (mv, share) in expected(game.position(), &choices) {
            let mut next = game.clone();
            next.play(mv)?;
            frontier.push((chance * share, next));
        }
        progress.show(book.len() as u64, format_args!("after {moves}"));
    }
    book.sort();
    files::write_atomically(&args.out, book.concat().as_bytes())
}

/// The choices that go into the book.
fn playable(choices: &Choices) -> impl Iterator<Item = (String, i32)> {
    let limits = [0, TOLERABLE].into_iter().chain(std::iter::repeat(SOUND));
    let within = |((_, score), limit): &(&(String, i32), i32)| choices[0].1 - score <= *limit;
    choices
        .iter()
        .zip(limits)
        .take_while(within)
        .map(|(choice, _)| choice.clone())
}

/// Every legal move, with the chance that it is played.
fn expected(position: &Position, choices: &Choices) -> Vec<(Move, f64)> {
    let weight = |score: i32| (f64::from(score - choices[0].1) / OPPONENT_TEMPERATURE).exp();
    let total: f64 = choices.iter().map(|(_, score)| weight(*score)).sum();
    let legal = position.legal_moves();
    let others = legal.len().saturating_sub(choices.len()) as f64;
    let chance = |mv: Move| match choices.iter().find(|(uci, _)| *uci == mv.to_string()) {
        Some((_, score)) => (1.0 - OTHER_MOVE_CHANCE) * weight(*score) / total,
        None => OTHER_MOVE_CHANCE / others,
    };
    legal.into_iter().map(|mv| (mv, chance(mv))).collect()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_second_choice_may_be_worse_than_a_third() {
        let kept =
            |scores: [i32; 3]| playable(&scores.map(|score| (String::new(), score)).into()).count();
        assert_eq!(
            [[0, -10, -25], [0, -10, -26], [0, -60, -60], [0, -61, -61]].map(kept),
            [3, 2, 2, 1]
        );
    }
}
