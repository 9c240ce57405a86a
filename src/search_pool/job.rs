//! One search of a game, as its thread runs it: the repertoire, then the book, then the engine.

use std::sync::Arc;
use std::time::Instant;

use crate::bot::SearchRequest;
use crate::engine::book::Book;
use crate::engine::{Control, Engine, Limits, Report};
use crate::repertoire::Repertoire;

pub(super) struct SearchJob {
    pub request: SearchRequest,
    pub threads: usize,
    pub book: Arc<Book>,
    pub repertoire: Arc<Repertoire>,
    pub control: Control,
}

impl SearchJob {
    pub fn run(self, engine: &mut Engine, progress: impl FnMut(&Report)) -> Report {
        let (started, mut request, mut banned) = (Instant::now(), self.request, Vec::new());
        let (game, control) = (Arc::clone(&request.game), &self.control);
        if let Some(nodes) = request.repertoire_nodes() {
            let moves = self.repertoire.moves(&game);
            // A search that was stopped verifies nothing.
            let verify = |limits: &Limits| {
                Some(engine.search(&game, limits, control, |_| {}))
                    .filter(|_| !control.is_stopped())
            };
            let choice = moves.choose(&game, &self.book, (request.seed, nodes), verify);
            for refutation in &choice.refutations {
                self.repertoire.warn_of(game.position(), refutation);
            }
            if let Some(report) = choice.report {
                return report;
            }
            if !choice.refutations.is_empty() {
                request.time = request.time.minus(started.elapsed());
            }
            banned = moves.banned();
        }
        let limits = request.limits(&self.book).threads(self.threads);
        engine.search(&game, &limits.banning(banned), control, progress)
    }
}
