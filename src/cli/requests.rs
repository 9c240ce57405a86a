//! `dropmate challenge` and `dropmate join`: requests whose games the running bot plays.
//!
//! Neither opens the event stream, which would close the running bot's.

use super::arguments::{ChallengeOptions, JoinOptions};
use super::connect::{self, ARENA_SCOPE, PLAY_SCOPE};
use super::failure::Failure;
use super::{pairing, status};
use crate::lichess::{Client, Error, NewChallenge, UserId};
use crate::settings::Settings;

pub(super) async fn challenge(
    settings: &Settings,
    options: ChallengeOptions,
) -> Result<(), Failure> {
    let ChallengeOptions { user, clock, rated } = options;
    let (client, me) = bot_client(settings).await?;
    look_for_bot(settings, &me).await;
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
    let (client, me) = bot_client(settings).await?;
    let explain = |verb: &str, error: Error| {
        let what = format!("cannot {verb} the arena {arena}");
        connect::explain(&what, &error, settings, &[PLAY_SCOPE, ARENA_SCOPE])
    };
    if leave {
        (client.withdraw_arena(&arena).await).map_err(|error| explain("leave", error))?;
        say!("Left the arena {arena}.");
        return Ok(());
    }
    let bot_is_here = look_for_bot(settings, &me).await;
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
    let takes_games = || async { status::takes_games(settings, &me).await == Some(true) };
    match pairing::keep_asking(ask, bot_is_here, takes_games, tokio::time::sleep).await {
        Error::Refused { message, .. } => {
            say!("The arena takes no more requests: {message}");
            Ok(())
        }
        error => Err(explain("stay in", error)),
    }
}

/// Whether the listener shows the bot. It is only a warning if not: the bot may run elsewhere.
async fn look_for_bot(settings: &Settings, me: &UserId) -> bool {
    let takes_games = status::takes_games(settings, me).await;
    if takes_games == Some(false) {
        remark!(
            "warning: status.listen shows no bot that takes games for {me}. \
             Without `dropmate run`, nobody plays them."
        );
    }
    takes_games == Some(true)
}

/// Refuses any other account: no bot could play the games that it would get.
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
