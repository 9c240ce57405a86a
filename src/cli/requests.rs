//! `dropmate challenge` and `dropmate join`: requests whose games the running bot plays.
//!
//! Neither opens the event stream, which would close the running bot's.

use super::arguments::{ChallengeOptions, JoinOptions};
use super::failure::Failure;
use super::{connect, control, status};
use crate::bot::store::{Arenas, ControlFolder, LookupError, find_account};
use crate::lichess::{
    ARENA_SCOPE, Arena, ArenaId, Client, Error, NewChallenge, PLAY_SCOPE, UserId,
};
use crate::settings::Settings;

const NO_SUCH_ARENA: &str =
    "there is no such arena\nCopy its link from the browser; ids tell upper from lower case.";

pub(super) async fn challenge(
    settings: &Settings,
    options: ChallengeOptions,
) -> Result<(), Failure> {
    let ChallengeOptions { user, clock, rated } = options;
    let (client, me) = bot_client(settings).await?;
    running_bot(settings, &me).await?;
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
        let own = find_account(settings, Some(&me)).map(|files| files.settings);
        return withdraw(own.as_ref().unwrap_or(settings), &client, &arena).await;
    }
    let settings = &running_bot(settings, &me).await?;
    let controls = ControlFolder::of(settings).and_then(|folder| folder.read().ok());
    if controls.is_some_and(|controls| controls.paused) {
        return Err(Failure::other(format!(
            "cannot join the arena {arena}: the bot is paused; run `dropmate resume` first"
        )));
    }
    let refused = |error| explain_arena_error("join", &arena, &error, settings);
    let found = client.arena(&arena).await.map_err(refused)?;
    if let Some(reason) = obstacle(found.as_ref()) {
        return Err(Failure::other(format!(
            "cannot join the arena {arena}: {reason}"
        )));
    }
    let joined = (client.join_arena(&arena, password.as_deref(), team.as_deref())).await;
    // A request whose reply was lost may have joined, and a needless withdrawal does no harm.
    let may_have_joined = |error: &Error| error.may_have_arrived() && *error != Error::Server(403);
    if joined.as_ref().err().is_none_or(may_have_joined) {
        remember(settings, &client, &arena).await?;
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

/// Why the bot cannot play in an arena. Asking all the same would use up one of its few joins.
fn obstacle(arena: Option<&Arena>) -> Option<String> {
    let Some(arena) = arena else {
        return Some(NO_SUCH_ARENA.to_owned());
    };
    if !arena.variant.is_crazyhouse() {
        let variant = arena.variant.key();
        Some(format!(
            "its variant is {variant}, and dropmate plays only crazyhouse"
        ))
    } else if arena.is_finished {
        Some("it is over".to_owned())
    } else if !arena.bots_allowed {
        Some(
            "it does not admit bots\nIts creator can allow them in its entry conditions."
                .to_owned(),
        )
    } else {
        None
    }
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

/// Lists the arena where the running bot will find it when it stops, or else leaves it again.
async fn remember(settings: &Settings, client: &Client, arena: &ArenaId) -> Result<(), Failure> {
    let Some(Err(cause)) = Arenas::of(settings).map(|arenas| arenas.add(arena)) else {
        return Ok(());
    };
    let outcome = match client.withdraw_arena(arena).await {
        Ok(()) => "so it has been left again".to_owned(),
        Err(error) => format!("nor leave it ({error}); run `dropmate join {arena} --leave`"),
    };
    Err(Failure::other(format!(
        "cannot tell the bot about the arena {arena} ({cause}), {outcome}"
    )))
}

fn explain_arena_error(verb: &str, arena: &ArenaId, error: &Error, settings: &Settings) -> Failure {
    let mut what = format!("cannot {verb} the arena {arena}");
    match error {
        Error::NotFound(_) => return Failure::other(format!("{what}: {NO_SUCH_ARENA}")),
        // Lichess answers a marked account with a page in place of an error.
        Error::Server(403) => {
            return Failure::other(format!(
                "{what}: {error}\nLichess keeps marked accounts out of arenas. Log in as the bot, \
                 and read its messages."
            ));
        }
        Error::Forbidden(_) => {
            what += &format!(", for which this server wants {ARENA_SCOPE} beside {PLAY_SCOPE}");
        }
        _ => {}
    }
    connect::explain(&what, error, settings, &[PLAY_SCOPE, ARENA_SCOPE])
}

/// The settings with the directories of the account's running bot. Without one, games are forfeited.
async fn running_bot(settings: &Settings, me: &UserId) -> Result<Settings, Failure> {
    let own = match find_account(settings, Some(me)) {
        Err(LookupError::Missing { .. }) => None,
        files => Some(files?.settings),
    };
    let is_running =
        |own: &Settings| ControlFolder::of(own).is_some_and(|folder| folder.has_running_bot());
    let own = own.filter(is_running).ok_or_else(|| {
        Failure::other(format!(
            "no bot is running for {me} with this state directory, so nobody would play.\n\
             Start one with `dropmate run`. {}",
            control::ELSEWHERE
        ))
    })?;
    if status::is_stopping(settings, me).await {
        return Err(Failure::other("the bot is stopping, so nobody would play"));
    }
    Ok(own)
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
