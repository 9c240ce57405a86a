//! Elo with its error bar, and the SPRT, from pentanomial statistics.
//!
//! White's edge is large in crazyhouse, so the unit is a pair: one opening with both colours.

use std::{fmt, str::FromStr};

/// The log-likelihood ratio at which a test ends, for 5% of errors either way.
const LLR_BOUND: f64 = 2.944;
/// The log-likelihood ratio at the ends of a 95% interval: 1.96 squared, halved.
const INTERVAL_LLR: f64 = 1.9207;
/// Beyond this many Elo, a score is too near 0 or 1 to compute with.
const MAX_BOUND: f64 = 2000.0;

/// How many pairs the first engine scored 0, 0.5, 1, 1.5 and 2 points in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pentanomial(pub [u64; 5]);

fn elo_of(score: f64) -> f64 {
    400.0 * (score / (1.0 - score)).log10()
}

fn score_of(elo: f64) -> f64 {
    1.0 / (1.0 + 10f64.powf(-elo / 400.0))
}

impl Pentanomial {
    pub fn count(&self) -> u64 {
        self.0.iter().sum()
    }

    /// The mean score from 0 to 1.
    fn score(&self) -> f64 {
        self.classes()
            .map(|(score, pairs)| score * pairs)
            .sum::<f64>()
            / self.count() as f64
    }

    /// Each score that a pair can have, from 0 to 1, and how many had it.
    fn classes(&self) -> impl Iterator<Item = (f64, f64)> {
        (0..5u8).map(|class| (f64::from(class) / 4.0, self.0[usize::from(class)] as f64))
    }

    /// The log-likelihood ratio against the hypothesis that the true score is `mean`. It compares
    /// the observed frequencies with the maximum-likelihood distribution that has this mean.
    ///
    /// Unlike an error bar from the sample's variance, this holds for lopsided scores too.
    fn llr_against(&self, mean: f64) -> f64 {
        // The maximum-likelihood distribution divides each frequency by
        // `1 + lambda x (score - mean)`, where lambda is a Lagrange multiplier.
        let seen = || {
            self.classes()
                .filter(|&(_, pairs)| pairs > 0.0)
                .map(|(score, pairs)| (score - mean, pairs))
        };
        let lambda = bisect(-1.0 / (1.0 - mean), 1.0 / mean, |lambda| {
            seen()
                .map(|(gap, pairs)| pairs * gap / (1.0 + lambda * gap))
                .sum::<f64>()
                > 0.0
        });
        seen()
            .map(|(gap, pairs)| pairs * (lambda * gap).ln_1p())
            .sum()
    }

    /// The estimate, and the two ends of its 95% likelihood interval.
    pub fn elo(&self) -> [f64; 3] {
        let score = self.score();
        let end = |limit: f64| {
            if score == limit {
                return limit;
            }
            bisect(score, limit, |mean| self.llr_against(mean) < INTERVAL_LLR)
        };
        [score, end(0.0), end(1.0)].map(elo_of)
    }
}

/// Bisection: the point between `inside` and `outside` at which `holds` becomes false.
fn bisect(mut inside: f64, mut outside: f64, holds: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..40 {
        let middle = inside.midpoint(outside);
        *if holds(middle) {
            &mut inside
        } else {
            &mut outside
        } = middle;
    }
    inside.midpoint(outside)
}

impl fmt::Display for Pentanomial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [elo, low, high] = self.elo();
        write!(
            f,
            "Elo {elo:+.0} (95%: {low:+.0} to {high:+.0}), pairs {:?}",
            self.0
        )
    }
}

/// A sequential probability ratio test (SPRT) between two Elo differences.
#[derive(Clone, Copy, Debug)]
pub struct Sprt {
    low: f64,
    high: f64,
}

impl Sprt {
    /// The log-likelihood ratio in favour of the higher difference.
    pub fn ratio(&self, pairs: &Pentanomial) -> f64 {
        pairs.llr_against(score_of(self.low)) - pairs.llr_against(score_of(self.high))
    }

    /// Whether the higher difference is accepted; none while more games are needed.
    pub fn verdict(&self, pairs: &Pentanomial) -> Option<bool> {
        let ratio = self.ratio(pairs);
        (ratio.abs() >= LLR_BOUND).then_some(ratio > 0.0)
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
            .filter(|sprt| -MAX_BOUND <= sprt.low && sprt.low < sprt.high && sprt.high <= MAX_BOUND)
            .ok_or("give two Elo differences within 2000, the lower first, such as 0,10")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_points_in_four_are_191_elo() {
        // Like 50 heads in 100 tosses, whose likelihood interval is 40.3% to 59.7%.
        assert_eq!(
            Pentanomial([0, 0, 50, 0, 50]).elo().map(f64::round),
            [191.0, 148.0, 239.0]
        );
    }

    #[test]
    fn a_clean_sweep_has_a_finite_bound() {
        // Fifty wins in a row have a chance of e^-1.92 if each has one of 96.23%.
        let all = f64::INFINITY;
        assert_eq!(
            Pentanomial([0, 0, 0, 0, 50]).elo().map(f64::round),
            [all, 563.0, all]
        );
        assert_eq!(
            Pentanomial([50, 0, 0, 0, 0]).elo().map(f64::round),
            [-all, -all, -563.0]
        );
    }

    #[test]
    fn pairs_that_all_end_alike_still_leave_doubt() {
        let level = Pentanomial([0, 0, 20, 0, 0]);
        assert_eq!(level.elo().map(f64::round), [0.0, -32.0, 32.0]);
        assert_eq!("0,10".parse::<Sprt>().unwrap().verdict(&level), None);
    }

    #[test]
    fn the_test_waits_for_evidence_and_then_takes_the_right_side() {
        let sprt: Sprt = "0,20".parse().unwrap();
        assert_eq!(sprt.verdict(&Pentanomial([0, 0, 0, 0, 3])), None);
        assert_eq!(sprt.verdict(&Pentanomial([24, 0, 50, 0, 26])), None);
        assert_eq!(
            sprt.verdict(&Pentanomial([200, 0, 500, 0, 300])),
            Some(true)
        );
        assert_eq!(
            sprt.verdict(&Pentanomial([500, 0, 1000, 0, 500])),
            Some(false)
        );
    }
}
