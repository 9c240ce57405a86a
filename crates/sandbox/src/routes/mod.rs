//! The way of a request: the network, the record, the proxy's limit, faults, the token, then its endpoint.

mod account;
mod arena;
mod call;
mod challenge;
mod export;
mod game;
mod game_list;
mod reply;

use std::future::pending;
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::Bytes;
use axum::extract::{ConnectInfo, State};
use axum::http::header::DATE;
use axum::http::request::Parts;
use axum::response::Response;
use jiff::fmt::rfc2822::DateTimePrinter;
use tokio::sync::oneshot;

use self::call::Call;
use self::reply::Reply;
use super::connection::ConnectionHandle;
use super::listener::Peer;
use super::world::{SharedWorld, World};
use super::{Endpoint, Fault, Request};

pub(super) fn router(shared: SharedWorld) -> Router {
    Router::new().fallback(serve).with_state(shared)
}

async fn serve(
    State(shared): State<SharedWorld>,
    ConnectInfo(Peer(connection)): ConnectInfo<Peer>,
    head: Parts,
    body: Bytes,
) -> Response {
    let call = Call::new(&head, &body);
    // Until the handshake is over the request has not left, so hanging up withdraws it.
    delay(
        connection
            .ready_at
            .saturating_duration_since(Instant::now()),
    )
    .await;
    let network = shared.read(|world| world.network);
    let inbound = match call.endpoint {
        Endpoint::Move => network.one_way + network.move_delay,
        _ => network.one_way,
    };
    let (mut sender, receiver) = oneshot::channel();
    // Once it has left it arrives, so it is carried by a task that outlives a hang-up.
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
        return Reply::Page(500, None).into_response();
    };
    delay(network.one_way).await;
    response
}

/// What the server does with a request that has arrived.
async fn respond(shared: &SharedWorld, call: &Call, connection: &ConnectionHandle) -> Response {
    let (index, fault) = shared.update(|world| admit(world, call, connection.number));
    let answer = || answer(shared, call, fault.as_ref());
    let reply = match fault.clone() {
        None | Some(Fault::MoveInGap(_) | Fault::MoveBeforeGameFull(_)) => answer().await,
        Some(Fault::Page(status)) => Reply::Page(status, None),
        Some(Fault::Reply(status, body)) => Reply::Text(status, body),
        Some(Fault::TooManyRequests(retry_after)) => Reply::Page(429, retry_after),
        Some(Fault::Delay(time)) => {
            delay(time).await;
            answer().await
        }
        Some(Fault::PageAfter(status)) => {
            answer().await;
            Reply::Page(status, None)
        }
        Some(fault @ (Fault::Cut | Fault::CutAfter | Fault::Hang | Fault::HangAfter)) => {
            if matches!(fault, Fault::CutAfter | Fault::HangAfter) {
                answer().await;
            }
            if matches!(fault, Fault::Cut | Fault::CutAfter) {
                connection.cut();
            }
            pending().await
        }
    };
    let mut response = reply.into_response();
    let now = shared.read(|world| world.time.timestamp(world.now()));
    if let Ok(date) = DateTimePrinter::new().timestamp_to_rfc9110_string(&now)
        && let Ok(date) = date.parse()
    {
        response.headers_mut().insert(DATE, date);
    }
    shared.update(|world| world.record.requests[index].status = Some(response.status().as_u16()));
    response
}

/// Even a timer that is already due can cost a millisecond, so none is set for no time.
async fn delay(time: Duration) {
    if !time.is_zero() {
        tokio::time::sleep(time).await;
    }
}

/// Records a request, and returns its place in the record and the fault that strikes it.
fn admit(world: &mut World, call: &Call, connection: usize) -> (usize, Option<Fault>) {
    let at = world.now();
    let subject = Some(call.subject.clone()).filter(|subject| !subject.is_empty());
    let fault = match world
        .options
        .request_limit
        .as_mut()
        .is_none_or(|limit| limit.admit(at))
    {
        true => world.faults.take(call.endpoint, subject.as_deref()),
        false => Some(Fault::TooManyRequests(None)),
    };
    world.record.requests.push(Request {
        at,
        endpoint: call.endpoint,
        path: call.path.clone(),
        subject,
        user_agent: call.user_agent.clone(),
        connection,
        fault: fault.clone(),
        status: None,
    });
    (world.record.requests.len() - 1, fault)
}

async fn answer(shared: &SharedWorld, call: &Call, fault: Option<&Fault>) -> Reply {
    if let Err(refusal) = shared.read(|world| account::authorize(world, call)) {
        return refusal;
    }
    delay(shared.read(|world| game::server_delay(world, call))).await;
    let reply = match call.endpoint {
        Endpoint::GameStream => game::open_stream(shared, call, fault).await,
        _ => shared.update(|world| dispatch(world, call)),
    };
    reply.unwrap_or_else(|refusal| refusal)
}

fn dispatch(world: &mut World, call: &Call) -> Result<Reply, Reply> {
    match call.endpoint {
        Endpoint::TokenTest => Ok(account::test_tokens(world, call)),
        Endpoint::Account => account::show(world),
        Endpoint::Upgrade => account::upgrade(world),
        Endpoint::Playing => Ok(account::playing(world, call)),
        Endpoint::OnlineBots => Ok(account::online_bots(world, call)),
        Endpoint::UsersStatus => Ok(account::users_status(world, call)),
        Endpoint::EventStream => account::events(world),
        Endpoint::ShowArena => Ok(arena::show(world, call)),
        Endpoint::JoinArena => arena::join(world, call),
        Endpoint::LeaveArena => arena::withdraw(world, &call.subject),
        Endpoint::ExportGame => export::game(world, call),
        Endpoint::ExportGames => export::games_of_user(world, call),
        Endpoint::CreateChallenge => challenge::create(world, call),
        Endpoint::Accept => challenge::accept(world, &call.subject),
        Endpoint::Decline => challenge::decline(world, call),
        Endpoint::Cancel => challenge::cancel(world, &call.subject),
        Endpoint::GameStream
        | Endpoint::Move
        | Endpoint::Abort
        | Endpoint::Resign
        | Endpoint::Draw
        | Endpoint::Takeback
        | Endpoint::ClaimVictory
        | Endpoint::Chat => game::command(world, call),
        Endpoint::Unknown if call.path.starts_with("/api/bot/game/") => {
            Err(Reply::error(404, "No such command"))
        }
        Endpoint::Unknown => Err(Reply::Page(404, None)),
    }
}
