//! Elo with its error bar, and the sequential test, from pairs of games.
//!
//! White's edge is large in crazyhouse, so the unit is a pair: one opening with both colours.

use std::{fmt, str::FromStr};

/// The log-likelihood ratio at which a test ends, for 5% of errors either way.
const DECISIVE_RATIO: f64 = 2.944;
/// Fewer pairs say too little about the variance.
const MIN_PAIRS: f64 = 20.0;

/// How many pairs the first engine scored 0, 0.5, 1, 1.5 and 2 points in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pairs(pub [u64; 5]);

fn elo_of(score: f64) -> f64 {
    let score = score.clamp(0.0, 1.0);
    400.0 * (score / (1.0 - score)).log10()
}

fn score_of(elo: f64) -> f64 {
    1.0 / (1.0 + 10f64.powf(-elo / 400.0))
}

impl Pairs {
    pub fn count(&self) -> u64 {
        self.0.iter().sum()
    }

    /// The mean score from 0 to 1, and the variance of that mean.
    fn moments(&self) -> (f64, f64) {
        let pairs = self.count() as f64;
        let expect = |f: &dyn Fn(f64) -> f64| {
            (0..5)
                .map(|i| f(i as f64 / 4.0) * self.0[i] as f64)
                .sum::<f64>()
                / pairs
        };
        let mean = expect(&|score| score);
        (mean, expect(&|score| (score - mean).powi(2)) / pairs)
    }

    /// The estimate, and the two ends of its 95% interval.
    pub fn elo(&self) -> [f64; 3] {
        let (mean, variance) = self.moments();
        [0.0, -1.96, 1.96].map(|sigmas| elo_of(mean + sigmas * variance.sqrt()))
    }
}

impl fmt::Display for Pairs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [elo, low, high] = self.elo();
        write!(
            f,
            "Elo {elo:+.0} (95%: {low:+.0} to {high:+.0}), pairs {:?}",
            self.0
        )
    }
}

/// A sequential probability ratio test between two Elo differences.
#[derive(Clone, Copy, Debug)]
pub struct Sprt {
    low: f64,
    high: f64,
}

impl Sprt {
    /// The log-likelihood ratio in favour of the higher difference, by the normal approximation.
    pub fn ratio(&self, pairs: &Pairs) -> f64 {
        let (mean, variance) = pairs.moments();
        let (low, high) = (score_of(self.low), score_of(self.high));
        (high - low) * (mean - (low + high) / 2.0) / variance.max(1e-9)
    }

    /// Whether the higher difference is accepted; none while more games are needed.
    pub fn verdict(&self, pairs: &Pairs) -> Option<bool> {
        let ratio = self.ratio(pairs);
        (pairs.count() as f64 >= MIN_PAIRS && ratio.abs() >= DECISIVE_RATIO).then_some(ratio > 0.0)
    }
}

impl FromStr for Sprt {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Sprt, Self::Err> {
        let bounds = text.split_once(',').and_then(|(low, high)| {
            Some(Sprt {
                low: low.parse().ok()?,
                high: high.parse().ok()?,
            })
        });
        bounds
            .filter(|sprt| sprt.low < sprt.high)
            .ok_or("give two Elo differences, the lower first, such as 0,10")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_points_in_four_are_191_elo() {
        // The mean is 0.75 with a standard error of 0.025.
        assert_eq!(
            Pairs([0, 0, 50, 0, 50]).elo().map(f64::round),
            [191.0, 148.0, 240.0]
        );
    }

    #[test]
    fn the_test_waits_for_evidence_and_then_takes_the_right_side() {
        let sprt: Sprt = "0,20".parse().unwrap();
        assert_eq!(sprt.verdict(&Pairs([0, 0, 0, 0, 3])), None);
        assert_eq!(sprt.verdict(&Pairs([24, 0, 50, 0, 26])), None);
        assert_eq!(sprt.verdict(&Pairs([200, 0, 500, 0, 300])), Some(true));
        assert_eq!(sprt.verdict(&Pairs([500, 0, 1000, 0, 500])), Some(false));
    }
}
