//! Challenges from us: those of matchmaking, and those that other programs send with our token.

use std::time::Duration;

use tracing::{debug, info, warn};

use super::slots::{Holder, Kind, Reservation};
use super::{Action, Lobby, Request, Step};
use crate::bot::guard::guarded;
use crate::bot::policy::challenge::has_room_for_bot;
use crate::bot::policy::matchmaking::{Answer, Offer};
use crate::lichess::{Account, Challenge, Error};

impl Lobby {
    /// Asks for the list of online bots when it is time to look for a game.
    pub(super) fn seek(&mut self, step: &mut Step) {
        if self.surveying || !self.wants_a_game(step) {
            return;
        }
        let idle = step.now() - self.idle_since;
        let wait = guarded(|| {
            self.matchmaker
                .wait(&step.settings.matchmaking, idle, step.wall_clock)
        });
        if wait.is_some_and(|wait| step.due(step.now() + wait) && step.may_send()) {
            self.surveying = true;
            step.send(Request::Bots);
        }
    }

    pub(super) fn choose_opponent(&mut self, bots: Result<Vec<Account>, Error>, step: &mut Step) {
        self.surveying = false;
        if !self.wants_a_game(step) {
            return;
        }
        let bots = bots.inspect_err(|error| warn!("cannot list the online bots: {error}"));
        let (bots, rng) = (bots.unwrap_or_default(), &mut self.rng);
        let offer = guarded(|| {
            self.matchmaker
                .choose(step.settings, &self.account, &bots, rng, step.wall_clock)
        });
        let Some(offer) = offer else {
            return debug!("none of the {} online bots is a match", bots.len());
        };
        self.save_memory(step);
        let mode = if offer.rated { "rated" } else { "casual" };
        info!(
            "challenging {} to {} {mode}",
            offer.user,
            offer.challenge().time_control
        );
        step.send(Request::Create(offer.clone()));
        let holder = Holder {
            user: Some(offer.user.clone()),
            is_bot: true,
            correspondence: false,
        };
        let time = step
            .settings
            .matchmaking
            .answer_time
            .min(step.timings.reservation);
        self.slots
            .reservations
            .push(outgoing(holder, Some(offer), time, step));
    }

    pub(super) fn challenge_created(&mut self, result: Result<Challenge, Error>, step: &mut Step) {
        let error = match result {
            Ok(challenge) => return self.challenge_echoed(&challenge, step),
            Err(error) => error,
        };
        warn!("our challenge failed: {error}");
        // If it did arrive, its echo will tell.
        if error.may_have_arrived() {
            return;
        }
        if let Some(Kind::Outgoing(offer)) = self
            .slots
            .take(|held| held.id.is_none())
            .map(|held| held.kind)
        {
            self.offer_answered(offer.as_ref(), &Answer::from(&error), step);
        }
        if let Some(wait) = error.daily_cap() {
            self.reach_daily_cap(wait, step);
        }
    }

    /// Gives a slot to a challenge of ours. The reply, the echo and the answer come in any order.
    pub(super) fn challenge_echoed(&mut self, challenge: &Challenge, step: &mut Step) {
        if self.is_known(&challenge.id) || self.name_reservation(challenge) {
            return;
        }
        let holder = Holder::new(challenge.dest_user.as_ref(), challenge);
        let name = challenge
            .dest_user
            .clone()
            .unwrap_or_default()
            .display_name();
        info!(challenge = %challenge.id, "holding a slot for our challenge to {name}");
        if let Some(user) = &holder.user {
            let is_rematch = challenge.rematch_of.is_some();
            self.change_levels(|levels| levels.accepted(user.as_str(), is_rematch), step);
        }
        self.slots.reservations.push(Reservation {
            id: Some(challenge.id.clone()),
            ..outgoing(holder, None, step.timings.reservation, step)
        });
    }

    /// Returns whether `challenge` is the one that we are creating, and if so notes its id.
    pub(super) fn name_reservation(&mut self, challenge: &Challenge) -> bool {
        let user = challenge
            .dest_user
            .as_ref()
            .and_then(|user| user.id.as_ref());
        let is_new = !self.is_known(&challenge.id);
        let is_it = |held: &&mut Reservation| {
            is_new
                && held.id.is_none()
                && user.is_none_or(|user| held.holder.user.as_ref() == Some(user))
        };
        let held = self.slots.reservations.iter_mut().find(is_it);
        held.map(|held| held.id = Some(challenge.id.clone()))
            .is_some()
    }

    pub(super) fn offer_answered(
        &mut self,
        offer: Option<&Offer>,
        answer: &Answer,
        step: &mut Step,
    ) {
        if let Some(offer) = offer {
            guarded(|| self.matchmaker.answered(offer, answer, step.wall_clock));
            self.save_memory(step);
        }
    }

    pub(super) fn save_memory(&self, step: &mut Step) {
        step.actions
            .push(Action::SaveMemory(self.matchmaker.memory().clone()));
    }

    fn wants_a_game(&self, step: &mut Step) -> bool {
        let load = self.slots.load();
        step.settings.matchmaking.enabled
            && self.connected
            && !self.stopping
            && load.realtime == 0
            && has_room_for_bot(step.settings, load)
            // Until then, the event stream may still be replaying our games.
            && step.due(self.unconfirmed.1)
    }
}

fn outgoing(holder: Holder, offer: Option<Offer>, time: Duration, step: &Step) -> Reservation {
    Reservation {
        id: None,
        holder,
        kind: Kind::Outgoing(offer),
        expires: step.now() + time,
        check_at: step.now() + 3 * step.timings.start_wait,
    }
}
