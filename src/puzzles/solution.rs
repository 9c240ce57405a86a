//! Proves a puzzle: finds the accepted moves at each step, and the best defence to each.
//!
//! After the best move is found, the position is searched again without it. A mate accepts every
//! move that turns out as fast. A win needs the second best move to be far worse, and ends at the
//! first step where it is not.

use super::{Defence, Goal, SolutionMove};
use crate::engine::{Limits, Report, Score};
use crate::review::{ScoredLine, best_line};
use crate::rules::{Game, Move, Position};

/// The longest mate that is set as one, in moves. The search may overlook an equal move in a longer.
pub(super) const MAX_MATE: i32 = 4;
/// The least score of a winning move.
pub(super) const WINS: Score = Score::Centipawns(450);
/// The greatest score of any other move, for the winning one to be the only solution.
const NO_WIN: Score = Score::Centipawns(100);
/// The most moves of the solver in a win.
const MAX_WIN_MOVES: usize = 3;
/// With more equally good moves before the last, a mate is too loose to be a puzzle.
const MAX_ANSWERS: usize = 3;
/// A step of a win is confirmed with this many times the nodes, since no score proves it.
const CONFIRMATION: u64 = 3;

/// Why there is no solution.
enum Stop {
    /// The position has no clear answer.
    Unclear,
    GivenUp,
}

pub(super) struct Solver<S> {
    nodes: u64,
    search: S,
}

impl<S: FnMut(&Game, &Limits) -> Option<Report>> Solver<S> {
    pub fn new(nodes: u64, search: S) -> Self {
        Solver { nodes, search }
    }

    /// `Some(None)` if the position has no clear answer, and `None` if the search gave up.
    pub fn solve(&mut self, position: Position) -> Option<Option<(Goal, Vec<SolutionMove>)>> {
        match self.solution(&Game::new(position)) {
            Ok(solution) => Some(Some(solution)),
            Err(Stop::Unclear) => Some(None),
            Err(Stop::GivenUp) => None,
        }
    }

    fn solution(&mut self, game: &Game) -> Result<(Goal, Vec<SolutionMove>), Stop> {
        if !mates_in_one(game.position()).is_empty() {
            return Ok((Goal::Mate(1), self.mate(game, 1)?));
        }
        let best = self.best(game, &[], self.nodes / 4)?.ok_or(Stop::Unclear)?;
        match best.score {
            Score::Mate(moves @ 1..=MAX_MATE) => {
                Ok((Goal::Mate(moves.unsigned_abs()), self.mate(game, moves)?))
            }
            _ => Ok((Goal::Win, self.win(game, MAX_WIN_MOVES)?)),
        }
    }

    /// Every move that mates in `moves`, if none mates faster.
    fn mate(&mut self, game: &Game, moves: i32) -> Result<Vec<SolutionMove>, Stop> {
        let at_once = mates_in_one(game.position());
        if at_once.is_empty() == (moves == 1) {
            return Err(Stop::Unclear);
        }
        if moves == 1 {
            return Ok(Vec::from_iter(
                at_once
                    .into_iter()
                    .map(|mv| SolutionMove { mv, defence: None }),
            ));
        }
        // Each move less leaves a far smaller tree to search.
        let nodes = (2 * self.nodes) >> (2 * (MAX_MATE - moves));
        let mut accepted = Vec::new();
        while let Some(line) = self.best(game, &accepted, nodes)?
            && line.score >= Score::Mate(moves)
        {
            if line.score > Score::Mate(moves) || accepted.len() == MAX_ANSWERS {
                return Err(Stop::Unclear);
            }
            accepted.push(line.moves[0]);
        }
        if accepted.is_empty() {
            return Err(Stop::Unclear);
        }
        let answer = |mv| {
            let after = played(game, mv)?;
            let reply = self.best(&after, &[], nodes / 4)?;
            let reply = reply.filter(|reply| reply.score == Score::Mate(1 - moves));
            let reply = reply.ok_or(Stop::Unclear)?.moves[0];
            let answers = self.mate(&played(&after, reply)?, moves - 1)?;
            let defence = Some(Defence { mv: reply, answers });
            Ok(SolutionMove { mv, defence })
        };
        accepted.into_iter().map(answer).collect()
    }

    /// The only winning move, and up to `moves` steps in all.
    fn win(&mut self, game: &Game, moves: usize) -> Result<Vec<SolutionMove>, Stop> {
        // Most positions fail already in the short search.
        self.only_win(game, self.nodes / 4)?;
        let best = self.only_win(game, self.nodes * CONFIRMATION)?;
        let mut defence = None;
        if let (&[mv, reply, ..], 2..) = (&best.moves[..], moves) {
            let next = played(&played(game, mv)?, reply)?;
            let answers = if mates_in_one(next.position()).is_empty() {
                self.win(&next, moves - 1)
            } else {
                self.mate(&next, 1)
            };
            defence = match answers {
                Ok(answers) => Some(Defence { mv: reply, answers }),
                Err(Stop::Unclear) => None,
                Err(Stop::GivenUp) => return Err(Stop::GivenUp),
            };
        }
        let mv = best.moves[0];
        Ok(vec![SolutionMove { mv, defence }])
    }

    fn only_win(&mut self, game: &Game, nodes: u64) -> Result<ScoredLine, Stop> {
        let best = self.best(game, &[], nodes)?;
        let best = best
            .filter(|best| best.score >= WINS)
            .ok_or(Stop::Unclear)?;
        // A forced move asks nothing of the solver.
        let second = self.best(game, &best.moves[..1], nodes)?;
        (second.filter(|second| second.score <= NO_WIN)).ok_or(Stop::Unclear)?;
        Ok(best)
    }

    fn best(
        &mut self,
        game: &Game,
        excluded: &[Move],
        nodes: u64,
    ) -> Result<Option<ScoredLine>, Stop> {
        best_line(game, excluded, nodes.max(1), &mut self.search).ok_or(Stop::GivenUp)
    }
}

fn played(game: &Game, mv: Move) -> Result<Game, Stop> {
    let mut game = game.clone();
    game.play(mv).map_err(|_| Stop::Unclear)?;
    Ok(game)
}

fn mates_in_one(position: &Position) -> Vec<Move> {
    let mut moves = position.legal_moves();
    moves.retain(|&mv| position.play(mv).is_ok_and(|next| next.is_checkmate()));
    moves
}
