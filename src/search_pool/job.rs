//! One search of a game, as its thread runs it: the repertoire, then the book, then the engine.

use std::sync::Arc;
use std::time::Instant;

use crate::bot::{SearchRequest, Urgency};
use crate::engine::book::Book;
use crate::engine::{Control, Engine, Limits, Report, Table};
use crate::repertoire::Repertoire;

const HINT_TABLE_MEGABYTES: usize = 4;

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
            // A stopped search still returns a book move. Turn the book off, so that its move is
            // not played in place of a repertoire move that has yet to be verified.
            if control.is_stopped() && !moves.0.is_empty() {
                request.book = None;
            }
            banned = moves.banned();
        }
        let limits = request.limits(&self.book).threads(self.threads);
        // A hint gets a table of its own. In the shared one, its deep scores would show a lower
        // level the tactics that it is meant to overlook.
        if request.urgency == Urgency::Hint
            && let Ok(table) = Table::new(HINT_TABLE_MEGABYTES)
        {
            return (engine.with_same_net(table)).search(
                &game,
                &limits.threads(1),
                control,
                progress,
            );
        }
        engine.search(&game, &limits.banning(banned), control, progress)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::engine::Level;
    use crate::engine::book::{Variety, start};
    use crate::engine::time::TimeLimits;
    use crate::rules::Game;

    /// The first move and its report, where the repertoire has 1. Na3.
    fn first_move(level: Level, control: Control) -> (String, Report) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("lines.pgn");
        std::fs::write(&path, "1. Na3 *").unwrap();
        let job = SearchJob {
            request: SearchRequest {
                game: Arc::new(Game::new(start())),
                urgency: Urgency::Analysis,
                time: TimeLimits::fixed(Duration::from_secs(60)),
                depth: Some(2),
                level,
                book: Some(Variety::Tight),
                seed: 1,
            },
            threads: 1,
            book: Book::built_in(),
            repertoire: Arc::new(Repertoire::open(&[path]).unwrap()),
            control,
        };
        let report = job.run(&mut Engine::new(Table::new(1).unwrap()), |_| {});
        (report.best_move().unwrap().to_string(), report)
    }

    #[test]
    fn a_repertoire_move_is_reported_as_a_book_move_and_only_at_full_strength() {
        let (mv, report) = first_move(Level::FULL, Control::new());
        assert_eq!((&*mv, report.is_book), ("b1a3", true));
        assert!(first_move(Level::new(7).unwrap(), Control::new()).1.nodes > 0);
    }

    #[test]
    fn a_hint_leaves_nothing_for_the_next_search_to_find() {
        let nodes_after = |earlier: Option<Urgency>| {
            let mut engine = Engine::new(Table::new(1).unwrap());
            let mut search = |urgency, depth| {
                let job = SearchJob {
                    request: SearchRequest {
                        game: Arc::new(Game::new(start())),
                        urgency,
                        time: TimeLimits::fixed(Duration::from_secs(600)),
                        depth: Some(depth),
                        level: Level::FULL,
                        book: None,
                        seed: 1,
                    },
                    threads: 1,
                    book: Book::built_in(),
                    repertoire: Arc::new(Repertoire::open(&[]).unwrap()),
                    control: Control::new(),
                };
                job.run(&mut engine, |_| {}).nodes
            };
            earlier.inspect(|&urgency| _ = search(urgency, 7));
            search(Urgency::Analysis, 5)
        };
        assert_eq!(nodes_after(Some(Urgency::Hint)), nodes_after(None));
        assert_ne!(nodes_after(Some(Urgency::Analysis)), nodes_after(None));
    }

    #[test]
    fn a_stopped_verification_does_not_give_way_to_the_book() {
        let control = Control::new();
        control.stop();
        assert!(!first_move(Level::FULL, control).1.elapsed.is_zero());
    }
}
