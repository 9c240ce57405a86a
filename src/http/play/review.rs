//! Reviews of finished games, in the background: one at a time, on one thread, with a node budget.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::{self, JoinHandle};

use serde_json::{Value, json};

use crate::engine::{Engine, Limits, Report};
use crate::http::notation;
use crate::lichess::GameId;
use crate::review::{Analyser, Mark, Mistake, MoveReview, Review, background_nodes};
use crate::rules::{Game, Position};

/// How many reviews are cached: one for each finished game that the page lists.
const KEPT_REVIEWS: usize = 16;

/// Searches one position of a review.
pub(super) trait Search:
    Fn(&mut Engine, &Game, &Limits) -> Option<Report> + Send + Sync + 'static
{
}

impl<F: Fn(&mut Engine, &Game, &Limits) -> Option<Report> + Send + Sync + 'static> Search for F {}

#[derive(Default)]
pub(super) struct Reviews {
    running: Option<RunningReview>,
    /// Oldest first.
    finished: VecDeque<(GameId, Value)>,
}

struct RunningReview {
    id: GameId,
    positions_done: Arc<AtomicUsize>,
    thread: JoinHandle<Result<Value, String>>,
}

impl Reviews {
    /// Returns the game's review, or its progress. The review is started if no other is running, so
    /// a caller polls until it has the moves. The thread makes each search through `search`, which
    /// may block.
    pub(super) fn poll(
        &mut self,
        id: &GameId,
        game: &Arc<Game>,
        search: impl Search,
    ) -> Result<Value, String> {
        if let Some(job) = self.running.take_if(|job| job.thread.is_finished()) {
            match (job.thread.join()).unwrap_or_else(|_| Err("the search failed".to_owned())) {
                Ok(moves) => self.keep(job.id, moves),
                Err(cause) if job.id == *id => return Err(cause),
                Err(_) => {}
            }
        }
        if let Some((_, moves)) = self.finished.iter().find(|(known, _)| known == id) {
            return Ok(json!({"progress": 1, "moves": moves}));
        }
        let job = match &self.running {
            Some(job) => job,
            None => {
                (self.running).insert(RunningReview::start(id.clone(), Arc::clone(game), search)?)
            }
        };
        let done = if job.id == *id {
            job.positions_done.load(Relaxed)
        } else {
            0
        };
        Ok(json!({"progress": done as f64 / game.positions().len() as f64, "moves": null}))
    }

    fn keep(&mut self, id: GameId, moves: Value) {
        if self.finished.len() == KEPT_REVIEWS {
            self.finished.pop_front();
        }
        self.finished.push_back((id, moves));
    }
}

impl RunningReview {
    fn start(id: GameId, game: Arc<Game>, search: impl Search) -> Result<RunningReview, String> {
        let positions_done = Arc::new(AtomicUsize::new(0));
        let counter = Arc::clone(&positions_done);
        let work = move || {
            let nodes = background_nodes(&game);
            let mut analyser = Analyser::new(nodes, 1).map_err(|error| error.to_string())?;
            let count = || _ = counter.fetch_add(1, Relaxed);
            let reviews = analyser.review_with(&[&game], count, search);
            Ok(moves(&game, &reviews.map_err(|e| e.to_string())?[0]))
        };
        let thread = thread::Builder::new().name("review".to_owned()).spawn(work);
        Ok(RunningReview {
            id,
            positions_done,
            thread: thread.map_err(|error| error.to_string())?,
        })
    }
}

fn moves(game: &Game, review: &Review) -> Value {
    let one = |(before, reviewed): (&Position, &MoveReview)| {
        let eval = (reviewed.eval)
            .map_or_else(|| notation::checkmate(before.turn()), notation::evaluation);
        let mistake = (reviewed.mistake.as_ref()).map(|found| mistake(before, found));
        json!({"eval": eval, "mistake": mistake})
    };
    (game.positions().iter().zip(&review.moves))
        .map(one)
        .collect()
}

fn mistake(before: &Position, mistake: &Mistake) -> Value {
    let mut line = Game::new(*before);
    for &mv in &mistake.better {
        if line.play(mv).is_err() {
            break;
        }
    }
    json!({
        "mark": match mistake.mark {
            Mark::Inaccuracy => "inaccuracy",
            Mark::Mistake => "mistake",
            Mark::Blunder => "blunder",
        },
        "better": notation::squares(mistake.better[0]),
        "line": notation::numbered(before, &line.sans()),
    })
}

#[cfg(test)]
mod tests {
    use std::sync::{Mutex, mpsc};

    use super::*;
    use crate::engine::Score;
    use crate::rules::RuleSet;

    /// White passes over a mate in one, and then gives it.
    fn game() -> Arc<Game> {
        let start = Position::from_fen("7k/5K2/p7/8/8/8/8/6R1[] w - - 0 1", RuleSet::Lichess);
        Arc::new(Game::from_uci(start.unwrap(), "g1g2 a6a5 g2h2").unwrap())
    }

    #[test]
    fn a_mistake_has_its_line_and_a_mate_its_winner() {
        let game = game();
        let better = vec![game.positions()[0].parse_uci("g1h1").unwrap()];
        let blunder = Mistake {
            mark: Mark::Blunder,
            better,
            refutation: Vec::new(),
            missed_mate: Some(1),
            allowed_mate: None,
        };
        let verdict = crate::review::Verdict::new(Score::Mate(1), Score::Mate(1));
        let reviewed = |eval, mistake| MoveReview {
            eval,
            verdict,
            mistake,
        };
        let review = Review {
            moves: vec![
                reviewed(Some(Score::Centipawns(-150)), Some(blunder)),
                reviewed(Some(Score::Mate(1)), None),
                reviewed(None, None),
            ],
        };
        let mistake =
            json!({"mark": "blunder", "better": {"from": "g1", "to": "h1"}, "line": "1. Rh1#"});
        assert_eq!(
            moves(&game, &review),
            json!([
                {"eval": {"text": "-1.50", "pawns": -1.5}, "mistake": mistake},
                {"eval": {"text": "#1", "pawns": 100.0}, "mistake": null},
                {"eval": {"text": "#", "pawns": 100}, "mistake": null},
            ])
        );
    }

    #[test]
    fn a_review_shows_its_progress_and_a_second_one_waits_for_it() {
        let (first, second) = ("first123".parse().unwrap(), "second12".parse().unwrap());
        let game = Game::from_uci(
            Position::start(RuleSet::Lichess),
            "e2e4 e7e5 f1c4 b8c6 d1h5 g8f6 h5f7",
        );
        let (mut reviews, game) = (Reviews::default(), Arc::new(game.unwrap()));
        let ((arrive, arrivals), (permit, permits)) = (mpsc::channel(), mpsc::channel::<()>());
        let permits = Mutex::new(permits);
        let gate = move |engine: &mut Engine, game: &Game, limits: &Limits| {
            arrive.send(()).unwrap();
            permits.lock().unwrap().recv().ok();
            crate::review::search_now(engine, game, &limits.clone().nodes(100))
        };
        reviews.poll(&first, &game, gate).unwrap();
        let mut poll = |id| {
            reviews
                .poll(id, &game, |_: &mut Engine, _: &Game, _: &Limits| {
                    panic!("started again")
                })
                .unwrap()
        };
        arrivals.recv().unwrap();
        assert_eq!(poll(&first), json!({"progress": 0.0, "moves": null}));
        while poll(&first)["progress"] == 0.0 {
            permit.send(()).unwrap();
            arrivals.recv().unwrap();
        }
        assert_eq!(poll(&first), json!({"progress": 0.125, "moves": null}));
        assert_eq!(poll(&second), json!({"progress": 0.0, "moves": null}));
        drop(permit);
        while poll(&first)["moves"].is_null() {
            thread::yield_now();
        }
        assert_eq!(poll(&first)["moves"][6]["eval"]["text"], "#");
        assert!(reviews.running.is_none());
    }
}
