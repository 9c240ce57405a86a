//! Sends the lobby's requests, and turns each reply into its input.

use std::sync::Arc;

use super::Shared;
use crate::bot::lobby::{Errand, Input, Request};
use crate::bot::view::Counters;

pub(super) async fn send(shared: Arc<Shared>, request: Request) -> Input {
    let client = &shared.client;
    let count = |success: bool, counter: fn(&mut Counters) -> &mut u64| {
        (shared.publisher).update(|all| *counter(&mut all.counters) += u64::from(success));
    };
    match request {
        Request::Accept(id) => {
            let result = shared.observe(client.accept(&id).await);
            count(result.is_ok(), |all| &mut all.challenges_accepted);
            Input::Accepted(id, result)
        }
        Request::Errand(errand) => Input::ErrandDone(shared.observe(match errand {
            Errand::Decline(id, reason) => {
                let result = client.decline(&id, reason).await;
                count(result.is_ok(), |all| &mut all.challenges_declined);
                result
            }
            Errand::Cancel(id) => client.cancel(&id).await,
            Errand::LeaveArena(id) => client.withdraw_arena(&id).await,
        })),
        Request::Playing => Input::Playing(shared.observe(client.playing().await)),
        Request::Account => Input::Account(shared.observe(client.account().await)),
        Request::Bots => Input::Bots(shared.observe(client.online_bots().await)),
        Request::Create(offer) => {
            let result = client
                .create_challenge(&offer.user, &offer.challenge())
                .await;
            count(result.is_ok(), |all| &mut all.challenges_sent);
            Input::Created(shared.observe(result))
        }
    }
}
