//! Challenges to us: declining, queueing and accepting, and what ends a reservation.

use tracing::{info, warn};

use super::slots::{Holder, Kind, Reservation};
use super::{Errand, Lobby, Request, Step};
use crate::bot::policy::challenge::{Refusal, has_room, judge};
use crate::bot::policy::matchmaking::Answer;
use crate::lichess::{Challenge, ChallengeId, DeclineReason, Error};

const DAILY_CAP: &str = "Lichess's daily cap on games against bots";

impl Lobby {
    pub(super) fn challenged(&mut self, challenge: Challenge, step: &mut Step) {
        self.unconfirmed.0.retain(|id| *id != challenge.id);
        if self.is_known(&challenge.id) || self.queue.iter().any(|other| other.id == challenge.id) {
            return;
        }
        let user = challenge.challenger_id();
        let queued = self
            .queue
            .iter()
            .filter(|other| other.challenger_id() == user);
        let with_user = self.slots.held_by(user) + queued.count();
        if let Err(refusal) = judge(step.settings, &challenge, self.rating(), with_user) {
            self.decline(&challenge, &refusal);
        } else if self.stopping {
            self.decline_for_now(&challenge, "the bot is stopping");
        } else if challenge.is_from_bot() && step.now() < self.capped_until {
            self.decline_for_now(&challenge, DAILY_CAP);
        } else if has_room(step.settings, &challenge, self.slots.load()) && step.may_send() {
            self.accept(challenge, step);
        } else {
            self.enqueue(challenge, step);
        }
    }

    pub(super) fn serve_queue(&mut self, step: &mut Step) {
        let settings = step.settings;
        if !self.unconfirmed.0.is_empty() && self.connected && step.due(self.unconfirmed.1) {
            for id in std::mem::take(&mut self.unconfirmed.0) {
                self.queue.remove(&id);
            }
        }
        for challenge in self.queue.expire(&settings.challenge, step.now()) {
            self.decline_for_now(&challenge, "challenge.queue_time");
        }
        if let Some(expiry) = self.queue.next_expiry(&settings.challenge) {
            step.due(expiry);
        }
        while self.connected && self.queue.iter().len() > 0 && step.may_send() {
            let load = self.slots.load();
            let can_start = |challenge: &Challenge| {
                has_room(settings, challenge, load) && !self.unconfirmed.0.contains(&challenge.id)
            };
            match self.queue.pop(can_start) {
                Some(challenge) => self.accept(challenge, step),
                None => break,
            }
        }
    }

    pub(super) fn judge_queue_again(&mut self, step: &Step) {
        let rating = self.rating();
        let refusal = |challenge: &Challenge| judge(step.settings, challenge, rating, 0).err();
        let refused = (self.queue.iter())
            .filter_map(|challenge| Some((challenge.clone(), refusal(challenge)?)));
        for (challenge, refusal) in refused.collect::<Vec<_>>() {
            self.queue.remove(&challenge.id);
            self.decline(&challenge, &refusal);
        }
    }

    pub(super) fn accept_answered(
        &mut self,
        id: &ChallengeId,
        result: Result<(), Error>,
        step: &mut Step,
    ) {
        let is_it = |held: &Reservation| held.id.as_ref() == Some(id);
        let Err(error) = result else {
            return;
        };
        let held = self.slots.reservations.iter_mut().find(|held| is_it(held));
        let Some(Kind::Incoming {
            challenge,
            retry_at,
            in_doubt,
        }) = held.map(|held| &mut held.kind)
        else {
            return;
        };
        warn!(challenge = %id, "accepting failed: {error}");
        let is_limit = matches!(error, Error::RateLimited { .. });
        *in_doubt |= error.may_have_arrived();
        if error.is_transient() && error.daily_cap().is_none() && (*in_doubt || !is_limit) {
            *retry_at = Some(step.now() + step.timings.command_retry);
            return;
        }
        // After an accept that did arrive, the next one is refused; the game will show.
        if *in_doubt && !is_limit {
            return;
        }
        let challenge = Challenge::clone(challenge);
        self.slots.take(is_it);
        if let Some(wait) = error.daily_cap() {
            self.decline_for_now(&challenge, DAILY_CAP);
            self.reach_daily_cap(wait, step);
        } else if is_limit && self.stopping {
            self.decline_for_now(&challenge, "the bot is stopping");
        } else if is_limit {
            self.enqueue(challenge, step);
        } else {
            self.settled.insert(challenge.id);
        }
    }

    pub(super) fn reach_daily_cap(&mut self, wait: std::time::Duration, step: &mut Step) {
        warn!(
            "no more games against bots for {} s: {DAILY_CAP}",
            wait.as_secs()
        );
        self.capped_until = step.now() + wait;
        self.matchmaker.capped(wait, step.wall_clock);
        self.save_memory(step);
        while let Some(challenge) = self.queue.pop(Challenge::is_from_bot) {
            self.decline_for_now(&challenge, DAILY_CAP);
        }
    }

    /// A challenge, ours or theirs, has been declined or withdrawn.
    pub(super) fn challenge_closed(
        &mut self,
        challenge: &Challenge,
        declined: bool,
        step: &mut Step,
    ) {
        let id = &challenge.id;
        if self.is_ours(challenge) {
            self.name_reservation(challenge);
        }
        self.settled.insert(id.clone());
        self.outbox.forget(&id.game());
        let queued = self.queue.remove(id);
        let held = self.slots.take(|held| held.id.as_ref() == Some(id));
        match held.as_ref().map(|held| &held.kind) {
            Some(Kind::Outgoing(offer)) if declined => {
                let reason = challenge.decline_reason.unwrap_or(DeclineReason::Generic);
                let name = challenge
                    .dest_user
                    .clone()
                    .unwrap_or_default()
                    .display_name();
                info!(challenge = %id, "{name} declined our challenge: {reason}");
                self.offer_answered(offer.as_ref(), &Answer::Declined(Some(reason)), step);
            }
            _ if held.is_some() || queued.is_some() => info!(challenge = %id, "withdrawn"),
            _ => {}
        }
    }

    /// Repeats accepts that failed, and frees the slots of challenges that come to nothing.
    pub(super) fn mind_reservations(&mut self, step: &mut Step) {
        let stopping = self.stopping;
        while let Some(held) = self.slots.take(|held| {
            let can_be_called_off = match held.kind {
                Kind::Outgoing(_) => held.id.is_some(),
                Kind::Incoming {
                    retry_at, in_doubt, ..
                } => retry_at.is_some() && !in_doubt,
            };
            (stopping && can_be_called_off) || step.due(held.expires)
        }) {
            self.release(held, step);
        }
        for held in &mut self.slots.reservations {
            if step.due(held.check_at) {
                held.check_at = step.now() + 3 * step.timings.start_wait;
                step.due(held.check_at);
                self.reconciler.suspect();
            }
            if let Kind::Incoming {
                challenge,
                retry_at,
                ..
            } = &mut held.kind
                && retry_at
                    .take_if(|at| step.due(*at) && step.may_send())
                    .is_some()
            {
                step.send(Request::Accept(challenge.id.clone()));
            }
        }
    }

    fn release(&mut self, held: Reservation, step: &mut Step) {
        let Some(id) = held.id else {
            return;
        };
        self.settled.insert(id.clone());
        match held.kind {
            Kind::Incoming { .. } => warn!(challenge = %id, "no game came of it; the slot is free"),
            // It can wait for days, and holds up no real-time game.
            Kind::Outgoing(None) if held.holder.correspondence => {}
            Kind::Outgoing(offer) => {
                info!(challenge = %id, "cancelling our unanswered challenge");
                self.outbox.push(Errand::Cancel(id));
                self.offer_answered(
                    offer.as_ref().filter(|_| !self.stopping),
                    &Answer::Unanswered,
                    step,
                );
            }
        }
    }

    fn accept(&mut self, challenge: Challenge, step: &mut Step) {
        info!(challenge = %challenge.id, "accepting {}", describe(&challenge));
        if let Some(user) = challenge.challenger_id() {
            let is_rematch = challenge.rematch_of.is_some();
            self.change_levels(|levels| levels.accepted(user.as_str(), is_rematch), step);
        }
        step.send(Request::Accept(challenge.id.clone()));
        let (check_at, expires) = (step.timings.start_wait, step.timings.reservation);
        step.due(step.now() + check_at.min(expires));
        self.slots.reservations.push(Reservation {
            id: Some(challenge.id.clone()),
            holder: Holder::new(challenge.challenger.as_ref(), &challenge),
            expires: step.now() + expires,
            check_at: step.now() + check_at,
            kind: Kind::Incoming {
                challenge: Box::new(challenge),
                retry_at: None,
                in_doubt: false,
            },
        });
    }

    fn enqueue(&mut self, challenge: Challenge, step: &Step) {
        let (id, description) = (challenge.id.clone(), describe(&challenge));
        let turned_away = self
            .queue
            .push(&step.settings.challenge, challenge, step.now());
        if turned_away.as_ref().is_none_or(|last| last.id != id) {
            info!(challenge = %id, "queueing {description}");
        }
        if let Some(last) = turned_away {
            self.decline_for_now(&last, "challenge.queue_size");
        }
    }

    pub(super) fn decline_for_now(&mut self, challenge: &Challenge, cause: &str) {
        let refusal = Refusal {
            reason: DeclineReason::Later,
            setting: cause.to_owned(),
        };
        self.decline(challenge, &refusal);
    }

    fn decline(&mut self, challenge: &Challenge, refusal: &Refusal) {
        info!(challenge = %challenge.id, "declining {}: {refusal}", describe(challenge));
        self.settled.insert(challenge.id.clone());
        self.outbox
            .push(Errand::Decline(challenge.id.clone(), refusal.reason));
    }

    fn rating(&self) -> Option<i32> {
        self.account.crazyhouse().map(|perf| perf.rating)
    }
}

fn describe(challenge: &Challenge) -> String {
    let player = challenge.challenger.clone().unwrap_or_default();
    format!(
        "{}, {} {} {}",
        crate::bot::view::PlayerView::from(&player),
        challenge.time_control,
        if challenge.rated { "rated" } else { "casual" },
        challenge.variant.key(),
    )
}
