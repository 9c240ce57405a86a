//! Challenges to us: declining, queueing and accepting.

use std::time::{Duration, Instant};

use tracing::{info, warn};

use super::context::LobbyContext;
use super::deferred::{Crossing, DeferredChallenges};
use super::messages::{LobbyAction, LobbyRequest, OutboxRequest};
use super::outbox::Outbox;
use super::outgoing::OutgoingChallenges;
use super::recent::Recent;
use super::slots::{NoRoom, Occupancy, SlotHolder};
use crate::budget::{Priority, move_rate};
use crate::policy::challenge::{DeclineCause, check_filters};
use crate::policy::colors::ColorHistory;
use crate::policy::controls::Controls;
use crate::policy::farming::RecentBotChallenges;
use crate::policy::queue::{ChallengeQueue, replaces};
use crate::scoresheet::Participant;
use crate::view::Queued;
use dropmate_lichess::{
    Challenge, ChallengeId, DeclineReason, Error, GameId, GameInfo, Player, UserId,
};

const DAILY_CAP: &str = "Lichess's daily cap on games against bots";
const CROSSED: &str = "it has crossed our own challenge";

/// The state of the lobby's other parts that accepting or declining a challenge needs.
pub(super) struct Admission<'a> {
    pub me: &'a UserId,
    pub occupancy: Occupancy,
    pub outgoing: &'a OutgoingChallenges,
    pub rating: Option<i32>,
    pub stopping: bool,
    pub controls: &'a Controls,
    pub outbox: &'a mut Outbox,
}

impl Admission<'_> {
    /// The state of our own challenge to the sender, if both are real-time ones between bots.
    fn crossing(&self, challenge: &Challenge, now: Instant) -> Option<Crossing> {
        let can_cross = challenge.is_from_bot() && !challenge.is_correspondence();
        let user = challenge.challenger_id().filter(|_| can_cross)?;
        (self.outgoing.crossing(user, now))
            .or_else(|| self.outbox.is_cancelling(user).then_some(Crossing::Open))
    }

    /// Why even a challenge that passes the filters is declined: a block, a stop or a pause.
    fn veto(&self, challenge: &Challenge) -> Option<DeclineCause> {
        let (reason, cause) =
            if let Some(list) = self.controls.blocked_by(challenge.challenger_id()) {
                (DeclineReason::Generic, list)
            } else if self.stopping {
                (DeclineReason::Later, "the bot is stopping")
            } else if self.controls.paused {
                (DeclineReason::Later, "the bot is paused")
            } else {
                return None;
            };
        let setting = cause.to_owned();
        Some(DeclineCause { reason, setting })
    }

    /// Why a challenge is declined, if it is. `with_user` counts the challenger's games and other
    /// challenges, as in [`check_filters`].
    fn refusal(
        &self,
        challenge: &Challenge,
        with_user: usize,
        cx: &LobbyContext,
    ) -> Option<DeclineCause> {
        let filtered = check_filters(cx.settings, challenge, self.rating, with_user).err();
        // A block comes before the filters, whose reasons would invite the user to try other terms.
        if self.controls.blocks(challenge.challenger_id()) {
            self.veto(challenge)
        } else {
            filtered.or_else(|| self.veto(challenge))
        }
    }
}

/// A challenge that holds a slot until its game starts.
#[derive(Debug)]
struct AcceptedChallenge {
    challenge: Challenge,
    slot: SlotHolder,
    expires: Instant,
    /// When to check the game list, in case the `gameStart` was missed.
    check_at: Instant,
    retry_at: Option<Instant>,
    /// Whether an accept may have arrived although it seemed to fail.
    may_have_arrived: bool,
}

#[derive(Debug)]
pub(super) struct IncomingChallenges {
    queue: ChallengeQueue,
    /// Queued challenges that a new event stream has yet to replay.
    unconfirmed: Vec<ChallengeId>,
    deferred: DeferredChallenges,
    /// Oldest first.
    accepted: Vec<AcceptedChallenge>,
    answered: Recent<ChallengeId>,
    from_bots: RecentBotChallenges,
    colors: ColorHistory,
    /// The daily cap: the server allows us no games against bots before this moment.
    capped_until: Instant,
}

impl IncomingChallenges {
    pub fn new(now: Instant) -> Self {
        Self {
            queue: ChallengeQueue::default(),
            unconfirmed: Vec::new(),
            deferred: DeferredChallenges::default(),
            accepted: Vec::new(),
            answered: Recent::default(),
            from_bots: RecentBotChallenges::default(),
            colors: ColorHistory::default(),
            capped_until: now,
        }
    }

    pub fn holders(&self) -> impl Iterator<Item = &SlotHolder> {
        self.accepted.iter().map(|accepted| &accepted.slot)
    }

    pub fn queued(&self) -> Vec<Queued> {
        let show = |challenge: &Challenge| Queued {
            challenger: challenger(challenge),
            time_control: challenge.time_control,
            rated: challenge.rated,
        };
        self.queue.iter().map(show).collect()
    }

    /// A new event stream replays every open challenge. So earlier answers are forgotten, and
    /// queued challenges are unconfirmed until they are replayed.
    pub fn reconnected(&mut self) {
        self.answered = Recent::default();
        self.unconfirmed = self.queue.iter().map(|queued| queued.id.clone()).collect();
    }

    /// The replay is over, so the queued challenges that it left out are gone.
    pub fn replay_ended(&mut self) {
        for id in std::mem::take(&mut self.unconfirmed) {
            self.queue.remove(&id);
        }
    }

    pub fn challenged(
        &mut self,
        challenge: Challenge,
        lobby: &mut Admission,
        cx: &mut LobbyContext,
    ) {
        let id = &challenge.id;
        self.unconfirmed.retain(|other| other != id);
        if self.answered.contains(id) || self.accepted.iter().any(|held| held.challenge.id == *id) {
            return;
        }
        if challenge.is_offline() && !challenge.is_correspondence() {
            self.queue.remove(id);
            self.deferred.remove(id);
            return self.decline_for_now(&challenge, "its sender has left", lobby.outbox);
        }
        if self.deferred.contains(id) || self.queue.iter().any(|other| other.id == *id) {
            return;
        }
        self.deferred.remove_replaced_by(&challenge);
        let replaced = self.queue.iter().find(|older| replaces(&challenge, older));
        let replaced = replaced.map(|older| older.id.clone());
        self.admit(challenge, lobby, cx);
        if let Some(id) = replaced {
            info!(challenge = %id, "replaced by its sender");
            self.queue.remove(&id);
            self.answered.insert(id);
        }
    }

    /// Declines, defers, queues or accepts a new challenge.
    fn admit(&mut self, challenge: Challenge, lobby: &mut Admission, cx: &mut LobbyContext) {
        let (id, user) = (&challenge.id, challenge.challenger_id());
        let queued = (self.queue.iter())
            .filter(|other| other.challenger_id() == user && !replaces(&challenge, other));
        let with_user = lobby.occupancy.held_by(user) + queued.count();
        let crossing = lobby.crossing(&challenge, cx.now());
        // The sender's slots that may yet come free, since their challenges are not settled.
        let replaced = accepted_before(&self.accepted, &challenge);
        let unsettled = replaced + usize::from(crossing == Some(Crossing::Open));
        let budget = &cx.network.budget;
        let room = lobby.occupancy.admits(&challenge, cx.settings, budget);
        let accepted = self.accepted.iter().map(|held| &held.challenge);
        let unfair =
            (self.colors).refusal(&cx.settings.challenge, &challenge, accepted, cx.wall_clock);
        if let Some(refusal) = lobby.refusal(&challenge, with_user.saturating_sub(unsettled), cx) {
            self.decline(&challenge, &refusal, lobby.outbox);
        } else if crossing == Some(Crossing::Accepted) {
            self.decline_for_now(&challenge, CROSSED, lobby.outbox);
        } else if crossing == Some(Crossing::Open) {
            info!(challenge = %id, "deferring {}: {CROSSED}", describe(&challenge));
            self.deferred.push_crossed(challenge, lobby.me, cx);
        } else if replaced > 0
            && (room.is_err()
                || unfair.is_some()
                || lobby.refusal(&challenge, with_user, cx).is_some())
        {
            self.deferred.push_replacement(challenge);
        } else if let Some(refusal) = unfair {
            self.decline(&challenge, &refusal, lobby.outbox);
        } else if room == Err(NoRoom::Arena) {
            self.decline_for_now(&challenge, &NoRoom::Arena.to_string(), lobby.outbox);
        } else if challenge.is_from_bot() && cx.now() < self.capped_until {
            self.decline_for_now(&challenge, DAILY_CAP, lobby.outbox);
        } else if !budget.can_carry(move_rate(challenge.time_control)) {
            let refusal = DeclineCause {
                reason: DeclineReason::TooFast,
                setting: "lichess.requests_per_minute cannot carry its moves".to_owned(),
            };
            self.decline(&challenge, &refusal, lobby.outbox);
        } else if !(self.from_bots).admit(&cx.settings.challenge, &challenge, cx.now()) {
            self.decline_for_now(
                &challenge,
                "challenge.max_recent_bot_challenges",
                lobby.outbox,
            );
        } else if let Err(no_room) = room {
            self.enqueue(challenge, no_room, lobby.outbox, cx);
        } else if cx.try_send(LobbyRequest::Accept(id.clone()), Priority::Normal) {
            self.reserve(challenge, lobby, cx);
        } else {
            self.enqueue(challenge, NoRoom::Requests, lobby.outbox, cx);
        }
    }

    /// Answers the deferred challenges whose wait is over.
    pub fn serve_deferred(&mut self, lobby: &mut Admission, cx: &mut LobbyContext) {
        for challenge in self.deferred.take_declined(cx) {
            self.decline_for_now(&challenge, CROSSED, lobby.outbox);
        }
        let must_wait = |challenge: &Challenge| {
            lobby.crossing(challenge, cx.now()) == Some(Crossing::Open)
                || accepted_before(&self.accepted, challenge) > 0
        };
        for challenge in self.deferred.take_ready(must_wait) {
            self.admit(challenge, lobby, cx);
        }
    }

    /// Declines what has waited too long, and while `connected` accepts what now has room.
    pub fn serve_queue(&mut self, connected: bool, lobby: &mut Admission, cx: &mut LobbyContext) {
        let settings = cx.settings;
        for challenge in self.queue.expire(&settings.challenge, cx.now()) {
            self.decline_for_now(&challenge, "challenge.queue_time", lobby.outbox);
        }
        if let Some(expiry) = self.queue.next_expiry(&settings.challenge) {
            cx.due(expiry);
        }
        while let Some(challenge) = self.queue.pop(|challenge| {
            connected
                && !self.unconfirmed.contains(&challenge.id)
                && (lobby
                    .occupancy
                    .admits(challenge, settings, &cx.network.budget))
                .is_ok()
                && cx.try_send(LobbyRequest::Accept(challenge.id.clone()), Priority::Normal)
        }) {
            self.reserve(challenge, lobby, cx);
        }
    }

    /// Asks once for the names that queued challenges came without.
    pub fn ask_for_names(&mut self, cx: &mut LobbyContext) {
        let ids: Vec<_> = self.queue.unnamed().cloned().collect();
        if !ids.is_empty() && cx.try_send(LobbyRequest::Users(ids), Priority::Low) {
            self.queue.names_asked();
        }
    }

    pub fn users_named(&mut self, users: &[Player]) {
        users.iter().for_each(|user| self.queue.name(user));
    }

    pub fn recheck_queue(&mut self, lobby: &mut Admission, cx: &LobbyContext) {
        let refused = (self.queue.iter())
            .filter_map(|challenge| Some((challenge.clone(), lobby.refusal(challenge, 0, cx)?)));
        for (challenge, refusal) in refused.collect::<Vec<_>>() {
            self.queue.remove(&challenge.id);
            self.decline(&challenge, &refusal, lobby.outbox);
        }
    }

    pub fn accept_failed(
        &mut self,
        id: &ChallengeId,
        error: &Error,
        lobby: &mut Admission,
        cx: &LobbyContext,
    ) {
        let Some(index) = self
            .accepted
            .iter()
            .position(|held| held.challenge.id == *id)
        else {
            return;
        };
        warn!(challenge = %id, "accepting failed: {error}");
        let held = &mut self.accepted[index];
        let is_limit = matches!(error, Error::RateLimited { .. });
        held.may_have_arrived |= error.may_have_arrived();
        if error.is_transient()
            && error.daily_cap().is_none()
            && (held.may_have_arrived || !is_limit)
        {
            held.retry_at = Some(cx.now() + cx.timings.command_retry);
            return;
        }
        // An earlier accept may have arrived, which would explain this refusal. Keep the slot until
        // the game starts or the reservation expires.
        if held.may_have_arrived && !is_limit {
            return;
        }
        let challenge = self.accepted.remove(index).challenge;
        if error.daily_cap().is_some() {
            self.decline_for_now(&challenge, DAILY_CAP, lobby.outbox);
        } else if is_limit && let Some(veto) = lobby.veto(&challenge) {
            self.decline(&challenge, &veto, lobby.outbox);
        } else if is_limit {
            self.enqueue(challenge, NoRoom::Requests, lobby.outbox, cx);
        } else {
            self.answered.insert(challenge.id);
        }
    }

    /// Retries failed accepts, and declines accepted challenges that have expired or been vetoed.
    /// Returns whether a `gameStart` is overdue, so that the game list should be checked.
    pub fn follow_up(&mut self, lobby: &mut Admission, cx: &mut LobbyContext) -> bool {
        let ended = self.accepted.extract_if(.., |held| {
            let never_arrived = held.retry_at.is_some() && !held.may_have_arrived;
            (never_arrived && lobby.veto(&held.challenge).is_some()) || cx.due(held.expires)
        });
        for held in ended.collect::<Vec<_>>() {
            // The challenge may still be open, so it is declined. It keeps its slot until then,
            // since an accept may be in flight.
            let refusal = (lobby.veto(&held.challenge))
                .unwrap_or_else(|| for_now("no game came of accepting it"));
            let decline = self.answer(&held.challenge, &refusal);
            lobby.outbox.withdraw(decline, held.slot);
        }
        let mut overdue = false;
        for held in &mut self.accepted {
            overdue |= cx.start_check_due(&mut held.check_at);
            let accept = || LobbyRequest::Accept(held.challenge.id.clone());
            (held.retry_at).take_if(|at| cx.due(*at) && cx.try_send(accept(), Priority::Normal));
        }
        overdue
    }

    pub fn reach_daily_cap(&mut self, wait: Duration, outbox: &mut Outbox, now: Instant) {
        warn!(
            "no more games against bots for {} s: {DAILY_CAP}",
            wait.as_secs()
        );
        self.capped_until = now + wait;
        while let Some(challenge) = self.queue.pop(Challenge::is_from_bot) {
            self.decline_for_now(&challenge, DAILY_CAP, outbox);
        }
    }

    /// A challenge has been declined or withdrawn.
    pub fn closed(&mut self, id: &ChallengeId) {
        self.deferred.remove(id);
        let queued = self.queue.remove(id);
        if self.take(|other, _| other == Some(id)).is_some() || queued.is_some() {
            info!(challenge = %id, "withdrawn");
        }
        self.answered.insert(id.clone());
    }

    /// Removes the first accepted challenge that matches `wanted`, and returns its slot.
    pub fn take(
        &mut self,
        wanted: impl Fn(Option<&ChallengeId>, &SlotHolder) -> bool,
    ) -> Option<SlotHolder> {
        let index =
            (self.accepted.iter()).position(|held| wanted(Some(&held.challenge.id), &held.slot))?;
        let held = self.accepted.remove(index);
        self.answered.insert(held.challenge.id);
        Some(held.slot)
    }

    /// Call this before the game takes its challenge's slot.
    pub fn game_started(&mut self, game: &GameInfo, cx: &mut LobbyContext) {
        self.queue.pop(|challenge| challenge.id.game() == game.id);
        self.deferred.game_started(game, cx.now());
        let mut accepted = self.accepted.iter().map(|held| &held.challenge);
        if let Some(challenge) = accepted.find(|challenge| challenge.id.game() == game.id)
            && self.colors.game_started(challenge, cx.wall_clock)
        {
            self.save_colors(cx);
        }
    }

    pub fn game_aborted(&mut self, game: &GameId, cx: &mut LobbyContext) {
        if self.colors.game_aborted(game) {
            self.save_colors(cx);
        }
    }

    pub fn restore(&mut self, colors: ColorHistory, cx: &mut LobbyContext) {
        if self.colors.restore(colors) {
            self.save_colors(cx);
        }
    }

    fn save_colors(&self, cx: &mut LobbyContext) {
        cx.act(LobbyAction::SaveColors(self.colors.clone()));
    }

    fn reserve(&mut self, challenge: Challenge, lobby: &mut Admission, cx: &mut LobbyContext) {
        info!(challenge = %challenge.id, "accepting {}", describe(&challenge));
        let slot = SlotHolder::new(challenge.challenger.as_ref(), &challenge);
        lobby.occupancy.holders.push(slot.clone());
        let (check_at, expires) = (
            cx.now() + cx.timings.start_wait,
            cx.now() + cx.timings.reservation,
        );
        cx.due(check_at.min(expires));
        self.accepted.push(AcceptedChallenge {
            challenge,
            slot,
            expires,
            check_at,
            retry_at: None,
            may_have_arrived: false,
        });
    }

    fn enqueue(
        &mut self,
        challenge: Challenge,
        cause: NoRoom,
        outbox: &mut Outbox,
        cx: &LobbyContext,
    ) {
        let (id, description) = (challenge.id.clone(), describe(&challenge));
        match self.queue.push(&cx.settings.challenge, challenge, cx.now()) {
            Some(last) if last.id == id => {
                self.decline_for_now(&last, &format!("challenge.queue_size, and {cause}"), outbox);
            }
            last => {
                info!(challenge = %id, "queueing {description}: {cause}");
                if let Some(last) = last {
                    self.decline_for_now(&last, "challenge.queue_size", outbox);
                }
            }
        }
    }

    fn decline_for_now(&mut self, challenge: &Challenge, cause: &str, outbox: &mut Outbox) {
        self.decline(challenge, &for_now(cause), outbox);
    }

    fn decline(&mut self, challenge: &Challenge, refusal: &DeclineCause, outbox: &mut Outbox) {
        outbox.push(self.answer(challenge, refusal));
    }

    /// Notes that a challenge is declined, and returns the decline request for the outbox.
    fn answer(&mut self, challenge: &Challenge, refusal: &DeclineCause) -> OutboxRequest {
        info!(challenge = %challenge.id, "declining {}: {refusal}", describe(challenge));
        self.answered.insert(challenge.id.clone());
        OutboxRequest::Decline(challenge.id.clone(), refusal.reason)
    }
}

/// How many of the `accepted` challenges the server drops for `newer`, unless our accept came first.
fn accepted_before(accepted: &[AcceptedChallenge], newer: &Challenge) -> usize {
    (accepted
        .iter()
        .filter(|older| replaces(newer, &older.challenge)))
    .count()
}

fn for_now(cause: &str) -> DeclineCause {
    DeclineCause {
        reason: DeclineReason::Later,
        setting: cause.to_owned(),
    }
}

fn challenger(challenge: &Challenge) -> Participant {
    (&challenge.challenger.clone().unwrap_or_default()).into()
}

fn describe(challenge: &Challenge) -> String {
    format!(
        "{}, {} {} {}",
        challenger(challenge),
        challenge.time_control,
        if challenge.rated { "rated" } else { "casual" },
        challenge.variant.key(),
    )
}
