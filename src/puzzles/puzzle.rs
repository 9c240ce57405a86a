//! A puzzle as plain data.

use super::{Difficulty, Theme};
use crate::rules::{Color, Move, Position};
use std::{collections::HashSet, fmt};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Puzzle {
    /// The solver is to move.
    pub position: Position,
    /// The move that led to the position.
    pub last_move: Option<Move>,
    pub goal: Goal,
    /// The accepted first moves, the best first. Never empty.
    pub solution: Vec<SolutionMove>,
    pub theme: Option<Theme>,
    pub difficulty: Difficulty,
    pub source: Source,
}

/// It displays as `mate in 2` or `win`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// Mate in this many moves. Every move that mates as fast is accepted.
    Mate(u32),
    /// At each step, only one move keeps a clear advantage.
    Win,
}

/// A move of the solver that is accepted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SolutionMove {
    pub mv: Move,
    /// `None` if the move solves the puzzle.
    pub defence: Option<Defence>,
}

/// The opponent's best reply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Defence {
    pub mv: Move,
    /// The moves that are accepted next, the best first. Never empty.
    pub answers: Vec<SolutionMove>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub game: SourceGame,
    /// The index of the puzzle's position in the game.
    pub ply: usize,
    /// What the solver's side played there; `None` if the game had ended.
    pub played: Option<Move>,
    pub origin: Origin,
}

/// A game's tags of these names. They are anybody's text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourceGame {
    pub white: Option<String>,
    pub black: Option<String>,
    pub date: Option<String>,
    pub site: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The solver's side had the chance, and let it go.
    Missed,
    /// The move before gave the chance.
    Allowed,
}

#[cfg(feature = "service")]
impl SourceGame {
    pub fn of(tags: &crate::pgn::Tags) -> SourceGame {
        const MAX_CHARS: usize = 200;
        let tag = |name| Some(crate::lichess::printable(tags.get(name)?, MAX_CHARS));
        SourceGame {
            white: tag("White"),
            black: tag("Black"),
            date: tag("Date"),
            site: tag("Site"),
        }
    }
}

/// The puzzles from the easiest to the hardest, with each position once.
pub fn in_order(mut puzzles: Vec<Puzzle>) -> Vec<Puzzle> {
    let mut seen = HashSet::new();
    puzzles.retain(|puzzle| seen.insert(puzzle.position.key()));
    puzzles.sort_by_key(|puzzle| puzzle.difficulty);
    puzzles
}

impl Puzzle {
    /// The best answer at each step, with the defences between.
    pub fn main_line(&self) -> Vec<Move> {
        main_line(&self.solution)
    }

    /// Such as `White to play and mate in 2.`
    pub fn task(&self) -> String {
        let side = match self.position.turn() {
            Color::White => "White",
            Color::Black => "Black",
        };
        format!("{side} to play and {}.", self.goal)
    }
}

pub(super) fn main_line(mut answers: &[SolutionMove]) -> Vec<Move> {
    let mut line = Vec::new();
    while let Some(answer) = answers.first() {
        line.push(answer.mv);
        line.extend(answer.defence.as_ref().map(|defence| defence.mv));
        answers = (answer.defence.as_ref()).map_or(&[], |defence| &defence.answers);
    }
    line
}

impl fmt::Display for Goal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Goal::Mate(moves) => write!(f, "mate in {moves}"),
            Goal::Win => f.write_str("win"),
        }
    }
}
