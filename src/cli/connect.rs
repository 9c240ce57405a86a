//! A client for one-off commands, and the advice that goes with a missing or refused token.

use super::failure::Failure;
use crate::client::{Client, certificate_warning, proxy_error};
use crate::lichess::{Account, Error, PLAY_SCOPE, how_to_get_a_token, token_link};
use crate::settings::{Settings, is_unencrypted};

pub(super) fn no_token(settings: &Settings) -> Failure {
    let advice = how_to_get_a_token(&settings.lichess.url);
    Failure::setup(format!("there is no token.\n{advice}"))
}

/// Refuses a way to the server that would show the token, or go round the operator's proxy.
pub(super) fn ensure_safe_route(settings: &Settings) -> Result<(), Failure> {
    let url = &settings.lichess.url;
    if is_unencrypted(url) && !settings.lichess.allow_plain_http {
        return Err(Failure::setup(
            "the token would travel unencrypted, because lichess.url is plain http to another \
             host.\nUse https or, on a network that you trust, set lichess.allow_plain_http = true.",
        ));
    }
    proxy_error(url).map_or(Ok(()), |error| Err(Failure::setup(error)))
}

pub(super) fn client(settings: &Settings) -> Result<Client, Failure> {
    ensure_safe_route(settings)?;
    if let Some(warning) = certificate_warning(&settings.lichess.url) {
        say_err!("warning: {warning}");
    }
    let token = (settings.lichess.token.clone()).ok_or_else(|| no_token(settings))?;
    Client::new(&settings.lichess.url, token).map_err(Failure::setup)
}

pub(super) async fn account(client: &Client, settings: &Settings) -> Result<Account, Failure> {
    let account = client.account().await;
    account.map_err(|error| explain("cannot read the account", &error, settings, &[PLAY_SCOPE]))
}

/// Says what failed and, where a new token with `scopes` would help, where to get it.
pub(super) fn explain(what: &str, error: &Error, settings: &Settings, scopes: &[&str]) -> Failure {
    let link = token_link(&settings.lichess.url, scopes);
    match error {
        Error::Unauthorized(_) | Error::Forbidden(_) => {
            Failure::setup(format!("{what}: {error}.\nCreate a new token at\n  {link}"))
        }
        Error::Url(_) => Failure::setup(format!("{what}: {error}")),
        _ => match error.advice() {
            Some(advice) => Failure::other(format!("{what}: {error}\n{advice}")),
            None => Failure::other(format!("{what}: {error}")),
        },
    }
}
