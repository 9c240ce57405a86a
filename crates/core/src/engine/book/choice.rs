//! Choosing among a position's moves, by their backed-up values and by results.

use std::cmp::Reverse;

use super::{
    Book,
    entry::{BookEntry, Coverage, LOST, MATE},
};
use crate::{
    engine::{Line, Score, level::sample_to_front},
    rules::{Game, Move, Position},
};

/// The centipawns that each net loss after the first costs a move in the choice.
const LOSS_PENALTY: i32 = 20;
/// Results choose only among moves within this many centipawns of the best. If there is only one,
/// as with a recapture, the line is left at an earlier move, which has the same losses.
const RESULTS_MARGIN: i32 = 100;
/// In a scanned position, a move that was tried and came out this much worse is not searched again.
const REFUTED_MARGIN: i32 = 30;

/// How far from its best move the book may go.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Variety {
    /// Stays close to the best move, for competitive games.
    #[default]
    Tight,
    /// Allows slightly worse moves, for more varied games.
    Wide,
}

impl Variety {
    /// The most centipawns that a move may give away.
    pub(super) fn margin(self) -> i32 {
        match self {
            Variety::Tight => 10,
            Variety::Wide => 40,
        }
    }
}

/// A move that the book knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Candidate {
    pub mv: Move,
    /// The minimax value, in centipawns for the side that plays the move. A magnitude of [`MATE`]
    /// or more means a decided game.
    pub value: i16,
    /// The move's score in the search of this position.
    pub score: Option<i16>,
    /// The games lost after this move, net of wins, in rated losses with White.
    pub losses: u8,
    /// Whether the position after this move is in the book, with a search deep enough to be backed
    /// up.
    pub continues: bool,
}

impl Candidate {
    /// The move's value, less the penalty for its losses.
    fn penalised_value(&self) -> i32 {
        i32::from(self.value) - LOSS_PENALTY * i32::from(self.losses.saturating_sub(1))
    }
}

/// The result of probing the book before a search.
#[derive(Debug, PartialEq, Eq)]
pub(in crate::engine) enum BookProbe {
    Play(Line),
    /// Search, but leave out these moves, if there are any.
    Avoid(Vec<Move>),
}

impl Book {
    /// The moves that have a value, best first.
    pub fn candidates(&self, position: &Position) -> Vec<Candidate> {
        let entry = self.entry(position.key()).unwrap_or_default();
        let counts = |next: BookEntry| next.effort.backs_up_into(entry.effort);
        let candidates = entry.moves.iter().filter_map(|known| {
            let key = position.play(known.mv).ok()?.key();
            let next = (self.value(key)).filter(|_| self.entry(key).is_some_and(counts));
            Some(Candidate {
                mv: known.mv,
                value: known.value(next)?,
                score: known.score,
                losses: known.balance.losses(),
                continues: next.is_some(),
            })
        });
        let mut candidates: Vec<Candidate> = candidates.collect();
        candidates.sort_by_key(|candidate| Reverse(candidate.value));
        candidates
    }

    /// Whether the position was searched deeply enough for the book to choose a move there.
    pub fn plays_from(&self, position: &Position) -> bool {
        (self.entry(position.key())).is_some_and(|entry| entry.is_playable())
    }

    /// The moves that the book may play without a search. Mates are left to the search, which finds
    /// the shortest.
    pub fn playable(&self, position: &Position, variety: Variety) -> Vec<Line> {
        self.playable_except(position, variety, &[])
    }

    /// [`Book::playable`], where the next best moves take the place of the `banned` ones.
    pub fn playable_except(
        &self,
        position: &Position,
        variety: Variety,
        banned: &[Move],
    ) -> Vec<Line> {
        if !self.plays_from(position) {
            return Vec::new();
        }
        let mut candidates = self.candidates(position);
        // The book has only a few moves, so one that is far behind may be worse than a search's.
        let least = candidates.first().map_or(0, |best| i32::from(best.value)) - RESULTS_MARGIN;
        candidates.retain(|known| !banned.contains(&known.mv) && i32::from(known.value) >= least);
        let best = within(&candidates, variety.margin());
        let line = |(candidate, _): (Candidate, i32)| Line {
            score: Score::Centipawns(candidate.penalised_value()),
            moves: vec![candidate.mv],
        };
        let undecided = best.into_iter().filter(|(best, _)| best.value.abs() < MATE);
        undecided.map(line).collect()
    }

    /// One of the [`Book::playable`] moves, the better ones more often.
    pub fn choose(&self, position: &Position, variety: Variety, seed: u64) -> Option<Line> {
        self.choose_except(position, variety, seed, &[])
    }

    fn choose_except(
        &self,
        position: &Position,
        variety: Variety,
        seed: u64,
        banned: &[Move],
    ) -> Option<Line> {
        let mut lines = self.playable_except(position, variety, banned);
        sample_to_front(&mut lines, variety.margin().into(), seed ^ position.key());
        lines.into_iter().next()
    }

    pub(in crate::engine) fn probe(
        &self,
        game: &Game,
        variety: Variety,
        seed: u64,
        banned: &[Move],
    ) -> BookProbe {
        let position = game.position();
        let chosen = self.choose_except(position, variety, seed, banned);
        // The book ignores the game's history, so in a repeated position it would keep repeating.
        match chosen.filter(|_| game.repetitions() == 1) {
            Some(line) => BookProbe::Play(line),
            None => BookProbe::Avoid([&self.refuted(position), banned].concat()),
        }
    }

    /// Whether a candidate's search score is the built-in layer's, and so was not learnt or grown.
    pub fn is_built_in(&self, position: &Position, candidate: &Candidate) -> bool {
        let entry = self.base.entry(position.key()).unwrap_or_default();
        (entry.moves.iter()).any(|known| known.mv == candidate.mv && known.score == candidate.score)
    }

    /// The moves that have been tried here, and have proved worse than another.
    pub fn refuted(&self, position: &Position) -> Vec<Move> {
        let candidates = self.candidates(position);
        let sound = within(&candidates, REFUTED_MARGIN);
        let is_scanned = self.coverage(position) == Some(Coverage::Scanned);
        let is_refuted = |tried: &&Candidate| {
            let is_sound = sound.iter().any(|(sound, _)| sound.mv == tried.mv);
            tried.value == LOST || (is_scanned && tried.continues && !is_sound)
        };
        let refuted = candidates.iter().filter(is_refuted);
        refuted.map(|candidate| candidate.mv).collect()
    }
}

/// The candidates within `margin` of the best after loss penalties, each with its gap in
/// centipawns. `candidates` must be sorted best first.
pub(super) fn within(candidates: &[Candidate], margin: i32) -> Vec<(Candidate, i32)> {
    let best = candidates.first().map_or(0, |best| i32::from(best.value));
    let sound = candidates.iter().filter(|candidate| {
        candidate.value > LOST && i32::from(candidate.value) >= best - RESULTS_MARGIN
    });
    let top = sound
        .clone()
        .map(Candidate::penalised_value)
        .max()
        .unwrap_or(0);
    sound
        .map(|candidate| (*candidate, top - candidate.penalised_value()))
        .filter(|&(_, gap)| gap <= margin)
        .collect()
}
