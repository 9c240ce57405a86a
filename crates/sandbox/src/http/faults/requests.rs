//! Faults that are injected into single requests.

use axum::response::Response;

use crate::http::connection::ConnectionHandle;
use crate::http::server::SharedWorld;
use crate::http::{response, service};
use crate::{Actor, Call, Endpoint, Fault, Sandbox, StreamId, StreamTarget, World};

impl Sandbox {
    /// Injects a fault into the next `times` requests to an endpoint, after any faults injected
    /// earlier.
    pub fn inject(&self, endpoint: Endpoint, fault: Fault, times: usize) {
        self.0
            .shared
            .update_server(|server| server.faults.plan.add(endpoint, None, fault, times));
    }

    /// Like [`Self::inject`], for the requests that name one game or challenge.
    pub fn inject_in(&self, id: &str, endpoint: Endpoint, fault: Fault, times: usize) {
        self.0
            .shared
            .update_server(|server| server.faults.plan.add(endpoint, Some(id), fault, times));
    }

    /// Drops the injected faults that no request has used up.
    pub fn clear_faults(&self) {
        self.0
            .shared
            .update_server(|server| server.faults.plan = FaultPlan::default());
    }

    /// Answers new requests with 401. Open streams live on.
    pub fn revoke_token(&self) {
        self.0.shared.update(|world| world.is_token_revoked = true);
    }
}

impl Fault {
    /// Answers a request with this fault.
    pub(in crate::http) async fn apply(
        &self,
        shared: &SharedWorld,
        call: &Call,
        connection: &ConnectionHandle,
    ) -> Response {
        let answer = || service::answer(shared, call, Some(self));
        match self {
            Self::MoveInGap(_) | Self::MoveBeforeGameFull(_) => answer().await,
            Self::Page(status) => response::page(*status, None),
            Self::Reply(status, body) => response::json(*status, body.clone()),
            Self::TooManyRequests(retry_after) => response::page(429, *retry_after),
            Self::Delay(time) => {
                service::delay(*time).await;
                answer().await
            }
            Self::PageAfter(status) => {
                answer().await;
                response::page(*status, None)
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
    pub(in crate::http) fn open_game_stream(&self, world: &mut World, id: &str) -> StreamId {
        if let Self::MoveInGap(uci) = self {
            world.play(id, Actor::Opponent, uci).ok();
        }
        let stream = world.open(StreamTarget::Game(id));
        if let Self::MoveBeforeGameFull(uci) = self {
            world.play(id, Actor::Opponent, uci).ok();
        }
        stream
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
