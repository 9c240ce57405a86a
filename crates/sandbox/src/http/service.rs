//! Serving a request: it is counted at the proxy, recorded, and answered by the model or by a fault.

use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{ConnectInfo, State};
use axum::http::header::DATE;
use axum::http::request::Parts;
use axum::response::Response;
use jiff::fmt::rfc2822::DateTimePrinter;

use super::connection::ConnectionHandle;
use super::listener::Peer;
use super::server::SharedWorld;
use super::{faults, request, response};
use crate::{Call, Fault, Reply, Request, StreamTarget, World};

pub(super) fn router(shared: SharedWorld) -> Router {
    Router::new().fallback(serve).with_state(shared)
}

async fn serve(
    State(shared): State<SharedWorld>,
    ConnectInfo(Peer(connection)): ConnectInfo<Peer>,
    head: Parts,
    body: Bytes,
) -> Response {
    faults::deliver(shared, request::read(&head, &body), connection).await
}

/// What the server does with a request that has arrived.
pub(super) async fn respond(
    shared: &SharedWorld,
    call: &Call,
    connection: &ConnectionHandle,
) -> Response {
    let (index, is_limited, fault) = shared.update_server(|server| {
        let is_limited = !server.world.admit();
        let fault = server.faults.on_request(call, is_limited);
        (
            record(&mut server.world, call, connection.number, fault.clone()),
            is_limited,
            fault,
        )
    });
    let mut response = if is_limited {
        response::page(429, None)
    } else if let Some(fault) = fault {
        fault.apply(shared, call, connection).await
    } else {
        answer(shared, call, None).await
    };
    let now = shared.read(|world| world.time.timestamp(world.now()));
    if let Ok(date) = DateTimePrinter::new().timestamp_to_rfc9110_string(&now)
        && let Ok(date) = date.parse()
    {
        response.headers_mut().insert(DATE, date);
    }
    shared.update(|world| world.record.requests[index].status = Some(response.status().as_u16()));
    response
}

/// Sleeps, unless `time` is zero: tokio rounds a timer up to the next millisecond.
pub(super) async fn delay(time: Duration) {
    if !time.is_zero() {
        tokio::time::sleep(time).await;
    }
}

/// Records a request, and returns its index in the record.
fn record(world: &mut World, call: &Call, connection: usize, fault: Option<Fault>) -> usize {
    world.record.requests.push(Request {
        at: world.now(),
        endpoint: call.endpoint,
        path: call.path.clone(),
        subject: Some(call.subject.clone()).filter(|subject| !subject.is_empty()),
        user_agent: call.user_agent.clone(),
        connection,
        fault,
        status: None,
    });
    world.record.requests.len() - 1
}

/// Has the model answer a call, after the delays that it asks for.
pub(super) async fn answer(shared: &SharedWorld, call: &Call, fault: Option<&Fault>) -> Response {
    delay(shared.read(|world| world.delay(call))).await;
    let outcome = shared.update_server(|server| match server.world.answer(call) {
        Reply::Json(status, body) => Ok(response::json(status, body.to_string())),
        Reply::Page(status) => Ok(response::page(status, None)),
        Reply::List {
            items,
            ends_last_line,
        } => {
            let mut text: String = items.iter().map(|item| format!("{item}\n")).collect();
            if !ends_last_line {
                text.pop();
            }
            Ok(response::lines(text.into()))
        }
        Reply::Stream(stream) => Ok(response::lines(server.attach(stream))),
        Reply::Snapshot(snapshot) => Err((snapshot, server.world.options.stream_gap)),
    });
    let (snapshot, gap) = match outcome {
        Ok(response) => return response,
        Err(opening) => opening,
    };
    delay(gap).await;
    shared.update_server(|server| {
        let stream = match fault {
            Some(fault) => fault.open_game_stream(&mut server.world, &snapshot.id),
            None => server.world.open(StreamTarget::Game(&snapshot.id)),
        };
        server.world.send_snapshot(stream, *snapshot);
        response::lines(server.attach(stream))
    })
}
