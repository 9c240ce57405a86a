//! Replay from an earlier net (pseudo-rehearsal).
//!
//! When a net's games are lost, the net is their summary. So it labels positions near the new
//! games, and those samples hold the new net to what it knew. They keep what the net computes and
//! not its weights, so they serve a net of another width too.

use dropmate::{engine::nnue::Net, rules::Position};
use fastrand::Rng;

use super::{data::NnueSample, model::NnueModel};
use crate::selfplay::policy_move;

/// The most replayed samples for each sample of a game, which bounds the shuffle buffer to a few GB.
pub const MAX_RATIO: f32 = 8.0;
/// A replayed position lies up to this many moves of the policy from a game.
const MAX_PLIES: u32 = 2;

pub struct Replay<'a> {
    net: &'a Net,
    teacher: NnueModel,
    /// Replayed samples for each sample of a game.
    ratio: f32,
}

impl<'a> Replay<'a> {
    pub fn new(net: &'a Net, ratio: f32) -> Replay<'a> {
        let teacher = NnueModel::new(net.width(), Some(net), &mut Rng::with_seed(0));
        Replay {
            net,
            teacher,
            ratio,
        }
    }

    /// Adds the replayed samples for some positions of a game.
    #[inline(always)]
    pub fn extend(&self, samples: &mut Vec<NnueSample>, positions: &[Position], rng: &mut Rng) {
        let first = samples.len();
        for position in positions {
            for _ in 0..(self.ratio + rng.f32()) as u32 {
                let nearby = self.nearby(*position, rng);
                samples.extend(nearby.and_then(|position| NnueSample::new(&position, 0.0)));
            }
        }
        self.teacher.label(&mut samples[first..]);
    }

    #[inline(always)]
    fn nearby(&self, mut position: Position, rng: &mut Rng) -> Option<Position> {
        for _ in 0..rng.u32(1..=MAX_PLIES) {
            position = position
                .play(policy_move(self.net, &position, None, rng)?)
                .ok()?;
        }
        (!position.is_check()).then_some(position)
    }
}

#[cfg(test)]
mod tests {
    use dropmate::{engine::bench::MIDDLEGAMES, rules::RuleSet};

    use super::*;

    #[test]
    fn replayed_samples_come_in_the_ratio_and_cost_the_teacher_no_gradient() {
        let net = Net::embedded();
        let positions = MIDDLEGAMES.map(|fen| Position::from_fen(fen, RuleSet::Lichess).unwrap());
        let (replay, mut samples) = (Replay::new(&net, 2.5), Vec::new());
        replay.extend(&mut samples, &positions.repeat(20), &mut Rng::with_seed(1));
        // A few of the 500 are left out, since they end in check.
        assert!((450..=520).contains(&samples.len()), "{}", samples.len());

        let mut gradient = NnueModel::zeros(net.width());
        replay.teacher.error(&samples, Some(&mut gradient));
        assert!(gradient.values.iter().all(|slope| slope.abs() < 1e-3));
        let mut targets: Vec<u32> = samples
            .iter()
            .map(|sample| sample.target.to_bits())
            .collect();
        targets.sort_unstable();
        targets.dedup();
        assert!(targets.len() > 200, "{} different positions", targets.len());
    }
}
