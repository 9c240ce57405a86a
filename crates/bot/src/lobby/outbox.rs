//! Outbox pattern: declines, cancels, aborts and arena withdrawals are sent one at a time, and
//! retried with back-off until the server answers.

use std::collections::VecDeque;
use std::time::Instant;

use tracing::{debug, warn};

use super::context::LobbyContext;
use super::messages::{LobbyRequest, OutboxRequest};
use super::slots::SlotHolder;
use crate::budget::Priority;
use dropmate_lichess::{ArenaId, ChallengeId, Error, GameId, UserId};

/// Load shedding: beyond this many, declines are dropped, which costs the challenger only a wait.
const MAX_WAITING: usize = 1000;

#[derive(Debug)]
struct OutboxEntry {
    request: OutboxRequest,
    /// A challenge that we have sent or accepted can become a game until its cancel or decline is
    /// confirmed, so it keeps its slot.
    slot: Option<SlotHolder>,
}

impl OutboxEntry {
    /// Whether a shutdown should wait for this request. A lost decline does no harm, unless we have
    /// accepted the challenge before.
    fn is_urgent(&self) -> bool {
        self.slot.is_some() || !matches!(self.request, OutboxRequest::Decline(..))
    }
}

#[derive(Debug)]
pub(super) struct Outbox {
    waiting: VecDeque<OutboxEntry>,
    /// The entry in flight, unless `forget` has dropped it.
    sent: Option<OutboxEntry>,
    in_flight: bool,
    /// Withdrawals that were refused, and when. The challenge may have become a game whose
    /// `gameStart` we missed, so it keeps its slot until the game list has been read.
    refused: Vec<(OutboxEntry, Instant)>,
    retry_at: Instant,
    failures: u32,
}

impl Outbox {
    pub fn new(now: Instant) -> Self {
        Self {
            waiting: VecDeque::new(),
            sent: None,
            in_flight: false,
            refused: Vec::new(),
            retry_at: now,
            failures: 0,
        }
    }

    pub fn push(&mut self, request: OutboxRequest) {
        match request {
            _ if self.all().any(|entry| entry.request == request) => {}
            OutboxRequest::Decline(..) if self.waiting.len() >= MAX_WAITING => {}
            OutboxRequest::Decline(..) => self.waiting.push_back(OutboxEntry {
                request,
                slot: None,
            }),
            _ => self.waiting.push_front(OutboxEntry {
                request,
                slot: None,
            }),
        }
    }

    /// Cancels or declines a challenge that holds a slot.
    pub fn withdraw(&mut self, request: OutboxRequest, slot: SlotHolder) {
        let slot = Some(slot);
        self.waiting.push_front(OutboxEntry { request, slot });
    }

    pub fn holders(&self) -> impl Iterator<Item = &SlotHolder> {
        let refused = self.refused.iter().map(|(entry, _)| entry);
        (self.all().chain(refused)).filter_map(|entry| entry.slot.as_ref())
    }

    /// Notes that the list of our games, asked for at this moment, has been read.
    pub fn games_listed(&mut self, asked: Instant) {
        self.refused.retain(|&(_, since)| asked < since);
    }

    /// Whether a slot is held until the list of our games has been read.
    pub fn needs_list(&self) -> bool {
        !self.refused.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.all().next().is_none()
    }

    pub fn has_urgent(&self) -> bool {
        self.all().any(OutboxEntry::is_urgent)
    }

    pub fn concerns(&self, id: &ChallengeId) -> bool {
        self.all()
            .any(|entry| challenge(&entry.request) == Some(id))
    }

    pub fn is_leaving(&self, arena: &ArenaId) -> bool {
        (self.all())
            .any(|entry| matches!(&entry.request, OutboxRequest::LeaveArena(id) if id == arena))
    }

    /// Whether the challenge `id` can still become a game, although we have given it up.
    pub fn may_become_game(&self, id: &ChallengeId) -> bool {
        let mut refused = self.refused.iter();
        self.concerns(id) || refused.any(|(entry, _)| challenge(&entry.request) == Some(id))
    }

    /// Whether a challenge of ours to `user` can still become a game, although we have given it up.
    pub fn is_cancelling(&self, user: &UserId) -> bool {
        let refused = self.refused.iter().map(|(entry, _)| entry);
        self.all().chain(refused).any(|entry| {
            let opponent = entry.slot.as_ref().and_then(|slot| slot.opponent.as_ref());
            matches!(entry.request, OutboxRequest::Cancel(_)) && opponent == Some(user)
        })
    }

    /// Drops a challenge's pending decline or cancel. Once it is a game, a cancel would abort it.
    pub fn forget(&mut self, game: &GameId) {
        let is_it =
            |entry: &OutboxEntry| challenge(&entry.request).is_some_and(|id| id.game() == *game);
        self.waiting.retain(|entry| !is_it(entry));
        self.refused.retain(|(entry, _)| !is_it(entry));
        self.sent.take_if(|entry| is_it(entry));
    }

    /// The server is back, so the back-off ends.
    pub fn reconnected(&mut self, now: Instant) {
        (self.retry_at, self.failures) = (now, 0);
    }

    /// Takes the reply to the request in flight. Returns that request, unless it will be retried or
    /// has been dropped.
    pub fn answered(
        &mut self,
        result: Result<(), Error>,
        cx: &LobbyContext,
    ) -> Option<OutboxRequest> {
        self.in_flight = false;
        let entry = self.sent.take()?;
        match (&result, &entry.request) {
            (
                Err(error @ (Error::Forbidden(_) | Error::Unauthorized(_))),
                OutboxRequest::LeaveArena(id),
            ) => {
                warn!("cannot withdraw from arena {id}: {error}");
            }
            (Err(error), request) => debug!("{request:?} failed: {error}"),
            (Ok(()), _) => {}
        }
        if result.as_ref().is_err_and(Error::is_transient) {
            let wait = cx.timings.command_retry * (1 << (self.failures / 4).min(3));
            (self.retry_at, self.failures) = (cx.now() + wait, self.failures + 1);
            self.waiting.push_back(entry);
            return None;
        }
        self.failures = 0;
        let request = entry.request.clone();
        if result.is_err() && entry.slot.is_some() {
            self.refused.push((entry, cx.now()));
        }
        Some(request)
    }

    pub fn advance(&mut self, cx: &mut LobbyContext) {
        if self.in_flight || self.waiting.is_empty() || !cx.due(self.retry_at) {
            return;
        }
        let paid = self.waiting.iter().position(|entry| {
            let priority = if entry.is_urgent() {
                Priority::High
            } else {
                Priority::Low
            };
            cx.try_send(LobbyRequest::Outbox(entry.request.clone()), priority)
        });
        self.sent = paid.and_then(|index| self.waiting.remove(index));
        self.in_flight = self.sent.is_some();
    }

    fn all(&self) -> impl Iterator<Item = &OutboxEntry> {
        self.waiting.iter().chain(&self.sent)
    }
}

fn challenge(request: &OutboxRequest) -> Option<&ChallengeId> {
    match request {
        OutboxRequest::Decline(id, _) | OutboxRequest::Cancel(id) => Some(id),
        OutboxRequest::Abort(_) | OutboxRequest::LeaveArena(_) => None,
    }
}
