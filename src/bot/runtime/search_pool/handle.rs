//! Handing searches to the pool.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use tokio::sync::mpsc;

use super::schedule::SearchId;
use crate::bot::search::{SearchEvent, SearchRequest};
use crate::engine::{Engine, Report};

pub(super) type SearchListener = Arc<dyn Fn(SearchEvent) + Send + Sync>;

pub(super) enum PoolMessage {
    Add(SearchId, SearchRequest, SearchListener),
    PonderHit(SearchId),
    Cancel(SearchId),
    Games(usize),
    /// `None` if the search failed.
    Ended(SearchId, Option<(Report, Box<Engine>)>),
    /// The pages of the full-size table have been faulted in.
    TableReady,
}

/// Where searches are handed in.
#[derive(Clone)]
pub(in crate::bot) struct SearchPoolHandle {
    pool: mpsc::UnboundedSender<PoolMessage>,
    next_id: Arc<AtomicU64>,
}

impl SearchPoolHandle {
    pub(super) fn new(pool: mpsc::UnboundedSender<PoolMessage>) -> Self {
        let next_id = Arc::default();
        Self { pool, next_id }
    }

    /// Queues a search. `listener` is called from other threads, and must not block.
    pub fn submit(
        &self,
        request: SearchRequest,
        listener: impl Fn(SearchEvent) + Send + Sync + 'static,
    ) -> SearchHandle {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let pool = self.pool.clone();
        pool.send(PoolMessage::Add(id, request, Arc::new(listener)))
            .ok();
        SearchHandle { id, pool }
    }

    /// Says among how many real-time games the threads are to be divided.
    pub fn share_among(&self, games: usize) {
        self.pool.send(PoolMessage::Games(games)).ok();
    }
}

/// A queued or running search. Dropping it stops the search, so none outlives its game.
pub(in crate::bot) struct SearchHandle {
    id: SearchId,
    pool: mpsc::UnboundedSender<PoolMessage>,
}

impl SearchHandle {
    /// The opponent has played the move that this search was pondering on.
    pub fn ponder_hit(&self) {
        self.pool.send(PoolMessage::PonderHit(self.id)).ok();
    }
}

impl Drop for SearchHandle {
    fn drop(&mut self) {
        self.pool.send(PoolMessage::Cancel(self.id)).ok();
    }
}
