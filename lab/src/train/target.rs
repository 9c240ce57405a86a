//! What the net should say of each position of a game: the mover's chance of winning.
//!
//! A shallow search misses much that the searches of the next few moves find, and the game's result
//! knows still more but is noisy. So a target is a blend of all three.

use dropmate::{engine::nnue::CENTIPAWNS_PER_LOGIT, rules::Color};

use super::model::sigmoid;
use crate::shard::Record;

#[derive(clap::Args, Clone, Copy, Debug)]
pub struct Blend {
    /// The weight of the next position's target, against the score of this one
    #[arg(long, default_value_t = 0.55, value_parser = share)]
    hindsight: f32,
    /// The weight of the game's result, against the scores
    #[arg(long, default_value_t = 0.03, value_parser = share)]
    result_share: f32,
}

fn share(text: &str) -> Result<f32, &'static str> {
    let number = text.parse().ok();
    number
        .filter(|number| (0.0..=1.0).contains(number))
        .ok_or("it must be a number from 0 to 1")
}

impl Blend {
    /// One target for each ply.
    pub fn targets(self, game: &Record) -> Vec<f32> {
        let result = |ply: usize| {
            let mover = Color::ALL[ply % 2];
            game.winner.map_or(0.5, |winner| f32::from(winner == mover))
        };
        let mut targets = vec![0.0; game.plies.len()];
        let mut outlook = result(targets.len());
        for (ply, &(_, score)) in game.plies.iter().enumerate().rev() {
            let own = sigmoid(f32::from(score) / CENTIPAWNS_PER_LOGIT as f32);
            outlook = own + (1.0 - outlook - own) * self.hindsight;
            targets[ply] = outlook + (result(ply) - outlook) * self.result_share;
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
        let game = Record {
            opening_plies: 0,
            winner: Some(Color::White),
            plies: [0, 0, MATE_SCORE].map(|score| (any_move, score)).into(),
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
}
