//! Decides from the engine's scores which moves were mistakes. No search and no I/O.
//!
//! A move is judged by the winning chances that it gives away, not by centipawns, so that a rook
//! matters in a level position and not in a decided one.

use crate::engine::Score;
use crate::rules::{Color, Game, Move};

/// The slope of the logistic curve from centipawns to winning chances, as Lichess publishes it.
const SLOPE: f64 = 0.003_682_08;
/// The least loss of winning chances, on a scale from 0 to 1, for each mark.
const THRESHOLDS: [(f64, Mark); 3] = [
    (0.15, Mark::Blunder),
    (0.10, Mark::Mistake),
    (0.05, Mark::Inaccuracy),
];
/// The far end of a principal variation is searched too shallowly to be worth showing.
pub(super) const MAX_LINE_PLIES: usize = 10;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Review {
    /// One for each move of the game.
    pub moves: Vec<MoveReview>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MoveReview {
    /// The position after the move, from White's side; `None` if it is checkmate.
    pub eval: Option<Score>,
    pub mistake: Option<Mistake>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mistake {
    pub mark: Mark,
    /// What to play instead, and how that goes on. Never empty.
    pub better: Vec<Move>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Inaccuracy,
    Mistake,
    Blunder,
}

/// What a search found in one position.
#[derive(Clone, Debug)]
pub(super) struct Evaluation {
    /// For the side to move, who is checkmated at `Mate(0)`.
    pub score: Score,
    /// The principal variation; empty if the game is over.
    pub line: Vec<Move>,
}

/// `evaluations` has one entry for each of the game's positions.
pub(super) fn judge(game: &Game, evaluations: &[Evaluation]) -> Review {
    let played = game.positions().iter().zip(game.moves());
    let moves = played
        .zip(evaluations.windows(2))
        .map(|((position, &mv), pair)| {
            let (before, after) = (&pair[0], pair[1].score);
            let for_white = if position.turn() == Color::White {
                -after
            } else {
                after
            };
            MoveReview {
                eval: (after != Score::Mate(0)).then_some(for_white),
                mistake: mistake(mv, before, after),
            }
        });
    Review {
        moves: moves.collect(),
    }
}

/// `after` is the opponent's score once `played` is on the board.
fn mistake(played: Move, before: &Evaluation, after: Score) -> Option<Mistake> {
    // If the engine's own choice turns out badly, it has nothing better to show.
    if *before.line.first()? == played {
        return None;
    }
    let loss = winning_chances(before.score) - (1.0 - winning_chances(after));
    let missed_mate =
        matches!(before.score, Score::Mate(1..)) && !matches!(after, Score::Mate(..=0));
    let by_loss = THRESHOLDS.iter().find(|(least, _)| loss >= *least);
    Some(Mistake {
        mark: (by_loss.map(|&(_, mark)| mark)).or(missed_mate.then_some(Mark::Inaccuracy))?,
        better: before.line.iter().copied().take(MAX_LINE_PLIES).collect(),
    })
}

fn winning_chances(score: Score) -> f64 {
    match score {
        Score::Centipawns(centipawns) => 1.0 / (1.0 + (-SLOPE * f64::from(centipawns)).exp()),
        Score::Mate(moves) => f64::from(moves > 0),
    }
}
