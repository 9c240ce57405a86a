//! Skill levels: a shallow MultiPV search, then a softmax choice among its best moves.

use super::{Line, Score};

/// A playing strength from 1 to 8, which is full strength and the default.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Level(u8);

pub(super) struct Handicap {
    pub(super) depth: u32,
    /// How many of the best moves are considered.
    pub(super) choices: usize,
    /// A move that looks this many centipawns worse is e times less likely.
    temperature: f64,
}

const HANDICAPS: [Handicap; 7] = [
    Handicap {
        depth: 1,
        choices: 14,
        temperature: 180.0,
    },
    Handicap {
        depth: 1,
        choices: 10,
        temperature: 110.0,
    },
    Handicap {
        depth: 1,
        choices: 8,
        temperature: 70.0,
    },
    Handicap {
        depth: 2,
        choices: 6,
        temperature: 65.0,
    },
    Handicap {
        depth: 3,
        choices: 5,
        temperature: 50.0,
    },
    Handicap {
        depth: 4,
        choices: 4,
        temperature: 32.0,
    },
    Handicap {
        depth: 6,
        choices: 3,
        temperature: 20.0,
    },
];

impl Level {
    /// No handicap.
    pub const FULL: Level = Level(8);

    /// The level with this number, from 1 to 8.
    pub fn new(number: u8) -> Option<Level> {
        (1..=Level::FULL.0)
            .contains(&number)
            .then_some(Level(number))
    }

    /// Its number.
    pub fn get(self) -> u8 {
        self.0
    }

    pub(super) fn handicap(self) -> Option<&'static Handicap> {
        HANDICAPS.get(usize::from(self.0) - 1)
    }

    /// Brings the line to play to the front of `lines`, which are sorted best first.
    pub(super) fn choose(self, lines: &mut [Line], seed: u64) {
        let Some(handicap) = self.handicap() else {
            return;
        };
        let choices = handicap.choices.min(lines.len());
        sample_to_front(&mut lines[..choices], handicap.temperature, seed);
    }
}

/// Softmax sampling: brings a random line to the front. One that is `temperature` centipawns worse
/// is e times less likely.
pub(super) fn sample_to_front(lines: &mut [Line], temperature: f64, seed: u64) {
    let mut rng = fastrand::Rng::with_seed(seed);
    // Gumbel-max trick: the largest of the scores plus Gumbel noise is a draw from their softmax.
    let perturbed = |line: &Line| centipawns(line.score) / temperature - (-rng.f64().ln()).ln();
    let samples = lines.iter().map(perturbed).enumerate();
    if let Some((chosen, _)) = samples.max_by(|a, b| a.1.total_cmp(&b.1)) {
        lines[..=chosen].rotate_right(1);
    }
}

impl Default for Level {
    fn default() -> Level {
        Level::FULL
    }
}

fn centipawns(score: Score) -> f64 {
    match score {
        Score::Centipawns(centipawns) => centipawns.into(),
        Score::Mate(moves) => f64::from(moves.signum() * 50_000 - moves * 200),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How often each of the scores is played, in 1,000 seeds.
    fn picks(level: u8, scores: [Score; 3]) -> [usize; 3] {
        let pick = |seed| {
            let mut lines = scores.map(|score| Line {
                score,
                moves: Vec::new(),
            });
            Level::new(level).unwrap().choose(&mut lines, seed);
            lines[0].score
        };
        scores.map(|score| (0..1000).filter(|&seed| pick(seed) == score).count())
    }

    #[test]
    fn small_errors_are_likelier_than_large_ones_and_rarer_at_higher_levels() {
        let scores = [0, -50, -400].map(Score::Centipawns);
        let (low, high) = (picks(1, scores), picks(6, scores));
        assert!(low[0] > low[1] && low[1] > low[2] && low[2] > 0, "{low:?}");
        assert!(high[1] < low[1] && high[2] == 0, "{high:?}");
        assert_eq!(picks(8, scores), [1000, 0, 0]);
    }

    #[test]
    fn a_mate_that_it_sees_is_never_passed_up() {
        assert_eq!(
            picks(1, [Score::Mate(2), Score::Centipawns(900), Score::Mate(-1)]),
            [1000, 0, 0]
        );
    }
}
