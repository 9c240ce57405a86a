//! What a book stores about one position.

use super::balance::Balance;
use crate::{
    engine::{Line, Score},
    rules::Move,
};

/// The value of a mate of any length. Other values are centipawns for the side to move.
pub const MATE: i16 = 30_000;
/// The value of the last move of a lost game. It is below being mated, so any other move is better.
pub(super) const LOST: i16 = -32_000;
const MAX_CENTIPAWNS: i32 = 10_000;

/// How thoroughly a position was searched, least first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Coverage {
    /// Not at all: it only lies on the way to other positions.
    #[default]
    Unsearched,
    /// Briefly, for the best move that has not been played yet. That gives the position a value,
    /// but the game's own search is left to choose the move.
    Scanned,
    /// Deeply, for this many of its best moves.
    Searched(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct BookMove {
    pub mv: Move,
    /// What the search of this position gave it. A move without one is a *link*: it is stored for
    /// the sake of the position that it leads to.
    pub score: Option<i16>,
    pub balance: Balance,
    /// Whether it was our last move in a lost game.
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

    /// Negamax: the value of the position that it leads to counts before the search's score.
    pub fn value(&self, next: Option<i16>) -> Option<i16> {
        match self.is_lost {
            true => Some(LOST),
            false => next.map(i16::saturating_neg).or(self.score),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Entry {
    pub coverage: Coverage,
    pub moves: Vec<BookMove>,
    /// The book's clock when a line last went through here.
    pub used: u32,
}

impl Entry {
    pub fn from_search(coverage: Coverage, lines: &[Line]) -> Entry {
        let scored = |line: &Line| {
            let score = match line.score {
                Score::Centipawns(score) => score.clamp(-MAX_CENTIPAWNS, MAX_CENTIPAWNS) as i16,
                Score::Mate(1..) => MATE,
                Score::Mate(_) => -MATE,
            };
            BookMove::new(line.moves[0], Some(score))
        };
        Entry {
            coverage,
            moves: lines.iter().map(scored).collect(),
            used: 0,
        }
    }

    /// The stored move, which is added if it is new.
    pub fn link(&mut self, mv: Move) -> &mut BookMove {
        let known = self.moves.iter().position(|known| known.mv == mv);
        let index = known.unwrap_or_else(|| {
            self.moves.push(BookMove::new(mv, None));
            self.moves.len() - 1
        });
        &mut self.moves[index]
    }

    /// The lowest score. No move that the search left out is better.
    pub fn floor(&self) -> Option<i16> {
        self.moves.iter().filter_map(|known| known.score).min()
    }

    /// Takes `other`'s moves but not its results. Scans add up; otherwise only the scores of the
    /// more thorough search stay, and `other`'s if they are equally so.
    pub fn add_searches(&mut self, other: &Entry) {
        let takes_scores = other.coverage >= self.coverage;
        if takes_scores && other.coverage > Coverage::Scanned {
            self.moves.iter_mut().for_each(|known| known.score = None);
        }
        for theirs in &other.moves {
            let ours = self.link(theirs.mv);
            ours.score = theirs.score.filter(|_| takes_scores).or(ours.score);
        }
        self.coverage = self.coverage.max(other.coverage);
        self.used = self.used.max(other.used);
    }

    /// Adds the built-in book's searches. A wider search may have been a shallow one, so it only
    /// adds moves, and none above those that the built-in search preferred.
    pub fn lay_over(&mut self, built_in: &Entry) {
        self.add_searches(built_in);
        let Some(floor) = built_in.floor() else {
            return;
        };
        for ours in &mut self.moves {
            let theirs = built_in.moves.iter().find(|theirs| theirs.mv == ours.mv);
            let capped = ours.score.map(|score| score.min(floor));
            ours.score = theirs.and_then(|theirs| theirs.score).or(capped);
        }
    }
}
