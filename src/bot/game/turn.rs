//! Choosing a move by a deadline, with the search's help if it comes and without it if not.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::board::Board;
use super::time::Budget;
use super::{Action, Step, Ticket};
use crate::bot::runtime::search_pool::{Finding, Search, Urgency};
use crate::bot::traffic::Lag;
use crate::bot::view::{Eval, Thinking};
use crate::engine::{Report, Score};
use crate::rules::{Color, Game, Move, Position};

/// A search that is cut short before this depth may overlook a mate in one, and is resumed.
const MIN_DEPTH: u32 = 2;

/// How much of the best line viewers get.
const LINE_PLIES: usize = 16;

#[derive(Clone, Debug)]
pub(super) struct Choice {
    pub mv: Move,
    /// Our score and its depth, if the move was searched.
    pub verdict: Option<(Score, u32)>,
    /// The answer that we expect.
    pub reply: Option<Move>,
}

impl Choice {
    pub fn unsearched(mv: Move) -> Self {
        Self {
            mv,
            verdict: None,
            reply: None,
        }
    }
}

/// The search of one position: on our turn, or ahead of it.
#[derive(Debug)]
pub(super) struct Turn {
    pub ticket: Ticket,
    pub game: Arc<Game>,
    /// `None` while the opponent has yet to play the last move of `game`.
    began: Option<Instant>,
    budget: Budget,
    seed: u64,
    best: Option<Report>,
    /// The time of earlier searches that had to make way.
    searched: Duration,
    finished: bool,
}

impl Turn {
    /// Starts on `game`, which is the board's or, to ponder, one move ahead of it.
    pub fn begin(
        ticket: Ticket,
        game: Arc<Game>,
        seed: u64,
        board: &Board,
        lag: &Lag,
        step: &mut Step,
    ) -> Self {
        let turn = Self {
            ticket,
            game,
            began: board.is_our_turn().then_some(step.now()),
            budget: budget(board, lag, step),
            seed,
            best: None,
            searched: Duration::ZERO,
            finished: false,
        };
        turn.search(turn.budget.share / 2, board, step);
        turn
    }

    pub fn is_pondering(&self) -> bool {
        self.began.is_none()
    }

    /// Goes on from pondering to thinking, if the search is still running on the right position.
    pub fn hit(&mut self, board: &Board, lag: &Lag, step: &mut Step) -> bool {
        let hit =
            self.is_pondering() && !self.finished && self.game.moves() == board.game().moves();
        if hit {
            self.began = Some(step.now());
            self.budget = budget(board, lag, step);
            step.act(Action::PonderHit);
        }
        hit
    }

    pub fn found(&mut self, finding: Finding, board: &Board, step: &mut Step) {
        match finding {
            Finding::Progress(report) => self.consider(report),
            Finding::Done(report) => {
                self.consider(report);
                self.finished = true;
            }
            Finding::Failed => self.finished = true,
            Finding::CutShort(report) => {
                if let Some(report) = report {
                    self.searched += report.elapsed;
                    self.consider(report);
                }
                // The table keeps what was found, so a search that resumes loses little.
                let is_deep = (self.best.as_ref()).is_some_and(|best| best.depth >= MIN_DEPTH);
                self.finished = (self.began)
                    .is_none_or(|began| is_deep && step.now() >= began + self.budget.share / 2);
                if !self.finished {
                    self.search(self.budget.share, board, step);
                }
            }
        }
    }

    /// The move to play, once the search is over or the deadline has come.
    pub fn choice(&self, step: &mut Step) -> Option<Choice> {
        if !(self.finished | step.due(self.began? + self.budget.deadline)) {
            return None;
        }
        let position = self.game.position();
        let searched = self.best.as_ref().and_then(|report| {
            Some(Choice {
                mv: report.best_move().filter(|&mv| position.play(mv).is_ok())?,
                verdict: verdict(report),
                reply: report.ponder_move(),
            })
        });
        searched.or_else(|| without_search(position).map(Choice::unsearched))
    }

    /// What to show of the search so far.
    pub fn thinking(&self) -> Option<Thinking> {
        let report = self.best.as_ref()?;
        let (score, depth) = verdict(report)?;
        let ply = self.game.moves().len() - usize::from(self.is_pondering());
        let mut position = self.game.positions()[ply];
        let moves = self.game.moves()[ply..]
            .iter()
            .chain(&report.lines.first()?.moves);
        let line = moves.take(LINE_PLIES).map_while(|&mv| {
            let san = position.san(mv).ok()?;
            position = position.play(mv).ok()?;
            Some(san)
        });
        Some(Thinking {
            line: line.collect(),
            eval: eval(score, self.game.position().turn()),
            depth,
            nodes: report.nodes,
            nps: report.nps(),
            ply,
            pondering: self.is_pondering(),
        })
    }

    fn consider(&mut self, report: Report) {
        if self
            .best
            .as_ref()
            .is_none_or(|best| report.depth >= best.depth)
        {
            self.best = Some(report);
        }
    }

    /// Asks for a search that starts within `patience` of the turn's beginning.
    fn search(&self, patience: Duration, board: &Board, step: &mut Step) {
        let (urgency, spent) = match self.began {
            None => (Urgency::Ponder, Duration::ZERO),
            Some(began) if board.is_correspondence() && !board.is_opening() => {
                let urgent_from = Some(began + self.budget.share);
                (Urgency::Background { urgent_from }, self.searched)
            }
            Some(began) => {
                let start_by = began + patience;
                (Urgency::Move { start_by }, step.now() - began)
            }
        };
        let search = Search {
            game: Arc::clone(&self.game),
            urgency,
            clock: self.budget.clock,
            move_time: self.budget.move_time.saturating_sub(spent),
            level: board.level(),
            book: step.settings.engine.book,
            seed: self.seed,
        };
        step.act(Action::Search(self.ticket, search));
    }
}

pub(super) fn budget(board: &Board, lag: &Lag, step: &Step) -> Budget {
    let (now, settings) = (step.now(), step.settings);
    let remaining = board.remaining(board.us(), now);
    if board.is_opening() && board.is_our_turn() {
        let left = board.flag().saturating_duration_since(now + lag.worst());
        Budget::first_move(board.state.expiration.map(|_| left), settings)
    } else if board.is_correspondence() {
        Budget::correspondence(remaining, settings)
    } else {
        let moves_made = board.plies() as u32 / 2;
        Budget::real_time(remaining, board.increment(), moves_made, lag, settings)
    }
}

/// A book move has no depth, and its score means nothing.
fn verdict(report: &Report) -> Option<(Score, u32)> {
    (report.score().filter(|_| report.depth > 0)).map(|score| (score, report.depth))
}

/// A score for `side`, seen from White's.
pub(super) fn eval(score: Score, side: Color) -> Eval {
    match if side == Color::White { score } else { -score } {
        Score::Centipawns(score) => Eval::Centipawns(score),
        Score::Mate(moves) => Eval::Mate(moves),
    }
}

/// The last resort, which uses the rules alone: a mate, or else a capture, or else anything.
fn without_search(position: &Position) -> Option<Move> {
    let mates =
        |mv| (position.play(mv)).is_ok_and(|to| to.is_check() && to.legal_moves().is_empty());
    let moves = position.legal_moves().into_iter();
    moves.max_by_key(|&mv| (mates(mv), position.is_capture(mv)))
}
