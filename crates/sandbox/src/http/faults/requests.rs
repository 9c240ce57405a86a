//! Faults that are injected into single requests.

use std::time::Duration;

use axum::body::Body;

use crate::connection::ConnectionHandle;
use crate::games::Actor;
use crate::routes::{self, Call, Reply};
use crate::world::{SharedWorld, World};
use crate::{Endpoint, Sandbox, StreamTarget};

impl Sandbox {
    /// Injects a fault into the next `times` requests to an endpoint, after any faults injected
    /// earlier.
    pub fn inject(&self, endpoint: Endpoint, fault: Fault, times: usize) {
        self.0
            .shared
            .update(|world| world.faults.plan.add(endpoint, None, fault, times));
    }

    /// Like [`Self::inject`], for the requests that name one game or challenge.
    pub fn inject_in(&self, id: &str, endpoint: Endpoint, fault: Fault, times: usize) {
        self.0
            .shared
            .update(|world| world.faults.plan.add(endpoint, Some(id), fault, times));
    }

    /// Drops the injected faults that no request has used up.
    pub fn clear_faults(&self) {
        self.0
            .shared
            .update(|world| world.faults.plan = FaultPlan::default());
    }

    /// Answers new requests with 401. Open streams live on.
    pub fn revoke_token(&self) {
        self.0
            .shared
            .update(|world| world.faults.is_token_revoked = true);
    }
}

/// What happens to one request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The reply is an HTML page with this status, and the request has no effect.
    Page(u16),
    /// The request takes effect, but the reply is an HTML page with this status.
    PageAfter(u16),
    /// The reply has this status and body, and the request has no effect.
    Reply(u16, String),
    /// The proxy's 429, with a `Retry-After` in seconds if one is given.
    TooManyRequests(Option<u64>),
    /// The connection is cut before the request takes effect.
    Cut,
    /// The request takes effect, then the connection is cut.
    CutAfter,
    /// No effect and no reply, on a connection that stays open.
    Hang,
    /// The request takes effect, but no reply comes.
    HangAfter,
    /// The request is delayed, and is lost if the client hangs up meanwhile.
    Delay(Duration),
    /// For a game's stream: the opponent plays this move after the snapshot and before the new
    /// subscription, so that it reaches neither stream.
    MoveInGap(String),
    /// For a game's stream: the opponent plays this move after the subscription, so that its
    /// `gameState` comes before the older `gameFull`.
    MoveBeforeGameFull(String),
}

impl Fault {
    /// Answers a request with this fault.
    pub(crate) async fn apply(
        &self,
        shared: &SharedWorld,
        call: &Call,
        connection: &ConnectionHandle,
    ) -> Reply {
        let answer = || routes::answer(shared, call, Some(self));
        match self {
            Self::MoveInGap(_) | Self::MoveBeforeGameFull(_) => answer().await,
            Self::Page(status) => Reply::Page(*status, None),
            Self::Reply(status, body) => Reply::Text(*status, body.clone()),
            Self::TooManyRequests(retry_after) => Reply::Page(429, *retry_after),
            Self::Delay(time) => {
                routes::delay(*time).await;
                answer().await
            }
            Self::PageAfter(status) => {
                answer().await;
                Reply::Page(*status, None)
            }
            Self::Cut | Self::CutAfter | Self::Hang | Self::HangAfter => {
                if matches!(self, Self::CutAfter | Self::HangAfter) {
                    answer().await;
                }
                if matches!(self, Self::Cut | Self::CutAfter) {
                    connection.cut();
                }
                std::future::pending().await
            }
        }
    }

    /// Opens a game's stream, with the opponent's move just before or after if this fault has one.
    pub(crate) fn open_game_stream(&self, world: &mut World, id: &str) -> Body {
        if let Self::MoveInGap(uci) = self {
            world.play(id, Actor::Opponent, uci).ok();
        }
        let body = world.open(StreamTarget::Game(id));
        if let Self::MoveBeforeGameFull(uci) = self {
            world.play(id, Actor::Opponent, uci).ok();
        }
        body
    }
}

/// The injected faults that no request has used up yet, oldest first.
#[derive(Debug, Default)]
pub(super) struct FaultPlan(Vec<PlannedFault>);

#[derive(Debug)]
struct PlannedFault {
    endpoint: Endpoint,
    subject: Option<String>,
    fault: Fault,
    times: usize,
}

impl FaultPlan {
    pub fn add(&mut self, endpoint: Endpoint, subject: Option<&str>, fault: Fault, times: usize) {
        if times > 0 {
            self.0.push(PlannedFault {
                endpoint,
                subject: subject.map(str::to_owned),
                fault,
                times,
            });
        }
    }

    /// The oldest fault planned for such a request.
    pub fn take(&mut self, endpoint: Endpoint, subject: &str) -> Option<Fault> {
        let index = self.0.iter().position(|planned| {
            planned.endpoint == endpoint
                && planned.subject.as_deref().is_none_or(|id| id == subject)
        })?;
        self.0[index].times -= 1;
        Some(match self.0[index].times {
            0 => self.0.remove(index).fault,
            _ => self.0[index].fault.clone(),
        })
    }

    /// Drops the faults planned for one game.
    pub fn forget(&mut self, subject: &str) {
        self.0
            .retain(|planned| planned.subject.as_deref() != Some(subject));
    }
}
