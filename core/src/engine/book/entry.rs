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
    /// Not at all: it only lies on the way to other positions.
    #[default]
    Unsearched,
    /// Briefly, for the best move that has not been played yet. That gives the position a value,
    /// but the game's own search is left to choose the move.
    Scanned,
    /// In full, for this many of its best moves.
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
    pub effort: Effort,
    pub moves: Vec<BookMove>,
    /// The book's clock when a line last went through here.
    pub used: u32,
}

impl Entry {
    pub fn from_search(coverage: Coverage, effort: Effort, lines: &[Line]) -> Entry {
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
            effort,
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

    /// Whether it was searched deeply enough for its moves to be played without another search.
    pub fn is_playable(&self) -> bool {
        self.coverage > Coverage::Scanned && self.effort.is_sound
    }

    /// Takes `other`'s moves but not its results. Scans add up; otherwise the scores are those of
    /// the deeper search, then of the wider one, and then `other`'s.
    ///
    /// A study's search that is shallower but wider adds its further moves, none of them above
    /// those that the deeper search preferred.
    pub fn add_searches(&mut self, other: &Entry) {
        for theirs in &other.moves {
            self.link(theirs.mv);
        }
        let rank = |entry: &Entry| (entry.effort.depth(), entry.coverage);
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
            // The order settles ties, so that is the deeper search's too.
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
