//! The win, draw and loss (WDL) model behind `UCI_ShowWDL`.

use crate::engine::Score;

/// The chance of a win is a logistic function of the score, and that of a loss its mirror image.
#[derive(Clone, Copy, Debug)]
pub struct WdlModel {
    /// The score, in centipawns, that wins half of its games.
    pub midpoint: f64,
    /// The centipawns by which the odds of a win grow e times.
    pub scale: f64,
}

impl WdlModel {
    /// The model that `lab wdl` fitted to the engine's own games.
    pub(in crate::engine) const FITTED: WdlModel = WdlModel {
        midpoint: 25.2,
        scale: 134.0,
    };

    /// The chances of a win, a draw and a loss.
    pub fn chances(self, centipawns: f64) -> [f64; 3] {
        let wins = |score: f64| 1.0 / (1.0 + ((self.midpoint - score) / self.scale).exp());
        let (win, loss) = (wins(centipawns), wins(-centipawns));
        [win, 1.0 - win - loss, loss]
    }

    /// The chances of a win, a draw and a loss in thousandths, which add up to 1,000.
    pub(super) fn permille(self, score: Score) -> [u32; 3] {
        let [win, _, loss] = match score {
            Score::Centipawns(centipawns) => self.chances(centipawns.into()),
            Score::Mate(moves) => [moves > 0, false, moves <= 0].map(f64::from),
        }
        .map(|chance| (1000.0 * chance).round() as u32);
        [win, 1000 - win - loss, loss]
    }
}

/// The points, from 0 to 1, that the engine can expect against itself with this score.
#[doc(hidden)]
pub fn expected_points(score: Score) -> f64 {
    let [win, draw, _] = WdlModel::FITTED.permille(score).map(f64::from);
    (win + draw / 2.0) / 1000.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chances_rise_with_the_score_and_mirror_for_the_opponent() {
        let permille = |score| WdlModel::FITTED.permille(score);
        let mut last_win = 0;
        for score in (-10_000..=10_000).map(Score::Centipawns) {
            let [win, draw, loss] = permille(score);
            assert!(win >= last_win && draw <= 1000, "{score}");
            assert_eq!(permille(-score), [loss, draw, win]);
            last_win = win;
        }
        assert_eq!(
            [3, -3].map(|moves| permille(Score::Mate(moves))),
            [[1000, 0, 0], [0, 0, 1000]]
        );
    }
}
