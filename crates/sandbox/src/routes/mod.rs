//! Request handling. A request is checked against the proxy's rate limit, recorded, authorised, and
//! then passed to its endpoint's handler.

mod account;
mod arena;
mod call;
mod challenge;
mod export;
mod game;
mod game_list;
mod reply;

use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{ConnectInfo, State};
use axum::http::header::DATE;
use axum::http::request::Parts;
use axum::response::Response;
use jiff::fmt::rfc2822::DateTimePrinter;

pub(super) use self::call::Call;
pub(super) use self::reply::Reply;
use super::connection::ConnectionHandle;
use super::listener::Peer;
use super::world::{SharedWorld, World};
use super::{Endpoint, Fault, Request, faults};

pub(super) fn router(shared: SharedWorld) -> Router {
    Router::new().fallback(serve).with_state(shared)
}

async fn serve(
    State(shared): State<SharedWorld>,
    ConnectInfo(Peer(connection)): ConnectInfo<Peer>,
    head: Parts,
    body: Bytes,
) -> Response {
    faults::deliver(shared, Call::new(&head, &body), connection).await
}

/// What the server does with a request that has arrived.
pub(super) async fn respond(
    shared: &SharedWorld,
    call: &Call,
    connection: &ConnectionHandle,
) -> Response {
    let (index, is_limited, fault) = shared.update(|world| {
        let (now, limit) = (world.now(), world.options.request_limit.as_mut());
        let is_limited = limit.is_some_and(|limit| !limit.admit(now));
        let fault = world.faults.on_request(call, is_limited);
        (
            record(world, call, connection.number, fault.clone()),
            is_limited,
            fault,
        )
    });
    let reply = if is_limited {
        Reply::Page(429, None)
    } else if let Some(fault) = fault {
        fault.apply(shared, call, connection).await
    } else {
        answer(shared, call, None).await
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

/// Checks the token, and runs the endpoint's handler.
pub(super) async fn answer(shared: &SharedWorld, call: &Call, fault: Option<&Fault>) -> Reply {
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
        Endpoint::JoinTeam => arena::join_team(world, call),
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
