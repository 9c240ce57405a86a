//! Checks the puzzles from people's games against a far deeper search.

use anyhow::{Context, Result};
use dropmate::{
    engine::Score,
    puzzles::{self, Goal, Puzzle, ReviewedGame, SolutionMove, SourceGame},
    review::{Analyser, best_line, score_of, search_now},
    rules::Game,
};

use super::{Sample, checker, review, share, to_number};

/// A win holds if each accepted move scores at least this many centipawns,
const STILL_WINS: i32 = 200;
/// and every other move is at least this many worse.
const STILL_BEST: i32 = 150;

/// Make puzzles from people's games, and check every step of each with a far deeper search.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    sample: Sample,
    /// The nodes of each checking search
    #[arg(long, default_value_t = 5_000_000)]
    check_nodes: u64,
}

pub fn run(args: &Args) -> Result<()> {
    let (games, trials) = args.sample.open("puzzles")?;
    let series = format!("checks at {} nodes", args.check_nodes);
    // For each puzzle, a row has its ply, its mate's length or else 0, and whether it holds.
    let rows = trials.collect(&series, games.len() as u64, |index| {
        let mut row = Vec::new();
        for puzzle in puzzles_of(&games[index as usize].game, args.sample.nodes)? {
            let mate = match puzzle.goal {
                Goal::Mate(moves) => Some(moves as i32),
                Goal::Win => None,
            };
            let start = Game::new(puzzle.position);
            let holds = holds(&start, &puzzle.solution, mate, args.check_nodes)?;
            row.extend([puzzle.source.ply as i32, mate.unwrap_or(0), holds.into()]);
        }
        Ok(row)
    })?;
    let rows = rows.concat();
    println!("{} puzzles from {} games", rows.len() / 3, games.len());
    for (name, mates) in [
        ("mates", 1..=i32::MAX),
        ("wins", 0..=0),
        ("all", 0..=i32::MAX),
    ] {
        let puzzles = rows.chunks(3).filter(|puzzle| mates.contains(&puzzle[1]));
        let held = puzzles.clone().filter(|puzzle| puzzle[2] == 1);
        println!("{name} that hold: {}", share(held.count(), puzzles.count()));
    }
    Ok(())
}

fn puzzles_of(game: &Game, nodes: u64) -> Result<Vec<Puzzle>> {
    let reviewed = ReviewedGame {
        game,
        review: &review(game, nodes)?.0,
        source: SourceGame::default(),
        player: None,
    };
    Ok(puzzles::find(
        &mut Analyser::new(nodes, 1)?,
        &[reviewed],
        search_now,
    )?)
}

/// Whether the answers reach the goal at this step and every later one, and no other move is as
/// good. `mate` is the number of moves left in a mate.
fn holds(game: &Game, answers: &[SolutionMove], mate: Option<i32>, nodes: u64) -> Result<bool> {
    let accepted = Vec::from_iter(answers.iter().map(|answer| answer.mv));
    let position = game.position();
    let mut at_once = position.legal_moves();
    at_once.retain(|&mv| position.play(mv).is_ok_and(|next| next.is_checkmate()));
    if mate == Some(1) || !at_once.is_empty() {
        return Ok(at_once == accepted && mate.is_none_or(|moves| moves == 1));
    }
    let mut search = checker()?;
    let other = best_line(game, &accepted, nodes, &mut search).flatten();
    let other = other.map(|line| line.score);
    for answer in answers {
        let score = score_of(game, answer.mv, nodes, &mut search).context("the search failed")?;
        let is_clear = match mate {
            Some(moves) => score == Score::Mate(moves) && other < Some(score),
            None => {
                let score = to_number(score);
                score >= STILL_WINS && other.is_none_or(|it| to_number(it) <= score - STILL_BEST)
            }
        };
        if !is_clear {
            return Ok(false);
        }
        if let Some(defence) = &answer.defence {
            let mut next = game.clone();
            next.play(answer.mv).and_then(|()| next.play(defence.mv))?;
            if !holds(&next, &defence.answers, mate.map(|moves| moves - 1), nodes)? {
                return Ok(false);
            }
        }
    }
    Ok(true)
}
