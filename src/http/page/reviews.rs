//! Reviews of finished games: one is made at a time, and the latest are kept.

use std::collections::VecDeque;
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::http::analysis::{SearchFn, Worker};
use crate::lichess::GameId;
use crate::review::{Analyser, Review, background_nodes};
use crate::rules::Game;

const KEPT_REVIEWS: usize = 256;

pub(super) struct Reviews {
    worker: Worker,
    shared: Arc<Mutex<Shared>>,
}

/// What the worker's thread tells the requests.
#[derive(Default)]
struct Shared {
    /// The game under review, and its progress from 0 to 1.
    running: Option<(GameId, f64)>,
    /// Oldest first.
    finished: VecDeque<(GameId, Arc<Review>)>,
}

impl Reviews {
    pub(super) fn new(search: Arc<SearchFn>) -> Self {
        Self {
            worker: Worker::new(search),
            shared: Arc::default(),
        }
    }

    pub(super) fn finished(&self, id: &GameId) -> Option<Arc<Review>> {
        lock(&self.shared).finished(id)
    }

    /// How far the game's review has come, from 0 to 1, if it is the one being made.
    pub(super) fn progress(&self, id: &GameId) -> Option<f64> {
        let running = lock(&self.shared).running.clone();
        running
            .filter(|(game, _)| game == id)
            .map(|(_, share)| share)
    }

    /// The game's review, which is made in its turn unless it is kept.
    pub(super) async fn of(&self, id: &GameId, game: &Arc<Game>) -> io::Result<Arc<Review>> {
        if let Some(review) = self.finished(id) {
            return Ok(review);
        }
        let (id, game, shared) = (id.clone(), Arc::clone(game), Arc::clone(&self.shared));
        let job = move |search: &SearchFn| {
            // The job before may have been for the same game.
            if let Some(review) = lock(&shared).finished(&id) {
                return Ok(review);
            }
            let done = AtomicUsize::new(0);
            let progress = || {
                let share = (done.fetch_add(1, Relaxed) + 1) as f64 / game.positions().len() as f64;
                lock(&shared).running = Some((id.clone(), share));
            };
            let mut analyser =
                Analyser::new(background_nodes(&game), 1).map_err(io::Error::other)?;
            let reviews = analyser.review_with(&[&game], progress, search);
            let mut shared = lock(&shared);
            shared.running = None;
            let review = Arc::new(reviews?.remove(0));
            if shared.finished.len() == KEPT_REVIEWS {
                shared.finished.pop_front();
            }
            shared.finished.push_back((id, Arc::clone(&review)));
            Ok(review)
        };
        self.worker.run(job).await
    }
}

impl Shared {
    fn finished(&self, id: &GameId) -> Option<Arc<Review>> {
        let found = self.finished.iter().find(|(game, _)| game == id);
        found.map(|(_, review)| Arc::clone(review))
    }
}

fn lock(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::review::search_now;
    use crate::rules::{Position, RuleSet};

    fn game() -> Arc<Game> {
        let start = Position::from_fen("7k/5K2/p7/8/8/8/8/6R1[] w - - 0 1", RuleSet::Lichess);
        Arc::new(Game::from_uci(start.unwrap(), "g1g2 a6a5 g2h2").unwrap())
    }

    #[tokio::test]
    async fn a_game_is_searched_once_however_many_ask_for_it() {
        let searches = Arc::new(AtomicUsize::new(0));
        let counter = Arc::clone(&searches);
        let reviews = Reviews::new(Arc::new(move |engine, game, limits| {
            counter.fetch_add(1, Relaxed);
            search_now(engine, game, &limits.clone().nodes(500))
        }));
        let (game, [one, other]) = (game(), ["one", "other"].map(|id| id.parse().unwrap()));
        let alone = reviews.of(&one, &game).await.unwrap();
        let for_one = searches.swap(0, Relaxed);
        let (first, second) = tokio::join!(reviews.of(&other, &game), reviews.of(&other, &game));
        assert_eq!([first.unwrap(), second.unwrap()], [alone.clone(), alone]);
        assert_eq!(searches.load(Relaxed), for_one);
    }

    #[tokio::test]
    async fn a_review_whose_search_gave_up_is_not_kept() {
        let (reviews, id) = (
            Reviews::new(Arc::new(|_, _, _| None)),
            "one".parse().unwrap(),
        );
        assert!(reviews.of(&id, &game()).await.is_err());
        assert_eq!((reviews.finished(&id), reviews.progress(&id)), (None, None));
    }
}
