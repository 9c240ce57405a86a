//! `dropmate challenge` and `dropmate join`: requests whose games the running bot plays.
//!
//! Neither opens the event stream, which would close the running bot's.

use super::arguments::{ChallengeOptions, JoinOptions};
use super::failure::Failure;
use super::{connect, status};
use crate::bot::store::{Arenas, ControlFolder};
use crate::lichess::{ARENA_SCOPE, ArenaId, Client, Error, NewChallenge, PLAY_SCOPE, UserId};
use crate::settings::Settings;

pub(super) async fn challenge(
    settings: &Settings,
    options: ChallengeOptions,
) -> Result<(), Failure> {
    let ChallengeOptions { user, clock, rated } = options;
    let (client, me) = bot_client(settings).await?;
    warn_if_no_bot_runs(settings, &me).await;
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
    if leave {
        return withdraw(settings, &client, &arena).await;
    }
    let controls = ControlFolder::of(settings).and_then(|folder| folder.read().ok());
    if controls.is_some_and(|controls| controls.paused) {
        return Err(Failure::other(format!(
            "cannot join the arena {arena}: the bot is paused; run `dropmate resume` first"
        )));
    }
    let refused = |error| explain_arena_error("join", &arena, &error, settings);
    let found = client.arena(&arena).await.map_err(refused)?;
    if !found.variant.is_crazyhouse() {
        return Err(Failure::other(format!(
            "cannot join the arena {arena}: its variant is {}, and dropmate plays only crazyhouse",
            found.variant.key()
        )));
    }
    if found.is_finished {
        let reason = format!("cannot join the arena {arena}: it is over");
        return Err(Failure::other(reason));
    }
    warn_if_no_bot_runs(settings, &me).await;
    let joined = (client.join_arena(&arena, password.as_deref(), team.as_deref())).await;
    // A request whose reply was lost may have joined, and a needless withdrawal does no harm.
    if joined.as_ref().err().is_none_or(Error::may_have_arrived) {
        remember(settings, &arena);
    }
    joined.map_err(refused)?;
    say!(
        "Joined {}/tournament/{arena}. The running bot plays its games, and withdraws when it is \
         stopped.",
        settings.lichess.url
    );
    if stay {
        remark!("--stay is not needed: a bot that has joined is paired without asking again.");
    }
    Ok(())
}

async fn withdraw(settings: &Settings, client: &Client, arena: &ArenaId) -> Result<(), Failure> {
    (client.withdraw_arena(arena).await)
        .map_err(|error| explain_arena_error("leave", arena, &error, settings))?;
    if let Some(Err(error)) = Arenas::of(settings).map(|arenas| arenas.remove(arena)) {
        remark!("warning: cannot take the arena off the list in state.directory: {error}");
    }
    say!("Left the arena {arena}.");
    Ok(())
}

/// Lists the arena where the running bot will find it when it stops.
fn remember(settings: &Settings, arena: &ArenaId) {
    let cause = match Arenas::of(settings).map(|arenas| arenas.add(arena)) {
        Some(Ok(())) => return,
        Some(Err(error)) => error.to_string(),
        None => "there is no state.directory".to_owned(),
    };
    remark!(
        "warning: cannot tell the bot about the arena ({cause}). Run `dropmate join {arena} \
         --leave` before you stop it, or it may forfeit games."
    );
}

fn explain_arena_error(verb: &str, arena: &ArenaId, error: &Error, settings: &Settings) -> Failure {
    let mut what = format!("cannot {verb} the arena {arena}");
    if matches!(error, Error::Forbidden(_)) {
        what += &format!(", for which this server wants {ARENA_SCOPE} beside {PLAY_SCOPE}");
    }
    connect::explain(&what, error, settings, &[PLAY_SCOPE, ARENA_SCOPE])
}

/// Only a warning, because the bot may run on another machine.
async fn warn_if_no_bot_runs(settings: &Settings, me: &UserId) {
    if status::takes_games(settings, me).await == Some(false) {
        remark!(
            "warning: status.listen shows no bot that takes games for {me}. \
             Without `dropmate run`, nobody plays them."
        );
    }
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
