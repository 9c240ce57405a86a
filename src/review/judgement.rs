//! Decides from the engine's scores which moves were mistakes. No search and no I/O.
//!
//! A move is judged by the winning chances that it gives away, not by centipawns, so that a rook
//! matters in a level position and not in a decided one.

use super::DEFAULT_NODES;
use super::chances::winning_chances;
use super::tree::{Tree, backed_up};
use crate::engine::Score;
use crate::rules::{Color, Move};

/// The far end of a principal variation is searched too shallowly to be worth showing.
pub(super) const MAX_LINE_PLIES: usize = 10;
/// A refutation that does not end in mate is shown for this many plies.
const REFUTATION_PLIES: usize = 5;
/// A mate of up to this many moves is one that a person should see, so missing or allowing it is a
/// mistake whatever the score.
const SHORT_MATE: i32 = 3;
/// Up to this many moves, it is an inaccuracy. A longer mate counts only by the chances lost.
const LONG_MATE: i32 = 5;
/// A mate that comes up to this many moves later is as good as the fastest.
const MATE_SLACK: i32 = 3;
/// The [`margin`] at the default nodes, and for the shortest searches.
const DEFAULT_MARGIN: f64 = 0.04;
const MAX_MARGIN: f64 = 0.06;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Review {
    /// One for each move of the game.
    pub moves: Vec<MoveReview>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MoveReview {
    /// The position after the move, from White's side; `None` if it is checkmate.
    pub eval: Option<Score>,
    pub verdict: Verdict,
    pub mistake: Option<Mistake>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mistake {
    pub mark: Mark,
    /// What to play instead, and how that goes on. Never empty.
    pub better: Vec<Move>,
    /// The opponent's best line after the move. Empty if the move only let a mate go, or ended the
    /// game.
    pub refutation: Vec<Move>,
    /// The length in moves of the mate that `better` gives, and the move let go.
    pub missed_mate: Option<u32>,
    /// The length in moves of the mate that `refutation` gives, and `better` avoids.
    pub allowed_mate: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    Inaccuracy,
    Mistake,
    Blunder,
}

impl Mark {
    /// The least loss of winning chances that earns the mark, on a scale from 0 to 1.
    pub fn least_loss(self) -> f64 {
        match self {
            Mark::Inaccuracy => 0.05,
            Mark::Mistake => 0.10,
            Mark::Blunder => 0.15,
        }
    }

    pub fn suffix(self) -> &'static str {
        match self {
            Mark::Inaccuracy => "?!",
            Mark::Mistake => "?",
            Mark::Blunder => "??",
        }
    }
}

impl Mistake {
    /// Such as `Mistake.` or `Blunder. Missed mate in 3.`
    pub fn headline(&self) -> String {
        let mut text = format!("{:?}.", self.mark);
        text.extend((self.missed_mate).map(|moves| format!(" Missed mate in {moves}.")));
        text.extend((self.allowed_mate).map(|moves| format!(" Allows mate in {moves}.")));
        text
    }
}

/// By how much a loss must pass a threshold, so that the mark is not the error of a search of
/// `nodes`.
pub(super) fn margin(nodes: u64) -> f64 {
    (DEFAULT_MARGIN * (DEFAULT_NODES as f64 / nodes as f64).sqrt()).min(MAX_MARGIN)
}

/// The scores of the best move and of the played one, for the side that moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Verdict {
    pub best: Score,
    pub played: Score,
}

impl Verdict {
    pub fn new(best: Score, played: Score) -> Verdict {
        let best = best.max(played);
        Verdict { best, played }
    }

    /// The winning chances given away, from 0 to 1.
    pub fn loss(self) -> f64 {
        winning_chances(self.best) - winning_chances(self.played)
    }

    /// `nodes` is the review's, which decides the margin that a loss needs.
    pub fn mark(self, nodes: u64) -> Option<Mark> {
        let by_loss = [Mark::Blunder, Mark::Mistake, Mark::Inaccuracy]
            .into_iter()
            .find(|mark| self.loss() >= mark.least_loss() + margin(nodes));
        let mates = self.missed_mate().into_iter().chain(self.allowed_mate());
        let by_mate = mates.min().and_then(|moves| match moves {
            ..=SHORT_MATE => Some(Mark::Mistake),
            _ => (moves <= LONG_MATE).then_some(Mark::Inaccuracy),
        });
        by_loss.max(by_mate)
    }

    fn missed_mate(self) -> Option<i32> {
        faster_mate(self.best, self.played)
    }

    fn allowed_mate(self) -> Option<i32> {
        faster_mate(-self.played, -self.best)
    }
}

/// The length of the mate that `score` gives, unless `other` gives one that is about as fast.
fn faster_mate(score: Score, other: Score) -> Option<i32> {
    match score {
        Score::Mate(moves @ 1..) if other < Score::Mate(moves + MATE_SLACK) => Some(moves),
        _ => None,
    }
}

pub(super) fn judge(tree: &Tree, nodes: u64) -> Review {
    let scores = tree.scores();
    let moves = (0..tree.game.moves().len()).map(|ply| {
        let after = scores[ply + 1];
        let verdict = Verdict::new(scores[ply], backed_up(after));
        let for_white = match tree.game.positions()[ply].turn() {
            Color::White => -after,
            Color::Black => after,
        };
        MoveReview {
            eval: (after != Score::Mate(0)).then_some(for_white),
            verdict,
            mistake: mistake(verdict, nodes, |later| tree.line(&scores, ply + later)),
        }
    });
    Review {
        moves: moves.collect(),
    }
}

/// `line` gives the principal variation from so many plies after the position of the move.
fn mistake(verdict: Verdict, nodes: u64, line: impl Fn(usize) -> Vec<Move>) -> Option<Mistake> {
    let mark = verdict.mark(nodes)?;
    let (mut better, mut refutation) = (line(0), line(1));
    let (missed_mate, allowed_mate) = (verdict.missed_mate(), verdict.allowed_mate());
    better.truncate(MAX_LINE_PLIES);
    refutation.truncate(match (missed_mate, allowed_mate) {
        (_, Some(_)) => MAX_LINE_PLIES,
        (Some(_), None) if verdict.played > Score::Centipawns(0) => 0,
        _ => REFUTATION_PLIES,
    });
    // A refutation ends with a move of the side that makes it.
    if refutation.len().is_multiple_of(2) {
        refutation.pop();
    }
    Some(Mistake {
        mark,
        better,
        refutation,
        missed_mate: missed_mate.map(i32::unsigned_abs),
        allowed_mate: allowed_mate.map(i32::unsigned_abs),
    })
}
