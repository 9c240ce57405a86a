//! Orders from `dropmate challenge` and `dropmate join`. The running bot sends their requests, so
//! that no game is begun which nobody would play.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::context::LobbyContext;
use super::messages::{LobbyAction, LobbyRequest};
use crate::budget::Priority;
use crate::policy::controls::{Obstacle, Order, OrderId, OrderOutcome};

/// How long an order waits for the connection and the request budget.
const PATIENCE: Duration = Duration::from_secs(8);

/// What decides whether an order may be sent.
#[derive(Clone, Copy, Debug)]
pub(super) struct Readiness {
    pub is_connected: bool,
    pub is_stopping: bool,
    pub is_paused: bool,
}

#[derive(Debug, Default)]
pub(super) struct Orders {
    /// The unsent orders, each with its expiry.
    waiting: VecDeque<(OrderId, Order, Instant)>,
    sent: Option<(OrderId, Order)>,
}

impl Orders {
    pub fn push(&mut self, id: OrderId, order: Order, now: Instant) {
        self.waiting.push_back((id, order, now + PATIENCE));
    }

    pub fn is_in_flight(&self) -> bool {
        self.sent.is_some()
    }

    /// The order whose reply has just come.
    pub fn answered(&mut self) -> Option<(OrderId, Order)> {
        self.sent.take()
    }

    pub fn advance(&mut self, bot: Readiness, cx: &mut LobbyContext) {
        while let Some((id, order, expires)) = self.waiting.pop_front() {
            let obstacle = if bot.is_stopping {
                Obstacle::Stopping
            } else if bot.is_paused && matches!(order, Order::Join(_)) {
                Obstacle::Paused
            } else if bot.is_connected
                && self.sent.is_none()
                && cx.try_send(LobbyRequest::Order(order.clone()), Priority::High)
            {
                self.sent = Some((id, order));
                continue;
            } else if !cx.due(expires) {
                return self.waiting.push_front((id, order, expires));
            } else if bot.is_connected {
                Obstacle::RateLimited
            } else {
                Obstacle::Offline
            };
            cx.act(LobbyAction::Answer(id, OrderOutcome::NotSent(obstacle)));
        }
    }
}
