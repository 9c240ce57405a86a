//! Scores: the plain integers of the search, and the form in which they are reported.

use std::{cmp::Ordering, fmt, ops::Neg};

/// A score inside the search, for the side to move. Capturing a pawn is worth about 200, since the
/// opponent loses it and we gain it.
pub(crate) type Value = i32;

/// The hard limit on the length of a line. Drops and captures could otherwise go on for ever.
pub(crate) const MAX_PLY: usize = 128;
pub(crate) const DRAW: Value = 0;
/// Mate on the board; a mate that is `n` plies from the root scores `MATE - n`.
pub(crate) const MATE: Value = 32_000;
pub(crate) const INFINITE: Value = MATE + 1;
/// Every score from here up is a proven mate.
pub(crate) const WON: Value = MATE - 2 * MAX_PLY as Value;
/// The bound on static evaluations.
pub(crate) const MAX_EVAL: Value = 20_000;

pub(crate) const VALUE_PER_CENTIPAWN: Value = 2;

#[inline(always)]
pub(crate) fn mate_at(ply: usize) -> Value {
    MATE - ply as Value
}

#[inline(always)]
pub(crate) fn is_mate(value: Value) -> bool {
    value.abs() >= WON
}

/// How good a position is for the side to move. It displays as `+1.25` or `#-3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Score {
    /// 100 is about what capturing a pawn for nothing gains.
    Centipawns(i32),
    /// Mate in this many moves; negative if the side to move is mated.
    Mate(i32),
}

impl Score {
    pub(crate) fn from_value(value: Value) -> Score {
        if is_mate(value) {
            Score::Mate((MATE - value.abs() + 1) / 2 * value.signum())
        } else {
            // A pruning margin can take a bound past the largest evaluation.
            Score::Centipawns(value.clamp(-MAX_EVAL, MAX_EVAL) / VALUE_PER_CENTIPAWN)
        }
    }

    fn rank(self) -> (i8, i64) {
        match self {
            Score::Centipawns(centipawns) => (0, centipawns.into()),
            Score::Mate(moves) => (if moves > 0 { 1 } else { -1 }, -i64::from(moves)),
        }
    }
}

impl Ord for Score {
    fn cmp(&self, other: &Score) -> Ordering {
        self.rank().cmp(&other.rank())
    }
}

impl PartialOrd for Score {
    fn partial_cmp(&self, other: &Score) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Neg for Score {
    type Output = Score;

    fn neg(self) -> Score {
        match self {
            Score::Centipawns(centipawns) => Score::Centipawns(centipawns.saturating_neg()),
            Score::Mate(moves) => Score::Mate(moves.saturating_neg()),
        }
    }
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match *self {
            Score::Centipawns(centipawns) => format!("{:+.2}", f64::from(centipawns) / 100.0),
            Score::Mate(moves) => format!("#{moves}"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_count_moves_and_sort_from_lost_to_won() {
        let scores =
            [-mate_at(2), -mate_at(6), -250, 0, mate_at(5), mate_at(1)].map(Score::from_value);
        assert_eq!(
            scores.map(|score| score.to_string()),
            ["#-1", "#-3", "-1.25", "+0.00", "#3", "#1"]
        );
        assert!(scores.is_sorted());
    }
}
