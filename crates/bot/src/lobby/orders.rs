//! Orders that take one request, and those that wait for a challenge's end. The running bot sends
//! their requests, so that no game is begun which nobody would play.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::context::LobbyContext;
use super::messages::{LobbyAction, LobbyRequest};
use super::recent::Recent;
use super::slots::{NoRoom, Occupancy};
use crate::budget::Priority;
use crate::policy::orders::{ChallengeEnd, ChallengeOrder, Obstacle, OrderId, OrderOutcome};
use dropmate_lichess::{ChallengeId, GameId, Request};

/// How long an order waits for the connection and the request budget.
const PATIENCE: Duration = Duration::from_secs(8);

/// How long an order waits for a challenge's end before it is answered with `Pending`.
const LONG_POLL: Duration = Duration::from_secs(15);

/// How long a slot is kept for a match's next order, so that queued challenges cannot starve it.
const SLOT_KEPT: Duration = Duration::from_secs(10);

/// What decides whether an order may be sent.
#[derive(Clone, Copy, Debug)]
pub(super) struct Readiness {
    pub is_connected: bool,
    pub is_stopping: bool,
}

impl Readiness {
    /// Why a request that has waited too long was not sent.
    pub fn obstacle(self) -> Obstacle {
        if self.is_stopping {
            Obstacle::Stopping
        } else if self.is_connected {
            Obstacle::RateLimited
        } else {
            Obstacle::Offline
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Orders {
    /// The unsent orders, each with its expiry.
    waiting: VecDeque<(OrderId, Request, Instant)>,
    sent: Option<(OrderId, Request)>,
    awaited: Vec<(OrderId, ChallengeId, Instant)>,
    ends: Recent<(GameId, ChallengeEnd)>,
    slot_kept_until: Option<Instant>,
}

impl Orders {
    pub fn push(&mut self, id: OrderId, request: Request, now: Instant) {
        self.waiting.push_back((id, request, now + PATIENCE));
    }

    pub fn push_challenge(
        &mut self,
        id: OrderId,
        order: ChallengeOrder,
        occupancy: &Occupancy,
        cx: &mut LobbyContext,
    ) {
        let terms = order.terms();
        let room = occupancy.admits_ours(terms.time_control, cx);
        if order.needs_slot && room != Err(NoRoom::Arena) {
            self.slot_kept_until = Some(cx.now() + SLOT_KEPT);
        }
        let obstacle = match room {
            Err(NoRoom::Arena) => Obstacle::ArenaStart,
            Err(_) if order.needs_slot => Obstacle::NoSlot,
            _ => return self.push(id, Request::CreateChallenge(order.user, terms), cx.now()),
        };
        cx.act(LobbyAction::Answer(id, OrderOutcome::NotSent(obstacle)));
    }

    pub fn await_end(&mut self, id: OrderId, challenge: ChallengeId, now: Instant) {
        self.awaited.push((id, challenge, now + LONG_POLL));
    }

    pub fn ended(&mut self, game: GameId, end: ChallengeEnd) {
        self.ends.insert((game, end));
    }

    pub fn keeps_slot(&self) -> bool {
        self.slot_kept_until.is_some()
    }

    pub fn is_in_flight(&self) -> bool {
        self.sent.is_some()
    }

    /// The order whose reply has just come.
    pub fn answered(&mut self) -> Option<(OrderId, Request)> {
        if let Some((_, Request::CreateChallenge(..))) = self.sent {
            self.slot_kept_until = None;
        }
        self.sent.take()
    }

    pub fn advance(&mut self, bot: Readiness, cx: &mut LobbyContext) {
        self.slot_kept_until.take_if(|until| cx.due(*until));
        while let Some((id, request, expires)) = self.waiting.pop_front() {
            let is_barred = bot.is_stopping && matches!(request, Request::CreateChallenge(..));
            if !is_barred
                && bot.is_connected
                && self.sent.is_none()
                && cx.try_send(LobbyRequest::Order(request.clone()), Priority::High)
            {
                self.sent = Some((id, request));
            } else if is_barred || cx.due(expires) {
                cx.act(LobbyAction::Answer(
                    id,
                    OrderOutcome::NotSent(bot.obstacle()),
                ));
            } else {
                return self.waiting.push_front((id, request, expires));
            }
        }
    }

    /// Answers the orders whose challenges have ended. `is_open` tells whether a challenge or its
    /// game is still under way.
    pub fn report_ends(&mut self, is_open: impl Fn(&ChallengeId) -> bool, cx: &mut LobbyContext) {
        self.awaited.retain(|(id, challenge, expires)| {
            let known = self.ends.iter().find(|(game, _)| *game == challenge.game());
            let outcome = match known {
                Some((_, end)) => OrderOutcome::Ended(end.clone()),
                None if !is_open(challenge) => OrderOutcome::Ended(ChallengeEnd::NoGame),
                None if cx.due(*expires) => OrderOutcome::Pending,
                None => return true,
            };
            if outcome != OrderOutcome::Pending {
                let until = *self.slot_kept_until.insert(cx.now() + SLOT_KEPT);
                cx.due(until);
            }
            cx.act(LobbyAction::Answer(*id, outcome));
            false
        });
    }
}
