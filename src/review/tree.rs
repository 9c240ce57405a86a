//! The game as a tree, with minimax along its moves (after Buro's book learning).
//!
//! Each position is searched without the move that was played, which gives its best alternative.
//! The played move is worth what the next position is worth. So whatever the rest of the game shows
//! is known at every earlier move, and a score can fall only at a move that had an alternative: the
//! graph and the marks cannot disagree.

use crate::engine::{Limits, Report, Score};
use crate::rules::{Game, Move, Outcome};

/// A line, and its score for the side that begins it. That side is checkmated at `Mate(0)`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScoredLine {
    pub score: Score,
    /// Empty if the game is over.
    pub moves: Vec<Move>,
}

impl ScoredLine {
    /// The line of a game that is over.
    fn ended(outcome: Outcome) -> ScoredLine {
        let score = match outcome {
            Outcome::Checkmate { .. } => Score::Mate(0),
            _ => Score::Centipawns(0),
        };
        let moves = Vec::new();
        ScoredLine { score, moves }
    }
}

/// A position's score as that of the move which led to it.
pub(super) fn backed_up(score: Score) -> Score {
    match score {
        Score::Mate(moves @ ..=0) => Score::Mate(1 - moves),
        _ => -score,
    }
}

/// The game up to the position after `ply` plies.
pub fn game_until(game: &Game, ply: usize) -> Game {
    let mut game = game.clone();
    while game.moves().len() > ply {
        game.undo();
    }
    game
}

/// The best line that begins with none of `excluded`, or `Some(None)` if no other move is legal.
/// Returns `None` if `search` gave up.
pub fn best_line(
    game: &Game,
    excluded: &[Move],
    nodes: u64,
    search: &mut impl FnMut(&Game, &Limits) -> Option<Report>,
) -> Option<Option<ScoredLine>> {
    if (game.position().legal_moves().iter()).all(|mv| excluded.contains(mv)) {
        return Some(None);
    }
    let limits = Limits::default().nodes(nodes).avoiding(game, excluded);
    let best = search(game, &limits)?.lines.into_iter().next()?;
    let (score, moves) = (best.score, best.moves);
    Some(Some(ScoredLine { score, moves }))
}

/// The score of `mv` for the side that plays it, by a search of the position after it.
pub fn score_of(
    game: &Game,
    mv: Move,
    nodes: u64,
    search: &mut impl FnMut(&Game, &Limits) -> Option<Report>,
) -> Option<Score> {
    let mut next = game.clone();
    next.play(mv).ok()?;
    let reply = match next.outcome() {
        Some(outcome) => ScoredLine::ended(outcome),
        None => best_line(&next, &[], nodes, search)??,
    };
    Some(backed_up(reply.score))
}

/// The best alternative in each position of a game.
#[derive(Clone, Debug)]
pub(super) struct Tree<'a> {
    pub game: &'a Game,
    /// `None` where the played move was forced. In the last position, every move is an alternative.
    pub alternatives: Vec<Option<ScoredLine>>,
}

impl<'a> Tree<'a> {
    /// A tree with no search in it yet.
    pub fn new(game: &'a Game) -> Tree<'a> {
        let mut alternatives = vec![None; game.moves().len()];
        // Only the last position can end the game: a claimable draw before it was not claimed.
        alternatives.push(game.outcome().map(ScoredLine::ended));
        Tree { game, alternatives }
    }

    pub fn needs_search(&self, ply: usize) -> bool {
        if ply == self.game.moves().len() {
            return self.game.outcome().is_none();
        }
        self.game.positions()[ply].legal_moves().len() > 1
    }

    /// Each position's score for the side to move.
    pub fn scores(&self) -> Vec<Score> {
        let mut played = None;
        let backwards = self.alternatives.iter().rev().map(|alternative| {
            let alternative = alternative.as_ref().map(|line| line.score);
            let score = alternative.max(played).expect("the last position is known");
            played = Some(backed_up(score));
            score
        });
        let mut scores = Vec::from_iter(backwards);
        scores.reverse();
        scores
    }

    /// The ply at which best play from `ply` leaves the game, or else the last.
    pub fn departure(&self, scores: &[Score], ply: usize) -> usize {
        let last = self.game.moves().len();
        let departs = |&ply: &usize| scores[ply] != backed_up(scores[ply + 1]);
        (ply..last).find(departs).unwrap_or(last)
    }

    /// The principal variation from `ply`.
    pub fn line(&self, scores: &[Score], ply: usize) -> Vec<Move> {
        let departure = self.departure(scores, ply);
        let rest = (self.alternatives[departure].iter()).flat_map(|line| &line.moves);
        let moves = self.game.moves()[ply..departure].iter().chain(rest);
        moves.copied().collect()
    }
}
