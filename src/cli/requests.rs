//! `dropmate challenge` and `dropmate join`. They hand their requests to the running bot, which plays
//! the games.

use std::time::{Duration, Instant};

use super::account::unusable_state;
use super::arguments::{ChallengeOptions, JoinOptions};
use super::failure::Failure;
use super::{connect, control};
use crate::bot::policy::controls::{Order, OrderOutcome};
use crate::client::Client;
use crate::lichess::{ARENA_SCOPE, Arena, ArenaEntry, ArenaId, Error, PLAY_SCOPE, UserId};
use crate::settings::Settings;
use crate::store::{Arenas, ControlFolder, LookupError, find_account};

/// The bot takes an order within 5 s, holds it for up to 8 s, and gives the server 10 s.
const PATIENCE: Duration = Duration::from_secs(30);

const NO_SUCH_ARENA: &str =
    "there is no such arena\nCopy its link from the browser; ids tell upper from lower case.";

pub(super) async fn challenge(
    settings: &Settings,
    options: ChallengeOptions,
) -> Result<(), Failure> {
    let ChallengeOptions { user, clock, rated } = options;
    let (_, me) = bot_client(settings).await?;
    let order = Order::Challenge {
        user: user.clone(),
        clock: (clock.base, clock.increment),
        rated,
    };
    let what = format!("cannot challenge {user}");
    let (id, is_rated) = match hand_over(&order, &running_bot(settings, &me)?).await? {
        OrderOutcome::Challenged { id, rated } => (id, rated),
        OrderOutcome::Failed(error) => {
            return Err(connect::explain(&what, &error, settings, &[PLAY_SCOPE]));
        }
        OrderOutcome::NotSent(obstacle) => {
            return Err(Failure::other(format!("{what}: {obstacle}")));
        }
        OrderOutcome::Joined => unreachable!("a challenge joins nothing"),
    };
    let mode = if is_rated { "rated" } else { "casual" };
    say!(
        "Challenged {user} to {mode} {clock} crazyhouse: {}/{id}",
        settings.lichess.url
    );
    if rated && !is_rated {
        say!("Lichess does not rate this game, so it made the challenge casual.");
    }
    say!("The running bot plays the game, and its log shows the answer.");
    Ok(())
}

pub(super) async fn join(settings: &Settings, options: JoinOptions) -> Result<(), Failure> {
    let JoinOptions {
        arena,
        password,
        team,
        leave,
    } = options;
    let (client, me) = bot_client(settings).await?;
    if leave {
        let own = find_account(settings, Some(&me)).map(|files| files.settings);
        return withdraw(own.as_ref().unwrap_or(settings), &client, &arena).await;
    }
    let folder = running_bot(settings, &me)?;
    let refused = |error| explain_arena_error("join", &arena, &error, settings);
    let found = client.arena(&arena).await.map_err(refused)?;
    if let Some(reason) = obstacle(found.as_ref()) {
        return Err(Failure::other(format!(
            "cannot join the arena {arena}: {reason}"
        )));
    }
    let entry = ArenaEntry {
        arena: arena.clone(),
        password,
        team: team.and_then(|team| team.parse().ok()),
    };
    match hand_over(&Order::Join(entry), &folder).await? {
        OrderOutcome::Failed(error) => return Err(refused(error)),
        OrderOutcome::NotSent(obstacle) => {
            return Err(Failure::other(format!(
                "cannot join the arena {arena}: {obstacle}"
            )));
        }
        OrderOutcome::Joined | OrderOutcome::Challenged { .. } => {}
    }
    say!(
        "Joined {}/tournament/{arena}. The running bot plays its games, and withdraws when it is \
         stopped.",
        settings.lichess.url
    );
    Ok(())
}

/// Why the bot cannot play in an arena, if it cannot. A join that is bound to fail would still
/// count against the server's small quota.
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
        say_err!("warning: cannot take the arena off the list in state.directory: {error}");
    }
    say!("Left the arena {arena}.");
    Ok(())
}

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
                    "the bot has taken the request, but not answered; see its log",
                ));
            }
        }
    }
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
