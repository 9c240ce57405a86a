//! The automatic level: an adaptive up-down staircase, which settles where a person wins half.
//!
//! The level goes up after a win and down after a loss. The step halves at each reversal, so that
//! the level settles, and doubles in a long run of one result, so that it can move on.

use dropmate_core::engine::Level;
use serde::{Deserialize, Serialize};

/// The first and largest step, in tenths of a level.
const MAX_STEP: i8 = 10;
/// The step doubles from this many equal results in a row.
const LONG_RUN: u8 = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Staircase {
    /// The last step in tenths of a level, negative after a loss, and 0 before any result.
    step: i8,
    /// How many steps in a row have gone that way.
    run: u8,
}

impl Staircase {
    /// The level after the person has won or lost a game.
    pub fn next(&mut self, level: Level, has_won: bool) -> Level {
        let direction = if has_won { 1 } else { -1 };
        let last = self.step.saturating_abs();
        let is_reversal = self.step.signum() == -direction;
        self.run = if is_reversal {
            1
        } else {
            self.run.saturating_add(1)
        };
        let size = match last {
            0 => MAX_STEP,
            _ if is_reversal => last / 2,
            _ if self.run >= LONG_RUN => last.saturating_mul(2),
            _ => last,
        };
        self.step = direction * size.clamp(1, MAX_STEP);
        level.plus_tenths(self.step)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::level::AUTO_START;

    /// About what `lab levels` measures between whole levels.
    const ELO_PER_LEVEL: f64 = 400.0;

    /// Plays a game for each of a person's `strengths`, which are in levels, by Elo's formula.
    /// Returns the level of each game, and whether they won it.
    fn games(strengths: impl Iterator<Item = f64>, seed: u64) -> Vec<(f64, bool)> {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (mut staircase, mut level) = (Staircase::default(), AUTO_START);
        let play = |strength: f64| {
            let played = f64::from(level);
            let chance = 1.0 / (1.0 + 10f64.powf((played - strength) * ELO_PER_LEVEL / 400.0));
            let has_won = rng.f64() < chance;
            level = staircase.next(level, has_won);
            (played, has_won)
        };
        strengths.map(play).collect()
    }

    /// The score and the mean distance from the last strength, over 200 people's games from the
    /// one with index `first`.
    fn settled(strengths: &[f64], first: usize) -> (f64, f64) {
        let strength = strengths[strengths.len() - 1];
        let all = (0..200).flat_map(|seed| games(strengths.iter().copied(), seed).split_off(first));
        let (mut count, mut wins, mut distance) = (0.0, 0.0, 0.0);
        for (level, has_won) in all {
            count += 1.0;
            wins += f64::from(has_won);
            distance += (level - strength).abs();
        }
        (wins / count, distance / count)
    }

    #[test]
    fn after_ten_games_a_person_of_any_strength_scores_about_half() {
        for strength in [1.5, 2.3, 3.0, 4.6, 6.1, 7.5] {
            let (score, distance) = settled(&[strength; 40], 10);
            println!("strength {strength}: score {score:.3}, distance {distance:.2}");
            assert!((0.47..0.53).contains(&score) && distance < 0.3);
        }
    }

    #[test]
    fn a_settled_level_follows_a_person_who_has_improved() {
        let (score, distance) = settled(&[[3.0; 40], [5.0; 40]].concat(), 55);
        assert!(
            (0.47..0.53).contains(&score) && distance < 0.3,
            "{score} {distance}"
        );
    }

    #[test]
    fn the_step_halves_at_a_reversal_and_doubles_in_a_long_run() {
        let (mut staircase, mut level) = (Staircase::default(), AUTO_START);
        let levels = "WWLWLLLLLW".chars().map(|result| {
            level = staircase.next(level, result == 'W');
            f64::from(level)
        });
        let expected = [4.0, 5.0, 4.5, 4.7, 4.6, 4.5, 4.4, 4.2, 3.8, 4.0];
        assert_eq!(Vec::from_iter(levels), expected);
    }
}
