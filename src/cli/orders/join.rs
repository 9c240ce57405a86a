//! `dropmate join` and `dropmate join-team`.

use std::io;
use std::time::Duration;

use clap::Args;

use super::{bot_client, hand_over, not_done, running_bot};
use crate::bot::policy::arena::{ArenaCalendar, NO_SUCH_ARENA};
use crate::bot::policy::orders::{JoinDelay, Order, OrderOutcome};
use crate::cli::account::unusable_state;
use crate::cli::failure::Failure;
use crate::cli::{connect, links};
use crate::client::Client;
use crate::lichess::{
    ARENA_SCOPE, ArenaEntry, ArenaId, Error, PLAY_SCOPE, TEAM_SCOPE, TeamEntry, TeamId, UserId,
};
use crate::settings::Settings;
use crate::store::{JoinedArenas, StateFile, find_account};

#[derive(Debug, Args)]
pub(in crate::cli) struct JoinOptions {
    /// The arena's id, or its link
    #[arg(value_parser = links::arena)]
    arena: ArenaId,
    /// The entry code of a private arena
    #[arg(long)]
    password: Option<String>,
    /// The team to play for in a team battle: its id, or its link
    #[arg(long, value_parser = links::team)]
    team: Option<TeamId>,
    /// Leave the arena instead, for good
    #[arg(long, conflicts_with_all = ["password", "team"])]
    leave: bool,
}

#[derive(Debug, Args)]
pub(in crate::cli) struct JoinTeamOptions {
    /// The team's id, or its link
    #[arg(value_parser = links::team)]
    team: TeamId,
    /// The team's entry code
    #[arg(long)]
    password: Option<String>,
    /// What to tell the leaders of a team that takes members on request
    #[arg(long)]
    message: Option<String>,
}

pub(in crate::cli) async fn arena(
    settings: &Settings,
    options: JoinOptions,
) -> Result<(), Failure> {
    let JoinOptions {
        arena,
        password,
        team,
        leave,
    } = options;
    let (client, me) = bot_client(settings).await?;
    if leave {
        return leave_arena(settings, &client, &me, &arena).await;
    }
    let what = format!("cannot join the arena {arena}");
    let order = Order::Join(ArenaEntry {
        arena,
        password,
        team,
    });
    let (name, delay) = match hand_over(&order, &running_bot(settings, &me)?).await? {
        OrderOutcome::Scheduled { name, delay } => (name, delay),
        OrderOutcome::Failed(error) => return Err(explain_arena_error(what, &error, settings)),
        outcome => return Err(not_done(&what, outcome)),
    };
    match delay {
        None => say!("Joined {name}."),
        Some(JoinDelay::Start(wait)) => {
            say!("The bot joins {name} as it starts, in {}.", in_words(wait))
        }
        Some(JoinDelay::Resume) => {
            say!("The bot is paused, and joins {name} after `dropmate resume`.")
        }
        Some(JoinDelay::Withdrawal(wait)) => {
            say!(
                "The bot joins {name} in {}, since Lichess makes it wait after a withdrawal.",
                in_words(wait)
            )
        }
        Some(JoinDelay::Quota(wait)) => say!(
            "Lichess allows 4 first joins an hour and 15 a day, so the bot joins {name} in {}, if it still runs.",
            in_words(wait)
        ),
    }
    say!(
        "It withdraws when it is stopped or paused, and comes back until the arena ends or you add --leave."
    );
    Ok(())
}

async fn leave_arena(
    settings: &Settings,
    client: &Client,
    me: &UserId,
    arena: &ArenaId,
) -> Result<(), Failure> {
    let what = format!("cannot leave the arena {arena}");
    let outcome = match running_bot(settings, me) {
        Ok(folder) => hand_over(&Order::Leave(arena.clone()), &folder).await?,
        Err(_) => {
            let own = find_account(settings, Some(me))
                .ok()
                .map(|files| files.settings);
            (own.iter())
                .try_for_each(|own| unschedule(own, arena))
                .map_err(unusable_state)?;
            let outcome = outcome_of(client.withdraw_arena(arena).await);
            if let (OrderOutcome::Done, Some(joined)) =
                (&outcome, own.as_ref().and_then(JoinedArenas::of))
            {
                joined.remove(arena).map_err(unusable_state)?;
            }
            outcome
        }
    };
    match outcome {
        OrderOutcome::Done => say!("Left the arena {arena}."),
        OrderOutcome::Failed(error) => return Err(explain_arena_error(what, &error, settings)),
        outcome => return Err(not_done(&what, outcome)),
    }
    Ok(())
}

/// Takes an arena off the calendar of a bot that is not running.
fn unschedule(settings: &Settings, arena: &ArenaId) -> io::Result<()> {
    let Some(file) = StateFile::<ArenaCalendar>::of(settings) else {
        return Ok(());
    };
    let mut calendar = file.load()?;
    if calendar.remove(arena) {
        file.save(&calendar)
    } else {
        Ok(())
    }
}

/// A running bot sends the request, so that its budget pays for it.
pub(in crate::cli) async fn team(
    settings: &Settings,
    options: JoinTeamOptions,
) -> Result<(), Failure> {
    let JoinTeamOptions {
        team,
        password,
        message,
    } = options;
    let (client, me) = bot_client(settings).await?;
    let (what, link) = (
        format!("cannot join the team {team}"),
        format!("{}/team/{team}", settings.lichess.url),
    );
    let entry = TeamEntry {
        team,
        password,
        message,
    };
    let outcome = match running_bot(settings, &me) {
        Ok(folder) => hand_over(&Order::JoinTeam(entry), &folder).await?,
        Err(_) => outcome_of(client.join_team(&entry).await),
    };
    match outcome {
        OrderOutcome::Done => {
            say!("Joined {link}, or asked its leaders if it takes members on request.");
            Ok(())
        }
        OrderOutcome::Failed(Error::NotFound(_)) => Err(Failure::other(format!(
            "{what}: there is no such team\nCopy its link from the browser."
        ))),
        OrderOutcome::Failed(error) => Err(connect::explain(
            &what,
            &error,
            settings,
            &[PLAY_SCOPE, TEAM_SCOPE],
        )),
        outcome => Err(not_done(&what, outcome)),
    }
}

fn outcome_of(reply: Result<(), Error>) -> OrderOutcome {
    reply.map_or_else(OrderOutcome::Failed, |()| OrderOutcome::Done)
}

fn in_words(wait: Duration) -> String {
    match wait.as_secs() {
        seconds @ ..120 => format!("{} s", seconds.max(1)),
        seconds @ ..7200 => format!("{} min", seconds / 60),
        seconds @ ..172_800 => format!("{} h", seconds / 3600),
        seconds => format!("{} days", (seconds + 43_200) / 86_400),
    }
}

fn explain_arena_error(mut what: String, error: &Error, settings: &Settings) -> Failure {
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
