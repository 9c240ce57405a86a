//! Simulated latency between the server and the bot.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::response::Response;
use tokio::sync::oneshot;

use crate::http::connection::ConnectionHandle;
use crate::http::response;
use crate::http::server::SharedWorld;
use crate::http::service::{delay, respond};
use crate::{Call, Endpoint, Sandbox};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct NetworkConditions {
    /// The delay in each direction.
    pub one_way: Duration,
    /// The extra delay of a move request.
    pub move_delay: Duration,
    /// What a new connection takes before it can carry a request.
    pub handshake: Duration,
    /// Whether lines are cut into chunks at random bytes.
    pub split_lines: bool,
}

impl Sandbox {
    /// Delays requests, replies and stream lines by half of `round_trip` each.
    pub fn set_lag(&self, round_trip: Duration) {
        self.0
            .shared
            .update_server(|server| server.faults.network.one_way = round_trip / 2);
    }

    /// Makes each move take this much longer to arrive. It arrives even if the bot has hung up.
    pub fn set_move_delay(&self, delay: Duration) {
        (self.0.shared).update_server(|server| server.faults.network.move_delay = delay);
    }

    /// Makes each new connection wait this long before it carries a request. TCP with TLS 1.3
    /// takes two round trips.
    pub fn set_handshake(&self, time: Duration) {
        (self.0.shared).update_server(|server| server.faults.network.handshake = time);
    }

    /// Cuts stream lines into chunks at random bytes.
    pub fn split_lines(&self, split: bool) {
        self.0
            .shared
            .update_server(|server| server.faults.network.split_lines = split);
    }
}

/// Carries a request to the server and its response back, with the network's delays.
pub(in crate::http) async fn deliver(
    shared: SharedWorld,
    call: Call,
    connection: Arc<ConnectionHandle>,
) -> Response {
    // During the handshake the request has not been sent, so a client that hangs up withdraws it.
    delay(
        connection
            .ready_at
            .saturating_duration_since(Instant::now()),
    )
    .await;
    let network = shared.lock().faults.network;
    let inbound = match call.endpoint {
        Endpoint::Move => network.one_way + network.move_delay,
        _ => network.one_way,
    };
    let (mut sender, receiver) = oneshot::channel();
    // A request that has been sent arrives even if the client hangs up. axum drops this future
    // on a hang-up, so a task of its own carries the request.
    tokio::spawn(async move {
        delay(inbound).await;
        if connection.is_cut() {
            return;
        }
        tokio::select! {
            biased;
            response = respond(&shared, &call, &connection) => drop(sender.send(response)),
            () = sender.closed() => {}
        }
    });
    let Ok(response) = receiver.await else {
        return response::page(500, None);
    };
    delay(network.one_way).await;
    response
}
