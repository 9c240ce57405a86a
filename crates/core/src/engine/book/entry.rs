//! What a book stores about one position.

use super::{balance::Balance, effort::Effort};
use crate::{
    engine::{Line, Score},
    rules::Move,
};

/// The value of a mate of any length. Other values are centipawns for the side to move.
pub const MATE: i16 = 30_000;
/// The value of the last move of a lost game. It is below being mated, so any other move is better.
pub(super) const LOST: i16 = -32_000;
const MAX_CENTIPAWNS: i32 = 10_000;

/// How widely a position was searched, least first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Coverage {
    /// Not searched: the position only lies on the way to others.
    #[default]
    Unsearched,
    /// Searched briefly, for the best move that has not been played yet. That gives the position a
    /// value, but in a game the engine still searches for its move.
    Scanned,
    /// Searched in full, with this many MultiPV lines.
    Searched(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct BookMove {
    pub mv: Move,
    /// The move's score in the search of this position. A move without a score is a *link*, which
    /// is stored only to reach the next position.
    pub score: Option<i16>,
    pub balance: Balance,
    /// Whether this was our last move in a lost game.
    pub is_lost: bool,
}

impl BookMove {
    pub fn new(mv: Move, score: Option<i16>) -> BookMove {
        BookMove {
            mv,
            score,
            balance: Balance::default(),
            is_lost: false,
        }
    }

    /// The move's negamax value: minus `next`, the next position's value, or else the move's own
    /// search score.
    pub fn value(&self, next: Option<i16>) -> Option<i16> {
        match self.is_lost {
            true => Some(LOST),
            false => next.map(i16::saturating_neg).or(self.score),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct BookEntry {
    pub coverage: Coverage,
    pub effort: Effort,
    pub moves: Vec<BookMove>,
    /// The book's logical clock when a line through this position was last stored, for LRU
    /// eviction.
    pub used: u32,
}

impl BookEntry {
    pub fn from_search(coverage: Coverage, effort: Effort, lines: &[Line]) -> BookEntry {
        let scored = |line: &Line| {
            let score = match line.score {
                Score::Centipawns(score) => score.clamp(-MAX_CENTIPAWNS, MAX_CENTIPAWNS) as i16,
                Score::Mate(1..) => MATE,
                Score::Mate(_) => -MATE,
            };
            BookMove::new(line.moves[0], Some(score))
        };
        BookEntry {
            coverage,
            effort,
            moves: lines.iter().map(scored).collect(),
            used: 0,
        }
    }

    /// The record of `mv`, which is added as a link if it is new.
    pub fn link(&mut self, mv: Move) -> &mut BookMove {
        let known = self.moves.iter().position(|known| known.mv == mv);
        let index = known.unwrap_or_else(|| {
            self.moves.push(BookMove::new(mv, None));
            self.moves.len() - 1
        });
        &mut self.moves[index]
    }

    /// The lowest search score, which is an upper bound for every move that the search left out.
    pub fn floor(&self) -> Option<i16> {
        self.moves.iter().filter_map(|known| known.score).min()
    }

    /// Whether the position was searched deeply enough for its moves to be played without a search.
    pub fn is_playable(&self) -> bool {
        self.coverage > Coverage::Scanned && self.effort.is_sound
    }

    /// Merges the moves and scores of `other`, but not its game results. Scores from scans
    /// accumulate. Otherwise the deeper search's scores stay, then the wider one's, and `other`
    /// wins a tie.
    ///
    /// A study's search that is shallower but wider adds its extra moves, capped at the deeper
    /// search's lowest score.
    pub fn add_searches(&mut self, other: &BookEntry) {
        for theirs in &other.moves {
            self.link(theirs.mv);
        }
        let rank = |entry: &BookEntry| (entry.effort.depth(), entry.coverage);
        let (deep, shallow) = if rank(other) >= rank(self) {
            (other, &*self)
        } else {
            (&*self, other)
        };
        let are_scans = [deep.coverage, shallow.coverage] == [Coverage::Scanned; 2];
        let widens = shallow.effort.is_studied && shallow.coverage > deep.coverage;
        let cap = deep.floor().filter(|_| widens).unwrap_or(i16::MAX);
        let mut moves = self.moves.clone();
        for known in &mut moves {
            let added = shallow.score(known.mv).filter(|_| are_scans || widens);
            known.score = deep.score(known.mv).or(added.map(|score| score.min(cap)));
        }
        if deep.coverage > Coverage::Scanned {
            // Move order breaks ties between equal values, so keep the deeper search's order too.
            let place = |mv| deep.moves.iter().take_while(|known| known.mv != mv).count();
            moves.sort_by_key(|known| place(known.mv));
        }
        let effort = Effort {
            is_studied: deep.effort.is_studied || shallow.effort.is_studied,
            ..deep.effort
        };
        self.coverage = if widens { shallow } else { deep }.coverage;
        self.effort = effort;
        self.used = self.used.max(other.used);
        self.moves = moves;
    }

    fn score(&self, mv: Move) -> Option<i16> {
        self.moves.iter().find(|known| known.mv == mv)?.score
    }
}
