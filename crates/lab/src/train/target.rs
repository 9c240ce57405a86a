//! Training targets: the side to move's chance of winning, by TD(lambda) and a WDL blend.
//!
//! A shallow search misses much that the searches of the next few moves find, and the game's result
//! knows still more but is noisy. So the target of a game's position is a blend of all three.

use dropmate::{engine::nnue::CENTIPAWNS_PER_LOGIT, rules::Color};

use crate::shard::SelfPlayGame;

pub fn sigmoid(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).exp())
}

/// The chance of winning that a search's score stands for.
pub fn chance(score: i16) -> f32 {
    sigmoid(f32::from(score) / CENTIPAWNS_PER_LOGIT as f32)
}

#[derive(clap::Args, Clone, Copy, Debug)]
pub struct Blend {
    /// TD lambda: the weight of the next position's target, against the score of this one
    #[arg(long, default_value_t = 0.55, value_parser = share)]
    pub(super) hindsight: f32,
    /// WDL weight: the share of the game's result in the target, against the search scores
    #[arg(long, default_value_t = 0.03, value_parser = share)]
    pub(super) result_share: f32,
}

fn share(text: &str) -> Result<f32, &'static str> {
    let number = text.parse().ok();
    number
        .filter(|number| (0.0..=1.0).contains(number))
        .ok_or("it must be a number from 0 to 1")
}

impl Blend {
    /// One target for each ply.
    pub fn targets(self, game: &SelfPlayGame) -> Vec<f32> {
        let result = |ply: usize| {
            let mover = Color::ALL[ply % 2];
            game.winner.map_or(0.5, |winner| f32::from(winner == mover))
        };
        let mut targets = vec![0.0; game.plies.len()];
        // Bootstrapping: an adjudicated game is worth its last score. A certain win in its place
        // would inflate the scores near the limit of adjudication.
        let mut td_target = match (game.winner, game.plies.last()) {
            (Some(_), Some(&(_, score))) => 1.0 - chance(score),
            _ => result(targets.len()),
        };
        for (ply, &(_, score)) in game.plies.iter().enumerate().rev() {
            let own = chance(score);
            td_target = own + (1.0 - td_target - own) * self.hindsight;
            targets[ply] = td_target + (result(ply) - td_target) * self.result_share;
        }
        targets
    }
}

#[cfg(test)]
mod tests {
    use dropmate::rules::{Position, RuleSet};

    use super::*;
    use crate::shard::MATE_SCORE;

    #[test]
    fn a_late_discovery_reaches_back_to_both_sides() {
        let any_move = Position::start(RuleSet::Lichess).legal_moves()[0];
        let game = SelfPlayGame {
            opening_plies: 0,
            winner: Some(Color::White),
            plies: [0, 0, MATE_SCORE].map(|score| (any_move, score)).into(),
            variations: Vec::new(),
        };
        let targets = |hindsight, result_share| {
            let blend = Blend {
                hindsight,
                result_share,
            };
            blend.targets(&game)
        };
        assert_eq!(targets(0.0, 0.0), [0.5, 0.5, 1.0]);
        assert_eq!(targets(0.5, 0.0), [0.625, 0.25, 1.0]);
        assert_eq!(targets(0.0, 0.5), [0.75, 0.25, 1.0]);
    }

    #[test]
    fn adjudication_does_not_inflate_a_steady_lead() {
        let any_move = Position::start(RuleSet::Lichess).legal_moves()[0];
        let game = SelfPlayGame {
            opening_plies: 0,
            winner: Some(Color::White),
            plies: [750, -750, 750].map(|score| (any_move, score)).into(),
            variations: Vec::new(),
        };
        let blend = Blend {
            hindsight: 0.9,
            result_share: 0.0,
        };
        let expected = sigmoid(750.0 / CENTIPAWNS_PER_LOGIT as f32);
        assert!((blend.targets(&game)[0] - expected).abs() < 1e-6);
    }
}
