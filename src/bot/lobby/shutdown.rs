//! Graceful shutdown: when a bot that was asked to stop may exit.

use std::time::Instant;

use tracing::warn;

use super::context::LobbyContext;
use super::outbox::Outbox;

/// Cancels, aborts and withdrawals are retried for this many times `Timings::shutdown_grace`.
const URGENT_GRACE: u32 = 10;

#[derive(Debug)]
pub(super) struct Shutdown {
    /// Whether the server has told us of all our games. Early in a run it may not have yet.
    pub knows_all_games: bool,
    /// Since when no real-time game has been running.
    idle_since: Option<Instant>,
}

impl Shutdown {
    pub fn new(knows_all_games: bool) -> Self {
        Self {
            knows_all_games,
            idle_since: None,
        }
    }

    /// `is_busy`: a real-time game or challenge is open, or the game list or the stored arenas are
    /// still being read.
    pub fn may_exit(&mut self, is_busy: bool, outbox: &Outbox, cx: &mut LobbyContext) -> bool {
        if is_busy {
            self.idle_since = self.idle_since.filter(|_| !self.knows_all_games);
            return false;
        }
        if self.knows_all_games && outbox.is_empty() {
            return true;
        }
        let since = *self.idle_since.get_or_insert(cx.now());
        let patience = if outbox.has_urgent() { URGENT_GRACE } else { 1 };
        let gives_up = cx.due(since + cx.timings.shutdown_grace * patience);
        if gives_up && outbox.has_urgent() {
            warn!("the server does not answer; a challenge or an arena of ours may still be open");
        }
        gives_up
    }
}
