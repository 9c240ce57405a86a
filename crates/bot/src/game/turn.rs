//! Choosing a move by a deadline: the search's best move, or `fallback`'s if it has none by then.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::board::Board;
use super::choice::{Choice, SearchedScore};
use super::context::GameContext;
use super::fallback;
use super::messages::{GameAction, OperationId};
use super::notes::for_white;
use super::time::{Measurements, TurnTimes};
use crate::search::{SearchEvent, SearchRequest, Urgency};
use crate::view::Thinking;
use dropmate_core::engine::book::Variety;
use dropmate_core::engine::time::TimeLimits;
use dropmate_core::engine::{Level, Report, Score};
use dropmate_core::rules::{Color, Game};

/// A shallower search hangs pieces. This depth takes a few milliseconds.
const MIN_DEPTH: u32 = 4;

/// `MIN_DEPTH` is not enforced when `engine.max_move_time` is below this.
const MIN_DEPTH_TIME: Duration = Duration::from_millis(10);

/// Stall detection: a turn wakes every `HEARTBEAT`, so a gap longer than `STALL` means that the
/// process was suspended.
const HEARTBEAT: Duration = Duration::from_millis(500);
const STALL: Duration = Duration::from_millis(1500);

/// How much of the principal variation viewers get.
const LINE_PLIES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum TurnStage {
    /// The opponent has yet to play the last move of the position that we search.
    Pondering,
    Thinking {
        began: Instant,
    },
    /// The search was too shallow, and a second one goes to the minimum depth.
    Extended {
        until: Instant,
    },
}

/// The search of one position: on our turn, or while pondering.
#[derive(Debug)]
pub(super) struct Turn {
    id: OperationId,
    game: Arc<Game>,
    level: Level,
    seed: u64,
    stage: TurnStage,
    times: TurnTimes,
    best: Option<Report>,
    /// The time of earlier searches that were preempted.
    searched: Duration,
    finished: bool,
    last_step: Instant,
}

impl Turn {
    /// Starts a search of `game`, which is the board's game or, to ponder, one move ahead of it.
    /// The turn uses the operation ids `id` and `id + 1`.
    pub fn begin(
        id: OperationId,
        game: Arc<Game>,
        (level, seed): (Level, u64),
        times: TurnTimes,
        board: &Board,
        cx: &mut GameContext,
    ) -> Self {
        let turn = Self {
            id,
            game,
            level,
            seed,
            stage: if board.is_our_turn() {
                TurnStage::Thinking { began: cx.now() }
            } else {
                TurnStage::Pondering
            },
            times,
            best: None,
            searched: Duration::ZERO,
            finished: false,
            last_step: cx.now(),
        };
        turn.search(times.expected / 2, board, cx);
        turn
    }

    /// Ponder hit: keeps the search if it is still running and the opponent played the expected
    /// move. Returns whether that is so.
    pub fn ponder_hit(&mut self, times: TurnTimes, board: &Board, cx: &mut GameContext) -> bool {
        let hit = self.stage == TurnStage::Pondering
            && !self.finished
            && self.game.moves() == board.game.moves();
        if hit {
            self.stage = TurnStage::Thinking { began: cx.now() };
            // The running search keeps its old limits, so our deadline enforces the new hard limit.
            let deadline = times.limits.hard;
            (self.times, self.last_step) = (TurnTimes { deadline, ..times }, cx.now());
            cx.act(GameAction::PonderHit);
        }
        hit
    }

    /// Whether the process was suspended during this turn. That used up the search's time, so its
    /// result may be too shallow to play.
    pub fn has_stalled(&self, board: &Board, now: Instant) -> bool {
        self.stage != TurnStage::Pondering
            && !board.is_correspondence()
            && now > self.last_step + STALL
    }

    pub fn search_event(
        &mut self,
        id: OperationId,
        event: SearchEvent,
        board: &Board,
        cx: &mut GameContext,
    ) {
        if id != self.id {
            return;
        }
        match event {
            SearchEvent::Progress(report) => self.consider(report),
            SearchEvent::Done(report) => {
                self.consider(report);
                self.finished = true;
            }
            SearchEvent::Failed => self.finished = true,
            SearchEvent::Preempted(report) => {
                if let Some(report) = report {
                    self.searched += report.elapsed;
                    self.consider(report);
                }
                // The transposition table keeps the work, so a restarted search loses little.
                self.finished = match self.stage {
                    TurnStage::Pondering => true,
                    TurnStage::Thinking { began } => {
                        self.is_deep_enough(cx) && cx.now() >= began + self.times.expected / 2
                    }
                    TurnStage::Extended { .. } => self.is_deep_enough(cx),
                };
                if !self.finished {
                    self.search(self.times.expected, board, cx);
                }
            }
        }
    }

    /// The move to play, once the search is over or the deadline has come.
    pub fn advance(
        &mut self,
        board: &Board,
        time: &Measurements,
        cx: &mut GameContext,
    ) -> Option<Choice> {
        self.last_step = cx.now();
        let deadline = match self.stage {
            TurnStage::Pondering => return None,
            TurnStage::Thinking { began } => began + self.times.deadline,
            TurnStage::Extended { until } => until,
        };
        if !self.finished && !cx.due(deadline) {
            cx.due(cx.now() + HEARTBEAT);
            return None;
        }
        let extension = time.extension(board, cx);
        let may_extend = matches!(self.stage, TurnStage::Thinking { .. }) && !extension.is_zero();
        if may_extend && !self.is_deep_enough(cx) {
            let until = cx.now() + extension;
            (self.id, self.stage, self.finished) =
                (self.id + 1, TurnStage::Extended { until }, false);
            self.search(Duration::ZERO, board, cx);
            return self.advance(board, time, cx);
        }
        let position = self.game.position();
        let searched = self.best.as_ref().and_then(|report| {
            Some(Choice {
                mv: report.best_move().filter(|&mv| position.play(mv).is_ok())?,
                searched: SearchedScore::of(report),
                is_book: report.is_book,
                ponder_move: report.ponder_move(),
            })
        });
        (searched.filter(|choice| choice.searched.is_some() || self.is_deep_enough(cx)))
            .or_else(|| fallback::best_move(position).map(Choice::unsearched))
    }

    /// The best report so far, as viewers see it. `us` is the side that the search plays.
    pub fn thinking(&self, us: Color) -> Option<Thinking> {
        let report = self.best.as_ref()?;
        let pondering = self.stage == TurnStage::Pondering;
        let ply = self.game.moves().len() - usize::from(pondering);
        let mut position = self.game.positions()[ply];
        let moves = (self.game.moves()[ply..].iter()).chain(&report.lines.first()?.moves);
        let line = moves.take(LINE_PLIES).map_while(|&mv| {
            let san = position.san(mv).ok()?;
            position = position.play(mv).ok()?;
            Some(san)
        });
        let SearchedScore { score, depth } = SearchedScore::of(report)?;
        Some(Thinking {
            eval: for_white(score, us),
            depth,
            line: line.collect(),
            nodes: report.nodes,
            nps: report.nps(),
            ply,
            pondering,
        })
    }

    fn consider(&mut self, report: Report) {
        if (self.best.as_ref()).is_none_or(|best| report.depth >= best.depth) {
            self.best = Some(report);
        }
    }

    fn min_depth(&self, cx: &GameContext) -> u32 {
        let cap = cx.settings.engine.max_move_time;
        if self.level == Level::FULL && cap.is_none_or(|cap| cap >= MIN_DEPTH_TIME) {
            MIN_DEPTH
        } else {
            1
        }
    }

    fn is_deep_enough(&self, cx: &GameContext) -> bool {
        self.best.as_ref().is_some_and(|best| {
            let mates = best.depth > 0 && matches!(best.score(), Some(Score::Mate(1..)));
            best.is_book || mates || best.depth >= self.min_depth(cx)
        })
    }

    /// Asks for a search that starts within `patience` of the turn's beginning.
    fn search(&self, patience: Duration, board: &Board, cx: &mut GameContext) {
        let (now, limits) = (cx.now(), self.times.limits);
        let (urgency, time, depth) = match self.stage {
            TurnStage::Pondering => (Urgency::Ponder, limits, None),
            TurnStage::Thinking { began }
                if board.is_correspondence() && !board.awaits_first_move() =>
            {
                let urgent_from = began + self.times.expected.saturating_sub(limits.hard);
                (
                    Urgency::Correspondence { urgent_from },
                    limits.minus(self.searched),
                    None,
                )
            }
            TurnStage::Thinking { began } => {
                let start_by = began + patience;
                (Urgency::Move { start_by }, limits.minus(now - began), None)
            }
            TurnStage::Extended { until } => {
                let time = TimeLimits::fixed(until.saturating_duration_since(now));
                (
                    Urgency::Move { start_by: now },
                    time,
                    Some(self.min_depth(cx)),
                )
            }
        };
        let request = SearchRequest {
            game: Arc::clone(&self.game),
            urgency,
            time,
            depth,
            level: self.level,
            book: (cx.settings.engine.book).then_some(
                if board.rated || !board.opponent.is_human() {
                    Variety::Tight
                } else {
                    Variety::Wide
                },
            ),
            seed: self.seed,
        };
        cx.act(GameAction::Search(self.id, request));
    }
}
