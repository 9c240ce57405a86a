//! The curve from a score to a person's winning chances.

use crate::engine::Score;

/// The centipawns by which the odds of a win grow e times, as `lab chances` fitted them to people's
/// games. People let an advantage slip far more often than the engine does, so this is much flatter
/// than the curve of `UCI_ShowWDL`.
const SCALE: f64 = 660.0;

/// From 0 to 1, for the side whose score it is.
pub fn winning_chances(score: Score) -> f64 {
    match score {
        Score::Centipawns(centipawns) => logistic(centipawns, SCALE),
        Score::Mate(moves) => f64::from(moves > 0),
    }
}

pub fn logistic(centipawns: i32, scale: f64) -> f64 {
    1.0 / (1.0 + (-f64::from(centipawns) / scale).exp())
}
