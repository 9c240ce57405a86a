//! The commands that hand their requests to the running bot, which plays the games.

pub(super) mod challenge;
pub(super) mod join;

use std::time::{Duration, Instant};

use super::account::unusable_state;
use super::failure::Failure;
use super::{connect, control};
use crate::bot::policy::orders::{Order, OrderOutcome};
use crate::client::Client;
use crate::lichess::UserId;
use crate::settings::Settings;
use crate::store::{ControlFolder, LookupError, find_account};

/// The bot holds an order for up to 15 s, and gives the server 10 s.
const PATIENCE: Duration = Duration::from_secs(30);

/// Gives an order to the running bot, and waits for what came of it.
async fn hand_over(order: &Order, folder: &ControlFolder) -> Result<OrderOutcome, Failure> {
    let (orders, deadline) = (folder.orders(), Instant::now() + PATIENCE);
    let (id, _lock) = orders.place(order).map_err(unusable_state)?;
    loop {
        let is_awaited = folder.has_running_bot() && Instant::now() < deadline;
        match orders.take_answer(&id) {
            Some(outcome) => return Ok(outcome),
            None if is_awaited => tokio::time::sleep(control::POLL_INTERVAL).await,
            None if orders.take_back(&id) => {
                return Err(Failure::other(
                    "the bot has not taken the request, so nothing was sent; see its log",
                ));
            }
            None => {
                return Err(Failure::other(
                    "the bot has taken the request, but has stopped or not answered; see its log",
                ));
            }
        }
    }
}

/// The failure for an outcome that has no message of its own.
fn not_done(what: &str, outcome: OrderOutcome) -> Failure {
    Failure::other(match outcome {
        OrderOutcome::NotSent(obstacle) => format!("{what}: {obstacle}"),
        OrderOutcome::Unplayable(reason) => format!("{what}: {reason}"),
        _ => format!("{what}: the running bot is of another version; restart it"),
    })
}

/// The control folder of the account's running bot. It is an error if none runs, since the games
/// would be forfeited.
fn running_bot(settings: &Settings, me: &UserId) -> Result<ControlFolder, Failure> {
    let own = match find_account(settings, Some(me)) {
        Err(LookupError::Missing { .. }) => None,
        files => Some(files?.settings),
    };
    let folder = own.as_ref().and_then(ControlFolder::of);
    folder
        .filter(ControlFolder::has_running_bot)
        .ok_or_else(|| {
            Failure::other(format!(
                "no bot is running for {me} with this state directory, so nobody would play.\n\
             Start one with `dropmate run`. {}",
                control::ELSEWHERE
            ))
        })
}

/// A client and the account's id. An account without the BOT title is refused, since no bot could
/// play its games.
async fn bot_client(settings: &Settings) -> Result<(Client, UserId), Failure> {
    let client = connect::client(settings)?;
    let account = connect::account(&client, settings).await?;
    if !account.is_bot() {
        let name = account.username;
        return Err(Failure::setup(format!(
            "{name} is not a BOT; see `dropmate upgrade --help`"
        )));
    }
    Ok((client, account.id))
}
