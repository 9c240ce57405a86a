//! Preemptible searches for the study, the advice and reviews. Each search waits in the session's
//! queue, is stopped when something more urgent needs the core, and is resumed later.

use std::ops::ControlFlow::{self, Break};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use super::event::{PoolEvent, PoolSender};
use crate::bot::{SearchId, Urgency};
use crate::engine::book::ResumableSearch;
use crate::engine::{Engine, Limits, Report};
use crate::rules::Game;

/// How often a search that waits for a core asks its owner whether it is still wanted.
const CHECK_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub struct CoreQueue {
    pool: PoolSender,
    next_id: Arc<AtomicU64>,
}

impl CoreQueue {
    pub(crate) fn new(pool: PoolSender) -> Self {
        let next_id = Arc::default();
        Self { pool, next_id }
    }

    /// Searches on this thread, whenever the bot can spare a core. Returns `None` once the bot has
    /// ended.
    ///
    /// `check` is called with each finished depth, and now and then with `None` during a wait. It may
    /// end the search with any result.
    pub fn search(
        &self,
        engine: &mut Engine,
        game: &Game,
        limits: &Limits,
        urgency: Urgency,
        mut check: impl FnMut(Option<&Report>) -> ControlFlow<Option<Report>>,
    ) -> Option<Report> {
        let mut search = ResumableSearch::new(limits);
        loop {
            let guard = QueueGuard {
                id: SearchId::Analysis(self.next_id.fetch_add(1, Ordering::Relaxed)),
                pool: &self.pool,
            };
            let (grant, granted) = mpsc::channel();
            (self.pool)(PoolEvent::CoreWanted(guard.id, urgency, grant));
            let control = loop {
                if let Break(result) = check(None) {
                    return result;
                }
                match granted.recv_timeout(CHECK_INTERVAL) {
                    Ok(control) => break control,
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => return None,
                }
            };
            let mut early = None;
            let report = engine.search(game, search.limits(), &control, |report| {
                if early.is_none() {
                    early = check(Some(report))
                        .break_value()
                        .inspect(|_| control.stop());
                }
            });
            let finished = search.finish_run(report, control.is_stopped());
            if let Some(result) = early.or(finished.map(Some)) {
                return result;
            }
        }
    }
}

/// Gives up a place in the queue when dropped, however the search ends.
struct QueueGuard<'a> {
    id: SearchId,
    pool: &'a PoolSender,
}

impl Drop for QueueGuard<'_> {
    fn drop(&mut self) {
        (self.pool)(PoolEvent::CoreReturned(self.id));
    }
}
