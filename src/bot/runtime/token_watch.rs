//! Confirms a 401, wherever it came. Open streams outlive a revoked token, so without this the bot
//! would look healthy and be unable to play.

use std::sync::Arc;

use tokio::time::sleep;

use super::login::refusal;
use super::shared::Shared;
use crate::bot::budget::{Priority, RequestKind};
use crate::bot::error::BotError;
use crate::lichess::{Client, Error};

/// A service manager does not restart the bot after exit code 78, so one 401 is not enough.
const CONFIRMATIONS: u32 = 3;

/// Runs until the account has been refused [`CONFIRMATIONS`] times with no success between.
pub(super) async fn run(shared: Arc<Shared>) -> BotError {
    let (api, wait) = (&shared.api, shared.timings.command_retry);
    loop {
        api.unauthorized.notified().await;
        let mut refusals = 0;
        loop {
            sleep(wait).await;
            api.acquire(RequestKind::Account, Priority::High).await;
            match api.call(RequestKind::Account, Client::account).await {
                Ok(_) => break,
                Err(error @ Error::Unauthorized(_)) => {
                    refusals += 1;
                    let url = &shared.settings().lichess.url;
                    if let Some(refusal) =
                        refusal(&error, url).filter(|_| refusals == CONFIRMATIONS)
                    {
                        return refusal;
                    }
                }
                // The server allows 30 reads of the account in five minutes.
                Err(_) => sleep(5 * wait).await,
            }
        }
        sleep(5 * wait).await;
    }
}
