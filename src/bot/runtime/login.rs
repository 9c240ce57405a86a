//! Checking the token and the account, for as long as the server takes to come up.

use std::time::{Duration, Instant};

use tracing::{info, warn};

use super::reconnect::Reconnect;
use crate::bot::entry::how_to_get_a_token;
use crate::bot::{BotError, Timings};
use crate::lichess::{Account, Client, Error};
use crate::settings::Settings;

pub(super) async fn log_in(
    client: &Client,
    settings: &Settings,
    timings: Timings,
) -> Result<Account, BotError> {
    let url = &settings.lichess.url;
    let mut reconnect = Reconnect::new(timings, fastrand::Rng::new(), Instant::now());
    loop {
        let error = match client.account().await {
            Ok(account) if account.is_bot() => {
                info!("logged in to {url} as {}", account.username);
                return Ok(account);
            }
            Ok(account) => {
                return Err(BotError::Settings(format!(
                    "{} is not a BOT account; `dropmate upgrade` makes it one, for good",
                    account.id
                )));
            }
            Err(error) => error,
        };
        if let Some(refusal) = refusal(&error, settings) {
            return Err(refusal);
        }
        let wait = reconnect.wait(Duration::ZERO, Some(&error), Instant::now());
        warn!(
            "waiting for {url} ({error}); trying again in {:.1} s",
            wait.as_secs_f64()
        );
        tokio::time::sleep(wait).await;
    }
}

/// What to tell the operator, if no retry can cure `error`.
pub(super) fn refusal(error: &Error, settings: &Settings) -> Option<BotError> {
    let url = &settings.lichess.url;
    let advice = match error {
        Error::Unauthorized(_) | Error::Forbidden(_) => how_to_get_a_token(url),
        Error::Url(_) | Error::NotFound(_) => format!("check lichess.url, which is {url}"),
        _ => return None,
    };
    Some(BotError::Settings(format!("{error}; {advice}")))
}
