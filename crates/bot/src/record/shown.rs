//! The games that viewers see. A game that has not changed keeps its `Arc`.

use std::sync::Arc;

use crate::scoresheet::{Scoresheet, StudyOutcome};
use crate::view::GameView;
use dropmate_lichess::GameId;

const FINISHED_GAMES: usize = 16;

/// Both lists have the oldest game first.
#[derive(Debug, Default)]
pub(crate) struct ShownGames {
    running: Vec<Arc<GameView>>,
    finished: Vec<Arc<GameView>>,
}

impl ShownGames {
    pub fn running(&self) -> &[Arc<GameView>] {
        &self.running
    }

    pub fn finished(&self) -> &[Arc<GameView>] {
        &self.finished
    }

    pub(super) fn show(&mut self, view: GameView) {
        let view = Arc::new(view);
        match self.running.iter_mut().find(|game| game.id == view.id) {
            Some(game) => *game = view,
            None => self.running.push(view),
        }
    }

    pub(super) fn remove(&mut self, id: &GameId) {
        self.running.retain(|game| game.id != *id);
    }

    pub(super) fn finish(&mut self, view: GameView) {
        self.remove(&view.id);
        if self.finished.len() == FINISHED_GAMES {
            self.finished.remove(0);
        }
        self.finished.push(Arc::new(view));
    }

    pub(super) fn studied(&mut self, id: &GameId, outcome: StudyOutcome) {
        if let Some(game) = self.finished.iter_mut().find(|game| game.id == *id) {
            Arc::make_mut(&mut Arc::make_mut(game).sheet).study = Some(outcome);
        }
    }

    /// Updates a finished game's view with its latest scoresheet.
    pub(super) fn refresh(&mut self, sheet: &Arc<Scoresheet>) {
        if sheet.result().is_some()
            && let Some(game) = self.finished.iter_mut().find(|game| game.id == sheet.id)
            && !Arc::ptr_eq(&game.sheet, sheet)
        {
            Arc::make_mut(game).sheet = Arc::clone(sheet);
        }
    }
}
