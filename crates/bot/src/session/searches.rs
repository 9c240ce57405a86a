//! The one queue for all searches: moves, pondering, hints, advice, reviews and study.
//!
//! `schedule` decides what runs. This module keeps each game's request, and routes the results back
//! to the game.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use crate::context::SessionContext;
use crate::game::{GameInput, OperationId};
use crate::messages::Action;
use crate::schedule::{Schedule, ScheduleAction};
use crate::search::{SearchEvent, SearchFailure, SearchId, SearchRequest, Urgency};
use dropmate_core::engine::Report;
use dropmate_lichess::GameId;

/// After this many search panics in a row, the bot reports that it cannot search.
const MAX_PANICS: u32 = 3;

/// The shortest search whose nodes per second are published. Shorter ones are too noisy.
const SPEED_SAMPLE: Duration = Duration::from_millis(10);

#[derive(Debug)]
struct GameSearch {
    game: GameId,
    operation: OperationId,
    request: SearchRequest,
    added: Instant,
}

#[derive(Debug)]
pub(super) struct Searches {
    pub schedule: Schedule,
    /// The searches of games, at most one for each game.
    of_games: BTreeMap<SearchId, GameSearch>,
    last_id: u64,
    panics_in_a_row: u32,
    pub thread_error: Option<String>,
}

impl Searches {
    pub fn new(threads: usize) -> Self {
        Self {
            schedule: Schedule::new(threads),
            of_games: BTreeMap::new(),
            last_id: 0,
            panics_in_a_row: 0,
            thread_error: None,
        }
    }

    /// Why the bot cannot search, while it cannot.
    pub fn error(&self) -> Option<String> {
        let keeps_failing = self.panics_in_a_row >= MAX_PANICS;
        (self.thread_error.clone())
            .or(keeps_failing.then(|| "the last searches have failed".to_owned()))
    }

    /// Replaces any search that the game has.
    pub fn submit(
        &mut self,
        game: GameId,
        operation: OperationId,
        request: SearchRequest,
        cx: &mut SessionContext,
    ) {
        self.cancel(&game, cx);
        self.last_id += 1;
        let id = SearchId::Game(self.last_id);
        self.schedule.add(id, request.urgency);
        let added = cx.now();
        self.of_games.insert(
            id,
            GameSearch {
                game,
                operation,
                request,
                added,
            },
        );
    }

    pub fn cancel(&mut self, game: &GameId, cx: &mut SessionContext) {
        if let Some(id) = self.id_of(game) {
            self.of_games.remove(&id);
            if self.schedule.cancel(id, cx.now()) {
                cx.act(Action::StopSearch(id));
            }
        }
    }

    /// Handles a ponder hit. A ponder search that never got a thread is reported as preempted, so
    /// that the game asks for a new one.
    pub fn ponder_hit(
        &mut self,
        game: &GameId,
        cx: &mut SessionContext,
    ) -> Option<(GameId, GameInput)> {
        let id = self.id_of(game)?;
        if self.schedule.ponder_hit(id, cx.now()) {
            cx.act(Action::PonderHit(id));
            return None;
        }
        self.finish(id, SearchEvent::Preempted(None))
    }

    pub fn progress(&self, id: SearchId, report: Report) -> Option<(GameId, GameInput)> {
        let search = self.of_games.get(&id)?;
        let input = GameInput::Search(search.operation, SearchEvent::Progress(report));
        Some((search.game.clone(), input))
    }

    pub fn ended(
        &mut self,
        id: SearchId,
        outcome: Result<Report, SearchFailure>,
        cx: &mut SessionContext,
    ) -> Option<(GameId, GameInput)> {
        let was_stopped = self.schedule.finished(id);
        let report = match outcome {
            Ok(report) => report,
            Err(failure) => {
                let has_panicked = failure == SearchFailure::Panicked;
                self.panics_in_a_row = self.panics_in_a_row.saturating_add(has_panicked.into());
                return self.finish(id, SearchEvent::Failed);
            }
        };
        self.panics_in_a_row = 0;
        cx.counters.nodes += report.nodes;
        cx.counters.search_time += report.elapsed;
        if report.elapsed >= SPEED_SAMPLE {
            cx.counters.nodes_per_second = report.nps();
        }
        let event = if was_stopped {
            SearchEvent::Preempted(Some(report))
        } else {
            SearchEvent::Done(report)
        };
        self.finish(id, event)
    }

    pub fn advance(&mut self, cx: &mut SessionContext) {
        for action in self.schedule.step(&mut cx.alarm) {
            cx.act(match action {
                ScheduleAction::Stop(id) => Action::StopSearch(id),
                ScheduleAction::Start { id, threads } => match self.of_games.get(&id) {
                    Some(search) => {
                        let request = search.remaining(cx.now());
                        Action::StartSearch {
                            id,
                            threads,
                            request,
                        }
                    }
                    None => Action::GrantCore(id),
                },
            });
        }
    }

    fn finish(&mut self, id: SearchId, event: SearchEvent) -> Option<(GameId, GameInput)> {
        let search = self.of_games.remove(&id)?;
        Some((search.game, GameInput::Search(search.operation, event)))
    }

    fn id_of(&self, game: &GameId) -> Option<SearchId> {
        (self.of_games.iter()).find_map(|(&id, search)| (search.game == *game).then_some(id))
    }
}

impl GameSearch {
    /// The request, with the time that a move has waited for a thread taken off its limits.
    fn remaining(&self, now: Instant) -> SearchRequest {
        let mut request = self.request.clone();
        if let Urgency::Move { .. } = request.urgency {
            request.time = request.time.minus(now - self.added);
        }
        request
    }
}
