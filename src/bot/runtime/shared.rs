//! What the tasks of a running bot have in common.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use tokio::sync::watch;
use tracing::warn;

use super::Voice;
use crate::bot::Timings;
use crate::bot::policy::level::Levels;
use crate::bot::runtime::search_pool::Cores;
use crate::bot::traffic::Traffic;
use crate::bot::view::Publisher;
use crate::lichess::{Client, Error, UserId};
use crate::settings::Settings;

/// No lock in here is held for longer than it takes to copy a few words.
pub(in crate::bot) struct Shared {
    pub me: UserId,
    pub client: Client,
    pub timings: Timings,
    pub cores: Cores,
    pub voice: Voice,
    pub publisher: Publisher,
    pub(super) settings: watch::Sender<Arc<Settings>>,
    pub(super) levels: watch::Sender<Arc<Levels>>,
    pub(super) traffic: Mutex<Traffic>,
}

impl Shared {
    pub fn settings(&self) -> Arc<Settings> {
        Arc::clone(&self.settings.borrow())
    }

    pub fn levels(&self) -> Arc<Levels> {
        Arc::clone(&self.levels.borrow())
    }

    pub fn traffic(&self) -> MutexGuard<'_, Traffic> {
        self.traffic.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_paused(&self) -> bool {
        Instant::now() < self.traffic().paused_until
    }

    /// Every reply passes through here, so that each request counts towards pacing, and a 429 on
    /// any of them pauses optional traffic.
    pub fn observe<T>(&self, result: Result<T, Error>) -> Result<T, Error> {
        self.traffic().requested(Instant::now());
        self.observe_move(result)
    }

    /// The same for a move, which was counted when it was sent.
    pub fn observe_move<T>(&self, result: Result<T, Error>) -> Result<T, Error> {
        if let Err(error @ Error::RateLimited { .. }) = &result {
            let was_paused = self.is_paused();
            let pause = self.traffic().failed(error, Instant::now());
            if let Some(pause) = pause.filter(|_| !was_paused) {
                warn!(
                    "rate limited: sending only what games need for {} s",
                    pause.as_secs()
                );
            }
            self.publisher.update(|all| all.counters.rate_limited += 1);
        }
        result
    }
}
