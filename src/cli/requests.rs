//! `dropmate challenge` and `dropmate join`: requests whose games the running bot plays.
//!
//! Neither opens the event stream, which would close the running bot's.

use super::arguments::{ChallengeOptions, JoinOptions};
use super::connect::{self, ARENA_SCOPE, PLAY_SCOPE};
use super::failure::Failure;
use crate::bot::settings::Settings;
use crate::lichess::{Client, Error, NewChallenge};
use std::time::Duration;

/// A request to be paired lasts a minute.
const PAIRING_INTERVAL: Duration = Duration::from_secs(55);
const AFTER_A_429: Duration = Duration::from_secs(60);

pub(super) async fn challenge(
    settings: &Settings,
    options: ChallengeOptions,
) -> Result<(), Failure> {
    let ChallengeOptions { user, clock, rated } = options;
    let client = bot_client(settings).await?;
    let terms = NewChallenge {
        time_control: clock.into(),
        rated,
    };
    let what = format!("cannot challenge {user}");
    let sent = (client.create_challenge(&user, &terms).await)
        .map_err(|error| connect::explain(&what, &error, settings, &[PLAY_SCOPE]))?;
    // The server makes some clocks casual whatever was asked.
    let mode = if sent.rated { "rated" } else { "casual" };
    say!(
        "Challenged {user} to {mode} {clock} crazyhouse: {}/{}",
        settings.lichess.url,
        sent.id
    );
    say!("The running bot plays the game, and its log shows the answer.");
    Ok(())
}

pub(super) async fn join(settings: &Settings, options: JoinOptions) -> Result<(), Failure> {
    let JoinOptions {
        arena,
        password,
        team,
        stay,
        leave,
    } = options;
    let client = bot_client(settings).await?;
    let explain = |verb: &str, error: Error| {
        let what = format!("cannot {verb} the arena {arena}");
        connect::explain(&what, &error, settings, &[PLAY_SCOPE, ARENA_SCOPE])
    };
    if leave {
        (client.withdraw_arena(&arena).await).map_err(|error| explain("leave", error))?;
        say!("Left the arena {arena}.");
        return Ok(());
    }
    let ask = || client.join_arena(&arena, password.as_deref(), team.as_deref());
    ask().await.map_err(|error| explain("join", error))?;
    say!(
        "Joined {}/tournament/{arena}. The running bot plays its games.",
        settings.lichess.url
    );
    if !stay {
        return Ok(());
    }
    say!("Asking for a pairing every minute, until Ctrl-C or the arena's end.");
    let mut pause = PAIRING_INTERVAL;
    loop {
        tokio::time::sleep(pause).await;
        pause = match ask().await {
            Err(Error::RateLimited { wait, .. }) => wait.unwrap_or_default().max(AFTER_A_429),
            Err(Error::Refused { message, .. }) => {
                say!("The arena takes no more requests: {message}");
                return Ok(());
            }
            Err(error) if !error.is_transient() => return Err(explain("stay in", error)),
            _ => PAIRING_INTERVAL,
        };
    }
}

/// Refuses any other account: no bot could play the games that it would get.
async fn bot_client(settings: &Settings) -> Result<Client, Failure> {
    let client = connect::client(settings)?;
    let account = connect::account(&client, settings).await?;
    if !account.is_bot() {
        let name = account.username;
        return Err(Failure::setup(format!(
            "{name} is not a BOT; see `dropmate upgrade --help`"
        )));
    }
    Ok(client)
}
