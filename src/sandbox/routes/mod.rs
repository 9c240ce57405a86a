//! The way of a request: lag, the record, the proxy's limit, faults, the token, then its endpoint.

mod account;
mod arena;
mod call;
mod challenge;
mod game;
mod reply;

use std::future::pending;
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::Bytes;
use axum::extract::{ConnectInfo, State};
use axum::http::request::Parts;
use axum::response::Response;

use self::call::Call;
use self::reply::Reply;
use super::listener::Peer;
use super::world::{Shared, World};
use super::{Endpoint, Fault, Request};

pub(super) fn router(shared: Shared) -> Router {
    Router::new().fallback(serve).with_state(shared)
}

async fn serve(
    State(shared): State<Shared>,
    ConnectInfo(Peer(line)): ConnectInfo<Peer>,
    head: Parts,
    body: Bytes,
) -> Response {
    let call = Call::new(&head, &body);
    let one_way = shared.read(|world| world.network.one_way);
    travel(one_way).await;
    let (index, fault) = shared.update(|world| admit(world, &call, line.number));
    let reply = match fault {
        None => answer(&shared, &call).await,
        Some(Fault::Page(status)) => Reply::Page(status, None),
        Some(Fault::Reply(status, body)) => Reply::Text(status, body),
        Some(Fault::TooManyRequests(retry_after)) => Reply::Page(429, retry_after),
        Some(Fault::Delay(delay)) => {
            travel(delay).await;
            answer(&shared, &call).await
        }
        Some(Fault::PageAfter(status)) => {
            answer(&shared, &call).await;
            Reply::Page(status, None)
        }
        Some(fault @ (Fault::Cut | Fault::CutAfter | Fault::Hang | Fault::HangAfter)) => {
            if matches!(fault, Fault::CutAfter | Fault::HangAfter) {
                answer(&shared, &call).await;
            }
            if matches!(fault, Fault::Cut | Fault::CutAfter) {
                line.cut();
            }
            pending().await
        }
    };
    let response = reply.into_response();
    shared.update(|world| world.record.requests[index].status = Some(response.status().as_u16()));
    travel(one_way).await;
    response
}

async fn travel(time: Duration) {
    if !time.is_zero() {
        tokio::time::sleep(time).await;
    }
}

/// Records a request, and returns its place in the record and the fault that strikes it.
fn admit(world: &mut World, call: &Call, connection: usize) -> (usize, Option<Fault>) {
    let at = Instant::now();
    let subject = Some(call.subject.clone()).filter(|subject| !subject.is_empty());
    let fault = match world
        .options
        .request_limit
        .as_mut()
        .is_none_or(|limit| limit.admit(at))
    {
        true => world.plan.take(call.endpoint, subject.as_deref()),
        false => Some(Fault::TooManyRequests(None)),
    };
    world.record.requests.push(Request {
        at,
        endpoint: call.endpoint,
        path: call.path.clone(),
        subject,
        connection,
        fault: fault.clone(),
        status: None,
    });
    (world.record.requests.len() - 1, fault)
}

async fn answer(shared: &Shared, call: &Call) -> Reply {
    travel(shared.read(|world| game::server_delay(world, call))).await;
    shared.update(|world| dispatch(world, call).unwrap_or_else(|refusal| refusal))
}

fn dispatch(world: &mut World, call: &Call) -> Result<Reply, Reply> {
    account::authorize(world, call)?;
    match call.endpoint {
        Endpoint::TokenTest => Ok(account::test_tokens(world, call)),
        Endpoint::Account => account::show(world),
        Endpoint::Upgrade => account::upgrade(world),
        Endpoint::Playing => Ok(account::playing(world, call)),
        Endpoint::OnlineBots => Ok(account::online_bots(world, call)),
        Endpoint::UsersStatus => Ok(account::users_status(world, call)),
        Endpoint::EventStream => account::events(world),
        Endpoint::ShowArena => arena::show(world, &call.subject),
        Endpoint::JoinArena => arena::join(world, &call.subject),
        Endpoint::LeaveArena => arena::withdraw(world, &call.subject),
        Endpoint::ListChallenges => Ok(challenge::list(world)),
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
        | Endpoint::ClaimDraw
        | Endpoint::Chat
        | Endpoint::ReadChat => game::command(world, call),
        Endpoint::Unknown if call.path.starts_with("/api/bot/game/") => {
            Err(Reply::error(404, "No such command"))
        }
        Endpoint::Unknown => Err(Reply::Page(404, None)),
    }
}
