//! What a review says of each side as a whole.

use super::judgement::{Mark, MoveReview, Review};
use crate::rules::{Color, Game};
use std::fmt;

/// It displays as `1 blunder, 2 inaccuracies, 1 mate missed`, or as `no mistakes`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SideSummary {
    pub moves: usize,
    pub inaccuracies: usize,
    pub mistakes: usize,
    pub blunders: usize,
    pub missed_mates: usize,
    pub allowed_mates: usize,
    /// The index of the marked move that gave most away.
    pub worst_ply: Option<usize>,
}

impl Review {
    /// `game` is the game that was reviewed.
    pub fn summary(&self, game: &Game, side: Color) -> SideSummary {
        let mut summary = SideSummary {
            worst_ply: costliest(self.marked_moves(game, side)),
            ..SideSummary::default()
        };
        for (_, reviewed) in self.moves_of(game, side) {
            summary.moves += 1;
            let Some(mistake) = &reviewed.mistake else {
                continue;
            };
            match mistake.mark {
                Mark::Inaccuracy => summary.inaccuracies += 1,
                Mark::Mistake => summary.mistakes += 1,
                Mark::Blunder => summary.blunders += 1,
            }
            summary.missed_mates += usize::from(mistake.missed_mate.is_some());
            summary.allowed_mates += usize::from(mistake.allowed_mate.is_some());
        }
        summary
    }

    /// One side's moves, each with its index.
    pub(super) fn moves_of<'a>(
        &'a self,
        game: &'a Game,
        side: Color,
    ) -> impl Iterator<Item = (usize, &'a MoveReview)> {
        let moves = self.moves.iter().enumerate();
        moves.filter(move |&(ply, _)| game.positions()[ply].turn() == side)
    }

    pub(super) fn marked_moves<'a>(
        &'a self,
        game: &'a Game,
        side: Color,
    ) -> impl Iterator<Item = (usize, &'a MoveReview)> {
        (self.moves_of(game, side)).filter(|(_, reviewed)| reviewed.mistake.is_some())
    }
}

/// The index of the move that gave most away.
pub(super) fn costliest<'a>(moves: impl Iterator<Item = (usize, &'a MoveReview)>) -> Option<usize> {
    let costliest = moves.max_by(|a, b| a.1.verdict.loss().total_cmp(&b.1.verdict.loss()));
    costliest.map(|(ply, _)| ply)
}

impl fmt::Display for SideSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = [
            (self.blunders, "blunder", "blunders"),
            (self.mistakes, "mistake", "mistakes"),
            (self.inaccuracies, "inaccuracy", "inaccuracies"),
            (self.missed_mates, "mate missed", "mates missed"),
            (self.allowed_mates, "mate allowed", "mates allowed"),
        ];
        let parts = counts
            .into_iter()
            .filter_map(|(count, one, many)| match count {
                0 => None,
                1 => Some(format!("1 {one}")),
                _ => Some(format!("{count} {many}")),
            });
        match Vec::from_iter(parts).join(", ").as_str() {
            "" => f.write_str("no mistakes"),
            text => f.write_str(text),
        }
    }
}
