//! How hard a solution is to find, judged by the look of its moves.

use super::theme::is_sacrifice;
use crate::rules::{Move, Position};
use std::fmt;

/// The points for each move of the solver, and the extra for one that people tend to overlook.
const MOVE: u32 = 10;
const QUIET: u32 = 12;
const SACRIFICE: u32 = 6;
/// Each check or capture that could be tried first adds a point, up to this many.
const MAX_TRIES: usize = 9;

/// Points, by which puzzles are ordered. It displays as `easy`, `medium` or `hard`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Difficulty(pub u32);

impl Difficulty {
    /// `line` is the main line of the solution.
    pub(super) fn of(mut position: Position, line: &[Move]) -> Difficulty {
        let tries = (position.legal_moves().into_iter()).filter(|&mv| is_forcing(&position, mv));
        let mut points = tries.take(MAX_TRIES).count() as u32;
        for (index, &mv) in line.iter().enumerate() {
            if index.is_multiple_of(2) {
                points += MOVE
                    + QUIET * u32::from(!is_forcing(&position, mv))
                    + SACRIFICE * u32::from(is_sacrifice(&position, mv));
            }
            position = position.play(mv).unwrap_or(position);
        }
        Difficulty(points)
    }
}

fn is_forcing(position: &Position, mv: Move) -> bool {
    position.is_capture(mv) || position.play(mv).is_ok_and(|next| next.is_check())
}

impl fmt::Display for Difficulty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.0 {
            ..20 => "easy",
            20..36 => "medium",
            36.. => "hard",
        })
    }
}
