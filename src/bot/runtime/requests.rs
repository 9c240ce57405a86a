//! Sends the lobby's requests, and turns each reply into its input.

use std::sync::Arc;

use super::login;
use super::shared::Shared;
use crate::bot::lobby::{Duty, LobbyInput, LobbyRequest};
use crate::bot::view::Counters;
use crate::lichess::{Client, Command, Error};

pub(super) async fn send(shared: Arc<Shared>, request: LobbyRequest) -> LobbyInput {
    let (api, kind) = (&shared.api, request.kind());
    let count = |success: bool, counter: fn(&mut Counters) -> &mut u64| {
        (shared.publisher).update(|all| *counter(&mut all.counters) += u64::from(success));
    };
    match request {
        LobbyRequest::Accept(id) => {
            let result = api.call(kind, |client| client.accept(&id)).await;
            count(result.is_ok(), |all| &mut all.challenges_accepted);
            LobbyInput::Accepted(id, result)
        }
        LobbyRequest::Duty(duty) => {
            let result = api.call(kind, |client| send_duty(client, &duty)).await;
            let declined = result.is_ok() && matches!(duty, Duty::Decline(..));
            count(declined, |all| &mut all.challenges_declined);
            LobbyInput::DutyDone(result)
        }
        LobbyRequest::GameList { timeout } => {
            let list = |client: &Client| {
                let client = client.clone().with_timeout(timeout);
                async move { client.playing().await }
            };
            LobbyInput::GameList(api.call(kind, list).await)
        }
        LobbyRequest::Account => {
            let result = api.call(kind, Client::account).await;
            if let Ok(account) = &result {
                login::show_listing(account, &shared.settings().lichess.url, &shared.publisher);
            }
            LobbyInput::Account(result)
        }
        LobbyRequest::Users(ids) => {
            LobbyInput::Users(api.call(kind, |client| client.users(&ids)).await)
        }
        LobbyRequest::Bots => LobbyInput::Bots(api.call(kind, Client::online_bots).await),
        LobbyRequest::Create(offer) => {
            let terms = offer.challenge();
            let result = api
                .call(kind, |client| client.create_challenge(&offer.user, &terms))
                .await;
            count(result.is_ok(), |all| &mut all.challenges_sent);
            LobbyInput::Created(result)
        }
    }
}

async fn send_duty(client: &Client, duty: &Duty) -> Result<(), Error> {
    match duty {
        Duty::Decline(id, reason) => client.decline(id, *reason).await,
        Duty::Cancel(id) => client.cancel(id).await,
        Duty::Abort(id) => client.command(id, Command::Abort).await,
        Duty::LeaveArena(id) => client.withdraw_arena(id).await,
    }
}
