//! The advice and the study, which wait for a core in the session's queue, and ask again when they
//! are preempted.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use dropmate_bot::{Input, SearchId, Urgency};
use dropmate_lichess::GameId;

use super::engine_model::OVERHEAD;
use super::event_queue::{BotEvent, EventQueue};

/// The core time that each takes.
const ADVICE_TIME: Duration = Duration::from_secs(2);
const STUDY_TIME: Duration = Duration::from_secs(60);

/// Advice is given up after this time, running or not.
const ADVICE_TIMEOUT: Duration = Duration::from_secs(30);

struct Analysis {
    /// The game to advise on; `None` for the study.
    game: Option<GameId>,
    time_left: Duration,
    granted_at: Option<Instant>,
}

#[derive(Default)]
pub(super) struct AnalysisModel {
    analyses: BTreeMap<SearchId, Analysis>,
    last_id: u64,
}

impl AnalysisModel {
    pub fn advise(&mut self, game: GameId, queue: &mut EventQueue) {
        queue.for_bot(ADVICE_TIMEOUT, BotEvent::AdviceTimedOut(game.clone()));
        self.ask(Some(game), ADVICE_TIME, queue);
    }

    /// One thread studies all games, one after the other.
    pub fn study(&mut self, queue: &mut EventQueue) {
        match self.analyses.values_mut().find(|it| it.game.is_none()) {
            Some(study) => study.time_left += STUDY_TIME,
            None => self.ask(None, STUDY_TIME, queue),
        }
    }

    pub fn granted(&mut self, id: SearchId, queue: &mut EventQueue) {
        if let Some(analysis) = self.analyses.get_mut(&id) {
            analysis.granted_at = Some(queue.now);
            queue.for_bot(analysis.time_left, BotEvent::AnalysisEnded(id));
        }
    }

    /// Ends a search that has finished or was stopped. Returns the inputs for the session.
    pub fn ended(&mut self, id: SearchId, queue: &mut EventQueue) -> Vec<Input> {
        let Some(analysis) = self.analyses.remove(&id) else {
            return Vec::new();
        };
        let used = analysis
            .granted_at
            .map_or(Duration::ZERO, |at| queue.now - at);
        let mut inputs = vec![Input::CoreReturned(id)];
        if used < analysis.time_left {
            self.ask(analysis.game, analysis.time_left - used, queue);
        } else {
            inputs.extend(analysis.game.map(|game| Input::Advice(game, None)));
        }
        inputs
    }

    pub fn timed_out(&mut self, game: GameId) -> Vec<Input> {
        let mut analyses = self.analyses.iter();
        let Some((&id, _)) = analyses.find(|(_, it)| it.game.as_ref() == Some(&game)) else {
            return Vec::new();
        };
        self.analyses.remove(&id);
        vec![Input::CoreReturned(id), Input::Advice(game, None)]
    }

    /// The request for a core, unless the analysis has been given up meanwhile.
    pub fn request(&self, id: SearchId) -> Option<Input> {
        let urgency = match self.analyses.get(&id)?.game {
            Some(_) => Urgency::Analysis,
            None => Urgency::Study,
        };
        Some(Input::CoreWanted(id, urgency))
    }

    fn ask(&mut self, game: Option<GameId>, time_left: Duration, queue: &mut EventQueue) {
        self.last_id += 1;
        let id = SearchId::Analysis(self.last_id);
        let analysis = Analysis {
            game,
            time_left,
            granted_at: None,
        };
        self.analyses.insert(id, analysis);
        queue.for_bot(OVERHEAD, BotEvent::CoreWanted(id));
    }
}
