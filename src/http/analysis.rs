//! Searches that a viewer asks for. Each job has a thread of its own, and each of its searches waits
//! in the bot's queue, where it yields to every move.

use std::io;
use std::ops::ControlFlow::Continue;
use std::sync::Arc;

use tokio::sync::{Semaphore, oneshot};

use crate::bot::Urgency;
use crate::engine::{Engine, Limits, Report, search_thread};
use crate::rules::Game;
use crate::search_pool::CoreQueue;

/// Makes one search, and may block. It returns `None` once the bot has ended.
pub(super) type SearchFn = dyn Fn(&mut Engine, &Game, &Limits) -> Option<Report> + Send + Sync;

pub(super) fn queued_search(cores: CoreQueue) -> Arc<SearchFn> {
    Arc::new(move |engine, game, limits| {
        cores.search(engine, game, limits, Urgency::Analysis, |_| Continue(()))
    })
}

/// Runs jobs one after another, so that requests cannot pile up threads.
pub(super) struct Worker {
    search: Arc<SearchFn>,
    turn: Arc<Semaphore>,
}

impl Worker {
    pub(super) fn new(search: Arc<SearchFn>) -> Self {
        let turn = Arc::new(Semaphore::new(1));
        Self { search, turn }
    }

    /// A job that has begun runs to its end, even if the caller stops waiting.
    pub(super) async fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce(&SearchFn) -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let turn = Arc::clone(&self.turn).acquire_owned().await;
        let (search, (answer, answered)) = (Arc::clone(&self.search), oneshot::channel());
        search_thread().name("review".to_owned()).spawn(move || {
            answer.send(job(&*search)).ok();
            drop(turn);
        })?;
        (answered.await).unwrap_or_else(|_| Err(io::Error::other("the search failed")))
    }
}
