//! Challenges from us: those of matchmaking, and those that other programs send with our token.

use std::time::{Duration, Instant};

use tracing::{debug, info, warn};

use super::context::LobbyContext;
use super::deferred::Crossing;
use super::messages::{LobbyAction, LobbyRequest, OutboxRequest};
use super::outbox::Outbox;
use super::recent::Recent;
use super::slots::SlotHolder;
use crate::budget::{Priority, RequestKind, move_rate};
use crate::policy::controls::Controls;
use crate::policy::matchmaking::{
    self, ChallengeOutcome, Exclusions, Matchmaker, MatchmakingState, Proposal,
};
use dropmate_lichess::{Account, Challenge, ChallengeId, DeclineReason, Error, GameId, UserId};

/// The least time between two log lines that say that matchmaking found no opponent.
const NOBODY_LOG_INTERVAL: Duration = Duration::from_secs(3600);

/// A challenge of ours that holds a slot until it is answered.
#[derive(Debug)]
struct SentChallenge {
    /// `None` until the server's reply or event gives the new challenge's id.
    id: Option<ChallengeId>,
    slot: SlotHolder,
    /// What matchmaking asked for, if the challenge comes from there.
    offer: Option<Proposal>,
    expires: Instant,
    /// When to check the game list, in case the `gameStart` was missed.
    check_at: Instant,
    /// Whether its recipient has challenged us meanwhile.
    is_crossed: bool,
}

impl SentChallenge {
    fn is_to(&self, user: &UserId) -> bool {
        self.slot.opponent.as_ref() == Some(user)
    }
}

#[derive(Debug)]
enum Seeking {
    Idle,
    /// A matchmaking attempt is due, and is delayed by random jitter until this moment.
    Delayed(Instant),
    AskingForBots,
    /// The online bots, until the budget has room for a challenge to one of them.
    Choosing(Vec<Account>),
}

#[derive(Debug)]
pub(super) struct OutgoingChallenges {
    /// Oldest first.
    sent: Vec<SentChallenge>,
    closed: Recent<ChallengeId>,
    /// The user who last accepted a challenge of ours, and until when a challenge from that user
    /// counts as crossed with it.
    accepted_by: Option<(UserId, Instant)>,
    matchmaker: Matchmaker,
    seeking: Seeking,
    nobody_logged: Option<Instant>,
    rng: fastrand::Rng,
}

impl OutgoingChallenges {
    pub fn new(rng: fastrand::Rng) -> Self {
        Self {
            sent: Vec::new(),
            closed: Recent::default(),
            accepted_by: None,
            matchmaker: Matchmaker::default(),
            seeking: Seeking::Idle,
            nobody_logged: None,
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

    /// The state of our real-time challenge to `user`, if it is open or has just been accepted.
    pub fn crossing(&self, user: &UserId, now: Instant) -> Option<Crossing> {
        if (self.sent.iter()).any(|sent| sent.is_to(user) && sent.slot.is_realtime()) {
            return Some(Crossing::Open);
        }
        let (other, until) = self.accepted_by.as_ref()?;
        (other == user && now < *until).then_some(Crossing::Accepted)
    }

    /// A bot that challenges us wants a game, so its decline of ours with `later` starts no
    /// cooldown, whichever of the two arrives first.
    pub fn challenged_by(&mut self, challenge: &Challenge, me: &UserId, cx: &mut LobbyContext) {
        let Some(user) = challenge
            .challenger_id()
            .filter(|_| challenge.is_from_bot())
        else {
            return;
        };
        for sent in (self.sent.iter_mut()).filter(|sent| sent.is_to(user) && !sent.is_crossed) {
            sent.is_crossed = true;
            // Our challenge must outlast the tie-break, or both bots would cancel.
            let after_tie_break = cx.now() + 3 * cx.crossing_wait();
            // If the opponent's id sorts first, we may have to accept its challenge, so we cancel
            // ours before that one expires.
            sent.expires = if me < user {
                sent.expires.max(after_tie_break)
            } else {
                after_tie_break
            };
        }
        if self.matchmaker.challenged_by(user) {
            self.save(cx);
        }
    }

    pub fn is_open(&self, id: &ChallengeId) -> bool {
        self.sent.iter().any(|sent| sent.id.as_ref() == Some(id))
    }

    /// Whether `game` comes from a challenge of ours that holds no slot any more.
    pub fn has_closed(&self, game: &GameId) -> bool {
        self.closed.iter().any(|id| id.game() == *game)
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
                if wait.is_some_and(|wait| cx.due(cx.now() + wait)) {
                    let delay = matchmaking::jitter(&cx.settings.matchmaking, &mut self.rng);
                    self.seeking = Seeking::Delayed(cx.now() + delay);
                    self.seek(Some(idle), me, controls, cx);
                }
            }
            (Seeking::Delayed(until), Some(_)) => {
                if cx.due(*until) && cx.try_send(LobbyRequest::Bots, Priority::Low) {
                    self.seeking = Seeking::AskingForBots;
                }
            }
            (Seeking::Choosing(bots), Some(_)) => {
                if (cx.network.budget).allows(
                    RequestKind::Matchmaking,
                    Priority::Low,
                    &mut cx.alarm,
                ) {
                    let offer = (self.matchmaker).choose(
                        cx.settings,
                        controls,
                        me,
                        bots,
                        &mut self.rng,
                        cx.wall_clock,
                    );
                    self.seeking = Seeking::Idle;
                    match offer {
                        Ok(offer) => self.challenge(offer, cx),
                        Err(exclusions) => self.log_nobody(&exclusions, cx.now()),
                    }
                    if self.sent.is_empty() {
                        self.seek(idle, me, controls, cx);
                    }
                }
            }
            (Seeking::Delayed(_) | Seeking::Choosing(_), None) => self.seeking = Seeking::Idle,
            (Seeking::Idle, None) | (Seeking::AskingForBots, _) => {}
        }
    }

    pub fn bots_listed(&mut self, bots: Result<Vec<Account>, Error>, cx: &LobbyContext) {
        self.seeking = match bots {
            Ok(bots) => Seeking::Choosing(bots),
            Err(error) => {
                warn!("cannot list the online bots: {error}");
                self.matchmaker.count_try(cx.wall_clock);
                Seeking::Idle
            }
        };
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
    /// answer come in any order.
    pub fn echoed(&mut self, challenge: &Challenge, cx: &mut LobbyContext) {
        if self.knows(&challenge.id) {
            return;
        }
        self.drop_replaced(challenge);
        if self.assign_id(challenge) {
            return;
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

    /// Cancels challenges that get no answer or are no longer wanted. Returns whether a `gameStart`
    /// may have been missed, so that the game list should be checked.
    pub fn follow_up(
        &mut self,
        stopping: bool,
        controls: &Controls,
        outbox: &mut Outbox,
        cx: &mut LobbyContext,
    ) -> bool {
        // A pause or a block cancels matchmaking's challenges, but not those that the operator sent
        // by hand.
        let is_unwanted = |sent: &SentChallenge| {
            let is_barred = controls.paused || controls.blocks(sent.slot.opponent.as_ref());
            stopping || (is_barred && sent.offer.is_some())
        };
        let ended = (self.sent).extract_if(.., |sent| {
            (is_unwanted(sent) && sent.id.is_some()) || cx.due(sent.expires)
        });
        for sent in ended.collect::<Vec<_>>() {
            let outcome = (!is_unwanted(&sent)).then_some(&ChallengeOutcome::Unanswered);
            let Some(id) = sent.id.clone() else { continue };
            self.closed.insert(id.clone());
            // A correspondence challenge, sent by another program, is left open.
            if sent.slot.is_realtime() {
                info!(challenge = %id, "cancelling our unanswered challenge");
                self.record_outcome(&sent, outcome, cx);
                outbox.withdraw(OutboxRequest::Cancel(id), sent.slot);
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
        self.record_outcome(&sent, answer, cx);
        sent.id.into_iter().for_each(|id| self.closed.insert(id));
        if answer == Some(&ChallengeOutcome::Accepted) && sent.slot.is_realtime() {
            let until = cx.now() + cx.crossing_wait();
            self.accepted_by = sent.slot.opponent.clone().map(|user| (user, until));
        }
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

    fn log_nobody(&mut self, exclusions: &Exclusions, now: Instant) {
        if (self.nobody_logged).is_none_or(|at| now >= at + NOBODY_LOG_INTERVAL) {
            self.nobody_logged = Some(now);
            info!("matchmaking finds no bot to challenge: {exclusions}");
        } else {
            debug!("matchmaking finds no bot to challenge: {exclusions}");
        }
    }

    /// Forgets our open challenge to a player. The server replaces it with the `newer` one, and
    /// sends no event.
    fn drop_replaced(&mut self, newer: &Challenge) {
        let user = (newer.dest_user.as_ref()).and_then(|user| user.id.as_ref());
        let Some(user) = user.filter(|_| newer.rematch_of.is_none()) else {
            return;
        };
        let replaced = (self.sent).extract_if(.., |sent| sent.id.is_some() && sent.is_to(user));
        for id in replaced.filter_map(|sent| sent.id) {
            info!(challenge = %id, "replaced by our challenge {}", newer.id);
            self.closed.insert(id);
        }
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
                running_rate: 0.0,
                rematch_of: None,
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
            is_crossed: false,
        });
    }

    fn knows(&self, id: &ChallengeId) -> bool {
        self.closed.contains(id) || self.is_open(id)
    }

    /// Returns whether `challenge` is the one that we are creating, and if so notes its id.
    fn assign_id(&mut self, challenge: &Challenge) -> bool {
        let user = (challenge.dest_user.as_ref()).and_then(|user| user.id.as_ref());
        let is_it = |sent: &&mut SentChallenge| {
            sent.id.is_none() && user.is_none_or(|user| sent.is_to(user))
        };
        let sent = self.sent.iter_mut().find(is_it);
        (sent.map(|sent| sent.id = Some(challenge.id.clone()))).is_some()
    }

    fn record_outcome(
        &mut self,
        sent: &SentChallenge,
        answer: Option<&ChallengeOutcome>,
        cx: &mut LobbyContext,
    ) {
        let answer = answer.filter(|answer| !(sent.is_crossed && answer.means_busy()));
        if let Some((offer, answer)) = sent.offer.as_ref().zip(answer) {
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
