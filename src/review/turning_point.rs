//! Finds in a review the move at which a beaten player's game turned.

use super::chances::winning_chances;
use super::judgement::{Mark, Review, Verdict};
use super::summary::costliest;
use crate::engine::{Score, turning_point::TurningPoint};
use crate::rules::{Color, Game};

/// The least score of a move that is said to have held.
const HOLDS: Score = Score::Centipawns(-220);
/// A player who ends with a better score lost on time or gave up, and not by a move.
const BEATEN: Score = Score::Centipawns(-100);

impl Review {
    /// The costliest `?` or `??` of `loser` that had a sound alternative, and from which they never
    /// recovered. `game` is the game that was reviewed.
    pub fn turning_point(&self, game: &Game, loser: Color) -> Option<TurningPoint> {
        let (_, last) = self.moves_of(game, loser).last()?;
        if last.verdict.played > BEATEN {
            return None;
        }
        let recovers = |ply: usize, lost: Verdict| {
            let regained = winning_chances(lost.best) - Mark::Inaccuracy.least_loss();
            let mut later = self.moves_of(game, loser).filter(|&(at, _)| at > ply);
            later.any(|(_, reviewed)| winning_chances(reviewed.verdict.best) >= regained)
        };
        let decisive = self.moves_of(game, loser).filter(|&(ply, reviewed)| {
            let verdict = reviewed.verdict;
            // A mate that was missed or allowed has its mark even if it cost nothing.
            (reviewed.mistake.as_ref()).is_some_and(|it| it.mark >= Mark::Mistake)
                && verdict.loss() >= Mark::Mistake.least_loss()
                && verdict.best >= HOLDS
                && !recovers(ply, verdict)
        });
        let ply = costliest(decisive)?;
        Some(TurningPoint {
            ply,
            better: *self.moves[ply].mistake.as_ref()?.better.first()?,
            mates: matches!(self.moves[ply].verdict.best, Score::Mate(_)),
        })
    }

    /// The index of the move of `side` that a study should look into: the turning point, or else
    /// the move that gave most away.
    pub fn ply_to_study(&self, game: &Game, side: Color) -> Option<usize> {
        let turning_point = self.turning_point(game, side).map(|point| point.ply);
        turning_point.or_else(|| costliest(self.moves_of(game, side)))
    }
}
