//! Counts the review's marks in people's games, and checks them against a deeper search.

use anyhow::{Context, Result};
use dropmate::{
    review::{Mark, Verdict, best_line, game_until, score_of},
    rules::Game,
};

use super::{Sample, checker, review, share, to_number, to_score};
use crate::seed::rng_for;

/// The first ten moves of each side.
const OPENING_PLIES: usize = 20;
/// The check has this many times the review's nodes.
const DEEPER: u64 = 10;

/// Count a review's marks, and check its ? and ?? with ten times the nodes.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    sample: Sample,
    /// How many marks to check, at random, since a check takes seconds
    #[arg(long, default_value_t = 100)]
    checked: usize,
}

pub fn run(args: &Args) -> Result<()> {
    let ((games, trials), nodes) = (args.sample.open("marks")?, args.sample.nodes);
    // A row is the thousands of nodes, and then the best and the played score of each move.
    let rows = trials.collect("reviews", games.len() as u64, |index| {
        let (review, spent) = review(&games[index as usize].game, nodes)?;
        let scores = (review.moves.iter()).flat_map(|it| [it.verdict.best, it.verdict.played]);
        Ok([spent].into_iter().chain(scores.map(to_number)).collect())
    })?;
    let marks = rows.iter().enumerate().flat_map(|(game, row)| {
        (row[1..].chunks(2).enumerate()).map(move |(ply, scores)| (game, ply, mark(scores, nodes)))
    });
    let mut marks = Vec::from_iter(marks);
    let spent: i64 = rows.iter().map(|row| i64::from(row[0])).sum();
    let per_move = 1000 * spent / marks.len().max(1) as i64;
    println!("{} games, {per_move} nodes a ply", games.len());
    for (name, plies) in [
        ("the first ten moves", OPENING_PLIES),
        ("all moves", usize::MAX),
    ] {
        let moves = marks.iter().filter(|(_, ply, _)| *ply < plies);
        let marked = moves.clone().filter(|(.., mark)| mark.is_some());
        println!("marked in {name}: {}", share(marked.count(), moves.count()));
    }

    marks.retain(|&(.., mark)| mark >= Some(Mark::Mistake));
    rng_for(0, 1).shuffle(&mut marks);
    let series = format!("checks in {} games", games.len());
    let checks = trials.collect(&series, args.checked.min(marks.len()) as u64, |index| {
        let (game, ply, _) = marks[index as usize];
        let scores = check(&games[game].game, ply, DEEPER * nodes)?;
        Ok([scores, [game as i32, ply as i32]].concat())
    })?;
    for (name, least, margin_of) in [
        ("still ? or ??", Mark::Mistake, DEEPER * nodes),
        (
            "still ? or ?? with the review's own margin",
            Mark::Mistake,
            nodes,
        ),
        ("still marked", Mark::Inaccuracy, DEEPER * nodes),
    ] {
        let stood = checks
            .iter()
            .filter(|row| mark(row, margin_of) >= Some(least));
        let stood = share(stood.count(), checks.len());
        println!("? and ?? at {} nodes, {name}: {stood}", DEEPER * nodes);
    }
    Ok(())
}

fn mark(scores: &[i32], nodes: u64) -> Option<Mark> {
    Verdict::new(to_score(scores[0]), to_score(scores[1])).mark(nodes)
}

/// The score of the best other move, and that of the played one.
fn check(game: &Game, ply: usize, nodes: u64) -> Result<[i32; 2]> {
    let (played, before, mut search) = (game.moves()[ply], game_until(game, ply), checker()?);
    let other = best_line(&before, &[played], nodes, &mut search).flatten();
    let scores = (other.map(|line| line.score)).zip(score_of(&before, played, nodes, &mut search));
    let (other, played) = scores.context("a search has no move")?;
    Ok([other, played].map(to_number))
}
