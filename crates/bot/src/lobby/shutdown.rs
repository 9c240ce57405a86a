//! Graceful shutdown: when a bot that was asked to stop may exit.

use std::time::Instant;

use tracing::warn;

use super::context::LobbyContext;
use super::outbox::Outbox;

/// Everything but declines is retried for this many times `Timings::shutdown_grace`.
const URGENT_GRACE: u32 = 10;

#[derive(Debug, Default)]
pub(super) struct Shutdown {
    /// Exit must wait for a game list that was requested at or after this moment, because an
    /// earlier `gameStart` may have been missed. That can happen right after start-up, or just
    /// before a withdrawal.
    list_required_after: Option<Instant>,
    /// Since when no real-time game has been running.
    idle_since: Option<Instant>,
}

impl Shutdown {
    pub fn require_game_list(&mut self, now: Instant) {
        self.list_required_after = Some(now);
    }

    pub fn needs_list(&self) -> bool {
        self.list_required_after.is_some()
    }

    /// Notes that the list of our games, asked for at this moment, has been read.
    pub fn games_listed(&mut self, asked: Instant) {
        self.list_required_after.take_if(|until| *until <= asked);
    }

    /// `is_busy`: a real-time game or challenge is open, or the stored arenas are still being read.
    pub fn may_exit(&mut self, is_busy: bool, outbox: &Outbox, cx: &mut LobbyContext) -> bool {
        if is_busy {
            self.idle_since = None;
            return false;
        }
        if !self.needs_list() && outbox.is_empty() {
            return true;
        }
        let since = *self.idle_since.get_or_insert(cx.now());
        let is_urgent = outbox.has_urgent() || self.needs_list();
        let patience = if is_urgent { URGENT_GRACE } else { 1 };
        let gives_up = cx.due(since + cx.timings.shutdown_grace * patience);
        if gives_up && is_urgent {
            warn!(
                "the server does not answer; a game, a challenge or an arena of ours may still be open"
            );
        }
        gives_up
    }
}
