//! Login: checks the token and the account, retrying until the server is up.

use std::time::{Duration, Instant};

use tokio::sync::watch;
use tracing::{info, warn};

use super::api::Api;
use crate::bot::budget::{Priority, RequestKind};
use crate::bot::error::BotError;
use crate::bot::reconnect::Reconnect;
use crate::bot::timings::Timings;
use crate::bot::view::Publisher;
use crate::lichess::{Account, Client, Error, PLAY_SCOPE, how_to_get_a_token, how_to_get_listed};

/// After this many failures the scope check is skipped, since a proxy may block its endpoint.
const SCOPE_ATTEMPTS: u32 = 3;

#[derive(Debug)]
pub(super) struct Login {
    pub account: Account,
    /// Whether the server has confirmed that the token may play.
    pub has_checked_scope: bool,
}

/// Any change of `give_up` brings another attempt at once. Returns `None` if an attempt fails while
/// it is true.
pub(super) async fn log_in(
    api: &Api,
    url: &str,
    timings: Timings,
    mut give_up: watch::Receiver<bool>,
) -> Result<Option<Login>, BotError> {
    let mut reconnect = Reconnect::new(timings, fastrand::Rng::new(), Instant::now());
    let account = loop {
        api.acquire(RequestKind::Account, Priority::High).await;
        let error = match api.call(RequestKind::Account, Client::account).await {
            Ok(account) => break account,
            Err(error) => error,
        };
        if let Some(refusal) = refusal(&error, url) {
            return Err(refusal);
        }
        if *give_up.borrow_and_update() {
            return Ok(None);
        }
        // After a 429 the budget adds its own back-off, which starts short: games may be running.
        let wait = reconnect.wait(Duration::ZERO, None, Instant::now());
        warn!(
            "waiting for {url} ({error}); trying again in {:.1} s",
            wait.as_secs_f64()
        );
        if tokio::time::timeout(wait, give_up.changed()).await.is_ok() {
            reconnect = Reconnect::new(timings, fastrand::Rng::new(), Instant::now());
        }
    };
    if !account.is_bot() {
        return Err(BotError::Settings(format!(
            "{} is not a BOT account; `dropmate upgrade` makes it one, for good",
            account.id
        )));
    }
    let has_checked_scope = check_scope(api, url, timings).await?;
    Ok(Some(Login {
        account,
        has_checked_scope,
    }))
}

/// Checks for the play scope at the start. A token with other scopes can open the event stream and
/// accept challenges, but cannot play the games.
async fn check_scope(api: &Api, url: &str, timings: Timings) -> Result<bool, BotError> {
    for attempt in 1..=SCOPE_ATTEMPTS {
        api.acquire(RequestKind::Account, Priority::High).await;
        match api.call(RequestKind::Account, Client::token_info).await {
            Ok(Some(token)) if token.has_scope(PLAY_SCOPE) => return Ok(true),
            Ok(Some(_)) => {
                let help = how_to_get_a_token(url);
                return Err(BotError::Settings(format!(
                    "the token lacks the scope {PLAY_SCOPE}; {help}"
                )));
            }
            // Running games cannot wait for the end of a rate limit.
            Ok(None) | Err(Error::RateLimited { wait: Some(_), .. }) => break,
            Err(_) if attempt < SCOPE_ATTEMPTS => {
                tokio::time::sleep(timings.game_retry * attempt).await
            }
            Err(_) => {}
        }
    }
    warn!("cannot check that the token has the scope {PLAY_SCOPE}; going on without");
    Ok(false)
}

/// Logs and shows whether the account lacks a biography, when that changes.
pub(super) fn show_listing(account: &Account, url: &str, publisher: &Publisher) {
    let is_unlisted = !account.has_biography();
    if publisher.snapshot().is_unlisted == is_unlisted {
        return;
    }
    publisher.update(|all| all.is_unlisted = is_unlisted);
    if is_unlisted {
        warn!("{}", how_to_get_listed(url));
    } else {
        info!("the account has a biography, so Lichess lists the bot");
    }
}

/// What to tell the operator, if no retry can cure `error`.
pub(super) fn refusal(error: &Error, url: &str) -> Option<BotError> {
    let advice = match error {
        Error::Unauthorized(_) | Error::Forbidden(_) => how_to_get_a_token(url),
        Error::Url(_) | Error::NotFound(_) => format!("check lichess.url, which is {url}"),
        _ => return None,
    };
    Some(BotError::Settings(format!("{error}; {advice}")))
}
