//! Challenges from us: those of matchmaking, and those that other programs send with our token.

use std::time::{Duration, Instant};

use tracing::{debug, info, warn};

use super::context::LobbyContext;
use super::messages::{Duty, LobbyAction, LobbyRequest};
use super::outbox::Outbox;
use super::recent::Recent;
use super::slots::SlotHolder;
use crate::bot::budget::{Priority, RequestKind, move_rate};
use crate::bot::policy::controls::Controls;
use crate::bot::policy::matchmaking::{ChallengeOutcome, Matchmaker, MatchmakingState, Proposal};
use crate::lichess::{Account, Challenge, ChallengeId, DeclineReason, Error, GameId};

/// A challenge of ours that holds a slot until it is answered.
#[derive(Debug)]
struct SentChallenge {
    /// `None` until the server's reply or event gives the new challenge's id.
    id: Option<ChallengeId>,
    slot: SlotHolder,
    /// What matchmaking asked for, if the challenge comes from there.
    offer: Option<Proposal>,
    expires: Instant,
    /// When to ask the server whether the game has started without our hearing of it.
    check_at: Instant,
}

#[derive(Debug)]
enum Seeking {
    Idle,
    AskingForBots,
    /// The online bots, until the budget has room for a challenge to one of them.
    Choosing(Vec<Account>),
}

#[derive(Debug)]
pub(super) struct OutgoingChallenges {
    /// Oldest first.
    sent: Vec<SentChallenge>,
    closed: Recent<ChallengeId>,
    matchmaker: Matchmaker,
    seeking: Seeking,
    rng: fastrand::Rng,
}

impl OutgoingChallenges {
    pub fn new(rng: fastrand::Rng) -> Self {
        Self {
            sent: Vec::new(),
            closed: Recent::default(),
            matchmaker: Matchmaker::default(),
            seeking: Seeking::Idle,
            rng,
        }
    }

    pub fn restore(&mut self, stored: MatchmakingState, cx: &mut LobbyContext) {
        let has_news = *self.matchmaker.memory() != MatchmakingState::default();
        self.matchmaker.restore(stored);
        if has_news {
            self.save(cx);
        }
    }

    pub fn holders(&self) -> impl Iterator<Item = &SlotHolder> {
        self.sent.iter().map(|sent| &sent.slot)
    }

    /// Runs matchmaking. `idle` is how long we have had no game, if we want one.
    pub fn seek(
        &mut self,
        idle: Option<Duration>,
        me: &Account,
        controls: &Controls,
        cx: &mut LobbyContext,
    ) {
        match (&mut self.seeking, idle) {
            (Seeking::Idle, Some(idle)) => {
                let wait = self
                    .matchmaker
                    .wait(&cx.settings.matchmaking, idle, cx.wall_clock);
                if wait.is_some_and(|wait| cx.due(cx.now() + wait))
                    && cx.try_send(LobbyRequest::Bots, Priority::Low)
                {
                    self.seeking = Seeking::AskingForBots;
                }
            }
            (Seeking::Choosing(bots), Some(_)) => {
                if (cx.network.budget).allows(
                    RequestKind::Matchmaking,
                    Priority::Low,
                    &mut cx.alarm,
                ) {
                    bots.retain(|bot| !controls.blocked.contains(&bot.id));
                    let offer = (self.matchmaker).choose(
                        cx.settings,
                        me,
                        bots,
                        &mut self.rng,
                        cx.wall_clock,
                    );
                    let online = bots.len();
                    self.seeking = Seeking::Idle;
                    match offer {
                        Some(offer) => self.challenge(offer, cx),
                        None => debug!("none of the {online} online bots is a match"),
                    }
                    if self.sent.is_empty() {
                        self.seek(idle, me, controls, cx);
                    }
                }
            }
            (Seeking::Choosing(_), None) => self.seeking = Seeking::Idle,
            (Seeking::Idle, None) | (Seeking::AskingForBots, _) => {}
        }
    }

    pub fn bots_listed(&mut self, bots: Result<Vec<Account>, Error>) {
        let bots = bots.inspect_err(|error| warn!("cannot list the online bots: {error}"));
        self.seeking = Seeking::Choosing(bots.unwrap_or_default());
    }

    pub fn create_failed(&mut self, error: &Error, cx: &mut LobbyContext) {
        warn!("our challenge failed: {error}");
        // If the request may have arrived, keep the slot: the event stream would then echo it.
        if !error.may_have_arrived() {
            self.take(
                |id, _| id.is_none(),
                Some(&ChallengeOutcome::from(error)),
                cx,
            );
        }
    }

    /// Records a challenge from our account. The HTTP reply, the stream's echo and the opponent's
    /// answer come in any order. Returns whether it is new and was sent by another program.
    pub fn echoed(&mut self, challenge: &Challenge, cx: &mut LobbyContext) -> bool {
        if self.knows(&challenge.id) || self.assign_id(challenge) {
            return false;
        }
        info!(challenge = %challenge.id, "holding a slot for our challenge to {}", recipient(challenge));
        let slot = SlotHolder::new(challenge.dest_user.as_ref(), challenge);
        self.reserve(
            Some(challenge.id.clone()),
            slot,
            None,
            cx.timings.reservation,
            cx,
        );
        true
    }

    /// A challenge of ours has been declined or withdrawn.
    pub fn closed(&mut self, challenge: &Challenge, declined: bool, cx: &mut LobbyContext) {
        let id = &challenge.id;
        if !self.knows(id) {
            self.assign_id(challenge);
        }
        let reason = challenge.decline_reason.unwrap_or(DeclineReason::Generic);
        let answer = declined.then_some(ChallengeOutcome::Declined(Some(reason)));
        match self.take(|other, _| other == Some(id), answer.as_ref(), cx) {
            Some(_) if declined => {
                info!(challenge = %id, "{} declined our challenge: {reason}", recipient(challenge))
            }
            Some(_) => info!(challenge = %id, "withdrawn"),
            None => self.closed.insert(id.clone()),
        }
    }

    /// Cancels challenges that get no answer or are no longer wanted. Returns whether a game may
    /// have started without our hearing of it.
    pub fn follow_up(
        &mut self,
        stopping: bool,
        controls: &Controls,
        outbox: &mut Outbox,
        cx: &mut LobbyContext,
    ) -> bool {
        // The controls bind matchmaking, and leave alone what the operator has sent by hand.
        let is_unwanted = |sent: &SentChallenge| {
            let is_barred = controls.paused || controls.blocks(sent.slot.opponent.as_ref());
            stopping || (is_barred && sent.offer.is_some())
        };
        let ended = (self.sent).extract_if(.., |sent| {
            (is_unwanted(sent) && sent.id.is_some()) || cx.due(sent.expires)
        });
        for sent in ended.collect::<Vec<_>>() {
            let outcome = (!is_unwanted(&sent)).then_some(&ChallengeOutcome::Unanswered);
            let Some(id) = sent.id else { continue };
            self.closed.insert(id.clone());
            // A correspondence challenge, sent by another program, is left open.
            if sent.slot.is_realtime() {
                info!(challenge = %id, "cancelling our unanswered challenge");
                outbox.withdraw(Duty::Cancel(id), sent.slot);
                self.record_outcome(sent.offer.as_ref(), outcome, cx);
            }
        }
        let mut overdue = false;
        for sent in &mut self.sent {
            overdue |= cx.start_check_due(&mut sent.check_at);
        }
        overdue
    }

    /// Removes the first challenge that matches `wanted`, tells the matchmaker its `answer`, and
    /// returns its slot.
    pub fn take(
        &mut self,
        wanted: impl Fn(Option<&ChallengeId>, &SlotHolder) -> bool,
        answer: Option<&ChallengeOutcome>,
        cx: &mut LobbyContext,
    ) -> Option<SlotHolder> {
        let index = (self.sent.iter()).position(|sent| wanted(sent.id.as_ref(), &sent.slot))?;
        let sent = self.sent.remove(index);
        sent.id.into_iter().for_each(|id| self.closed.insert(id));
        self.record_outcome(sent.offer.as_ref(), answer, cx);
        Some(sent.slot)
    }

    pub fn bot_game_started(&mut self, id: &GameId, cx: &mut LobbyContext) {
        self.matchmaker.bot_game_started(id, cx.wall_clock);
        self.save(cx);
    }

    pub fn reach_daily_cap(&mut self, wait: Duration, cx: &mut LobbyContext) {
        self.matchmaker.capped(wait, cx.wall_clock);
        self.save(cx);
    }

    fn challenge(&mut self, offer: Proposal, cx: &mut LobbyContext) {
        let time_control = offer.challenge().time_control;
        if !cx.network.budget.can_carry(move_rate(time_control)) {
            return warn!(
                "matchmaking skips {time_control}: lichess.requests_per_minute cannot carry its moves"
            );
        }
        self.save(cx);
        if cx.try_send(LobbyRequest::Create(offer.clone()), Priority::Low) {
            let mode = if offer.rated { "rated" } else { "casual" };
            info!("challenging {} to {time_control} {mode}", offer.user);
            let slot = SlotHolder {
                opponent: Some(offer.user.clone()),
                is_bot: true,
                time_control,
            };
            let time = cx
                .settings
                .matchmaking
                .answer_time
                .min(cx.timings.reservation);
            self.reserve(None, slot, Some(offer), time, cx);
        }
    }

    fn reserve(
        &mut self,
        id: Option<ChallengeId>,
        slot: SlotHolder,
        offer: Option<Proposal>,
        time: Duration,
        cx: &mut LobbyContext,
    ) {
        let (check_at, expires) = (cx.now() + 3 * cx.timings.start_wait, cx.now() + time);
        cx.due(check_at.min(expires));
        self.sent.push(SentChallenge {
            id,
            slot,
            offer,
            expires,
            check_at,
        });
    }

    fn knows(&self, id: &ChallengeId) -> bool {
        self.closed.contains(id) || self.sent.iter().any(|sent| sent.id.as_ref() == Some(id))
    }

    /// Returns whether `challenge` is the one that we are creating, and if so notes its id.
    fn assign_id(&mut self, challenge: &Challenge) -> bool {
        let user = (challenge.dest_user.as_ref()).and_then(|user| user.id.as_ref());
        let is_it = |sent: &&mut SentChallenge| {
            sent.id.is_none() && user.is_none_or(|user| sent.slot.opponent.as_ref() == Some(user))
        };
        let sent = self.sent.iter_mut().find(is_it);
        (sent.map(|sent| sent.id = Some(challenge.id.clone()))).is_some()
    }

    fn record_outcome(
        &mut self,
        offer: Option<&Proposal>,
        answer: Option<&ChallengeOutcome>,
        cx: &mut LobbyContext,
    ) {
        if let Some((offer, answer)) = offer.zip(answer) {
            self.matchmaker.answered(offer, answer, cx.wall_clock);
            self.save(cx);
        }
    }

    fn save(&self, cx: &mut LobbyContext) {
        cx.act(LobbyAction::SaveMatchmaking(
            self.matchmaker.memory().clone(),
        ));
    }
}

fn recipient(challenge: &Challenge) -> String {
    challenge
        .dest_user
        .clone()
        .unwrap_or_default()
        .display_name()
}
