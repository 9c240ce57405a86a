//! Reads the state files, and saves each change, retrying until the write succeeds.

use std::collections::VecDeque;
use std::mem::discriminant;
use std::time::{Duration, Instant};

use tracing::warn;

use crate::context::{SessionContext, StoreCaller};
use crate::messages::{StoreReply, StoreRequest, StoredState};
use dropmate_lichess::ArenaId;

const RETRY: Duration = Duration::from_secs(5);

/// How long a stop waits for the stored list of arenas. A hung disk must not block the exit,
/// although an arena that is not left costs forfeits.
const ARENAS_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug, Default)]
pub(super) struct StateFiles {
    /// When to retry reading the state; `None` unless the last read failed.
    load_at: Option<Instant>,
    is_loaded: bool,
    /// Write coalescing: at most one pending save for each file, with its latest content.
    waiting: VecDeque<StoreRequest>,
    saving: Option<StoreRequest>,
    retry_at: Option<Instant>,
    /// Whether a failure has been logged, so that a broken disk causes one warning and not one for
    /// each attempt.
    is_failing: bool,
    arenas_deadline: Option<Instant>,
}

impl StateFiles {
    pub fn load(&mut self, cx: &mut SessionContext) {
        cx.store(StoreCaller::LoadState, StoreRequest::LoadState);
    }

    pub fn is_loaded(&self) -> bool {
        self.is_loaded
    }

    /// Whether no save is in flight. A failed save that awaits its retry does not count.
    pub fn is_idle(&self) -> bool {
        self.saving.is_none()
    }

    pub fn loaded(
        &mut self,
        reply: Result<StoreReply, String>,
        cx: &SessionContext,
    ) -> Option<Box<StoredState>> {
        if let Ok(StoreReply::State(state)) = reply {
            self.is_loaded = true;
            self.is_failing = false;
            return Some(state);
        }
        self.failed("read", &reply.err().unwrap_or_default());
        self.load_at = Some(cx.now() + RETRY);
        None
    }

    pub fn save(&mut self, request: StoreRequest, cx: &mut SessionContext) {
        // A save before the state files have been read would overwrite them, so it is dropped. The
        // lobby saves again once it has merged the stored state.
        let overwrites = !matches!(
            request,
            StoreRequest::SetArena(..) | StoreRequest::SaveMark(_) | StoreRequest::AddStudy(..)
        );
        if self.is_loaded || !overwrites {
            self.waiting.retain(|older| !is_same_file(older, &request));
            self.waiting.push_back(request);
            self.retry_at = None;
            self.advance_saves(cx);
        }
    }

    pub fn saved(&mut self, error: Option<String>, cx: &SessionContext) {
        let Some((request, error)) = self.saving.take().zip(error) else {
            self.is_failing &= !self.waiting.is_empty();
            return;
        };
        self.failed("save", &error);
        self.retry_at = Some(cx.now() + RETRY);
        if !self
            .waiting
            .iter()
            .any(|newer| is_same_file(newer, &request))
        {
            self.waiting.push_back(request);
        }
    }

    pub fn load_arenas(&mut self, cx: &mut SessionContext) {
        self.arenas_deadline = Some(cx.now() + ARENAS_TIMEOUT);
        cx.store(StoreCaller::LoadArenas, StoreRequest::LoadArenas);
    }

    pub fn arenas_loaded(&mut self, reply: Result<StoreReply, String>) -> Vec<ArenaId> {
        self.arenas_deadline = None;
        match reply {
            Ok(StoreReply::Arenas(arenas)) => arenas,
            failure => {
                let cause = failure.err().unwrap_or_default();
                warn!("an arena that was joined may go on pairing us: {cause}");
                Vec::new()
            }
        }
    }

    /// Starts any read or save that is due. Returns an empty list of arenas if the stored list is
    /// overdue.
    pub fn advance(&mut self, cx: &mut SessionContext) -> Option<Vec<ArenaId>> {
        if self.load_at.take_if(|at| cx.due(*at)).is_some() {
            self.load(cx);
        }
        self.advance_saves(cx);
        let is_overdue = self.arenas_deadline.is_some_and(|at| cx.due(at));
        is_overdue.then(|| self.arenas_loaded(Err("the disk does not answer".to_owned())))
    }

    fn advance_saves(&mut self, cx: &mut SessionContext) {
        if self.saving.is_none() && self.retry_at.is_none_or(|at| cx.due(at)) {
            // The study runs before login too, when the account's archive is not open yet.
            let is_ready =
                |request: &_| self.is_loaded || !matches!(request, StoreRequest::AddStudy(..));
            let next = self.waiting.iter().position(is_ready);
            self.saving = next.and_then(|index| self.waiting.remove(index));
            if let Some(request) = self.saving.clone() {
                cx.store(StoreCaller::SaveState, request);
            }
        }
    }

    fn failed(&mut self, verb: &str, error: &str) {
        if !std::mem::replace(&mut self.is_failing, true) {
            warn!("cannot {verb} the state for now: {error}");
        }
    }
}

fn is_same_file(one: &StoreRequest, other: &StoreRequest) -> bool {
    match (one, other) {
        (StoreRequest::SetArena(one, _), StoreRequest::SetArena(other, _)) => one == other,
        (StoreRequest::AddStudy(one, _), StoreRequest::AddStudy(other, _)) => one == other,
        _ => discriminant(one) == discriminant(other),
    }
}
