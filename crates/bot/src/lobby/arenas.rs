//! The arenas that we have joined. The server pairs a bot even when it is off, and each forfeit
//! counts towards a ban, so a stop or a pause withdraws from all of them.

use std::collections::BTreeSet;

use super::context::LobbyContext;
use super::messages::{LobbyAction, OutboxRequest};
use super::outbox::Outbox;
use dropmate_lichess::ArenaId;

#[derive(Debug, Default)]
pub(super) struct JoinedArenas {
    /// The arenas that we have joined, or that have paired us, during this run.
    seen: BTreeSet<ArenaId>,
    /// Whether the stored list of arenas is being read.
    loading: bool,
    leaving: bool,
}

impl JoinedArenas {
    pub fn paired(&mut self, id: ArenaId, outbox: &mut Outbox, cx: &mut LobbyContext) {
        if self.leaving {
            outbox.push(OutboxRequest::LeaveArena(id.clone()));
        }
        if self.seen.insert(id.clone()) {
            cx.act(LobbyAction::RememberArena(id));
        }
    }

    /// Notes a join. `dropmate join --leave` may have taken the arena off the stored list, so the
    /// arena is stored again.
    pub fn joined(&mut self, id: ArenaId, outbox: &mut Outbox, cx: &mut LobbyContext) {
        self.seen.remove(&id);
        self.paired(id, outbox, cx);
    }

    pub fn leave_all(&mut self, outbox: &mut Outbox, cx: &mut LobbyContext) {
        (self.leaving, self.loading) = (true, true);
        cx.act(LobbyAction::LoadArenas);
        (self.seen.iter()).for_each(|id| outbox.push(OutboxRequest::LeaveArena(id.clone())));
    }

    /// Ends a pause. The bot does not rejoin the arenas that it left, and stores one again only if
    /// that arena pairs us.
    pub fn resume(&mut self) {
        *self = Self::default();
    }

    pub fn loaded(&mut self, stored: Vec<ArenaId>, outbox: &mut Outbox) {
        self.loading = false;
        if !self.leaving {
            return;
        }
        let unseen = stored.into_iter().filter(|id| !self.seen.contains(id));
        unseen.for_each(|id| outbox.push(OutboxRequest::LeaveArena(id)));
    }

    pub fn is_loading(&self) -> bool {
        self.loading
    }
}
