//! Picks the positions of a reviewed game that may be puzzles, and keeps those that prove to be.

use super::puzzle::main_line;
use super::solution::{MAX_MATE, Solver, WINS};
use super::{Difficulty, Goal, Origin, Puzzle, Source, SourceGame, Theme};
use crate::engine::{Engine, Limits, Score, is_recapture};
use crate::review::{Analyser, Review, Search, game_until};
use crate::rules::{Color, Game};
use std::collections::BTreeMap;
use std::io;

/// A puzzle this few plies after another, with the same solution, is that chance still standing.
const REPEAT_PLIES: usize = 8;

pub struct ReviewedGame<'a> {
    pub game: &'a Game,
    pub review: &'a Review,
    pub source: SourceGame,
    /// Whose mistakes give puzzles; both sides' if `None`.
    pub player: Option<Color>,
}

/// The puzzles of some games, in the order played. `search` is as for [`Analyser::review_with`].
///
/// # Errors
/// If the system has no thread to give, or `search` gives up.
pub fn find(
    analyser: &mut Analyser,
    games: &[ReviewedGame],
    search: impl Search,
) -> io::Result<Vec<Puzzle>> {
    let tasks = games.iter().enumerate().flat_map(|(index, game)| {
        (candidates(game).into_iter()).map(move |(ply, origin)| (index, ply, origin))
    });
    let (tasks, nodes) = (Vec::from_iter(tasks), analyser.nodes());
    let found = analyser.map(&tasks, |engine, &(index, ply, origin)| {
        prove(engine, &games[index], (ply, origin), nodes, &search)
    })?;
    let mut kept: Vec<(usize, Puzzle)> = Vec::new();
    for (&(index, ..), puzzle) in tasks.iter().zip(found) {
        let mut earlier = kept.iter().rev().take_while(|(game, _)| *game == index);
        let puzzle = puzzle.filter(|puzzle| !earlier.any(|(_, other)| repeats(puzzle, other)));
        kept.extend(puzzle.map(|puzzle| (index, puzzle)));
    }
    Ok(kept.into_iter().map(|(_, puzzle)| puzzle).collect())
}

fn repeats(puzzle: &Puzzle, earlier: &Puzzle) -> bool {
    let plies = puzzle.source.ply - earlier.source.ply;
    plies <= REPEAT_PLIES
        && plies.is_multiple_of(2)
        && (earlier.main_line().iter().step_by(2)).any(|&mv| mv == puzzle.solution[0].mv)
}

/// The plies at which a mate or a win was missed, or had just been allowed.
fn candidates(reviewed: &ReviewedGame) -> BTreeMap<usize, Origin> {
    let is_chance = |score: Score, otherwise: Score| {
        score >= Score::Mate(MAX_MATE) || (score >= WINS && otherwise < WINS)
    };
    let mut plies = BTreeMap::new();
    for (ply, judged) in reviewed.review.moves.iter().enumerate() {
        let mover = reviewed.game.positions()[ply].turn();
        if judged.mistake.is_none() || reviewed.player.is_some_and(|player| player != mover) {
            continue;
        }
        let verdict = judged.verdict;
        if is_chance(verdict.best, verdict.played) {
            plies.insert(ply, Origin::Missed);
        }
        if is_chance(-verdict.played, -verdict.best) {
            plies.insert(ply + 1, Origin::Allowed);
        }
    }
    plies
}

/// `Some(None)` if the position is no puzzle, and `None` if `search` gave up.
fn prove(
    engine: &mut Engine,
    reviewed: &ReviewedGame,
    (ply, origin): (usize, Origin),
    nodes: u64,
    search: &impl Search,
) -> Option<Option<Puzzle>> {
    let before = game_until(reviewed.game, ply);
    let position = *before.position();
    engine.reset();
    let search = |game: &Game, limits: &Limits| search(engine, game, limits);
    let Some((goal, solution)) = Solver::new(nodes, search).solve(position)? else {
        return Some(None);
    };
    let line = main_line(&solution);
    let is_trivial = goal == Goal::Win && line.len() == 1 && is_recapture(&before, line[0]);
    Some((!is_trivial).then(|| Puzzle {
        position,
        last_move: before.moves().last().copied(),
        goal,
        theme: Theme::of(position, &line, goal),
        difficulty: Difficulty::of(position, &line),
        solution,
        source: Source {
            game: reviewed.source.clone(),
            ply,
            played: reviewed.game.moves().get(ply).copied(),
            origin,
        },
    }))
}
