//! `dropmate pause`, `resume`, `block` and `unblock`. They reach the bot through its control folder,
//! and so need neither a token nor the listener.

use std::io;
use std::time::Duration;

use super::failure::Failure;
use crate::bot::policy::controls::Controls;
use crate::bot::store::{Arenas, ControlFolder};
use crate::lichess::UserId;
use crate::settings::Settings;

/// How long a running bot may take to acknowledge a change, and how often we look.
const PATIENCE: Duration = Duration::from_secs(10);
const POLL_INTERVAL: Duration = Duration::from_millis(20);

pub(super) async fn pause(settings: &Settings) -> Result<(), Failure> {
    let arenas = Arenas::of(settings).map_or(Vec::new(), |arenas| arenas.list());
    match change(settings, |folder| folder.set_paused(true))
        .await?
        .paused
    {
        true => say!("Already paused."),
        false => say!(
            "Paused: running games are finished, and no new ones taken until `dropmate resume`."
        ),
    };
    for arena in arenas {
        say!("The bot withdraws from the arena {arena}; `dropmate join {arena}` enters it again.");
    }
    Ok(())
}

pub(super) async fn resume(settings: &Settings) -> Result<(), Failure> {
    match change(settings, |folder| folder.set_paused(false))
        .await?
        .paused
    {
        true => say!("Resumed."),
        false => say!("The bot was not paused."),
    };
    Ok(())
}

pub(super) async fn block(settings: &Settings, user: &UserId) -> Result<(), Failure> {
    let before = change(settings, |folder| folder.set_blocked(user, true)).await?;
    match before.blocked.contains(user) {
        true => say!("{user} is already blocked."),
        false => say!("Blocked {user}."),
    };
    Ok(())
}

pub(super) async fn unblock(settings: &Settings, user: &UserId) -> Result<(), Failure> {
    let before = change(settings, |folder| folder.set_blocked(user, false)).await?;
    let listed = |is_bot| settings.challenge.blocked_by(user, is_bot);
    if let Some(key) = listed(false).or_else(|| listed(true)) {
        return Err(Failure::setup(format!(
            "{user} is still blocked by {key}; take the name off that list, and reload the settings"
        )));
    }
    match before.blocked.contains(user) {
        true => say!("Unblocked {user}."),
        false => say!("{user} was not blocked."),
    };
    Ok(())
}

pub(super) fn list_blocked(settings: &Settings) -> Result<(), Failure> {
    let blocked = folder(settings)?.read().map_err(explain)?.blocked;
    if blocked.is_empty() {
        remark!("Nobody has been blocked with `dropmate block USER`.");
    }
    for user in blocked {
        say!("{user}");
    }
    Ok(())
}

/// Makes a change, and waits until any running bot has taken it. Returns the controls from before.
async fn change(
    settings: &Settings,
    make: impl FnOnce(&ControlFolder) -> io::Result<()>,
) -> Result<Controls, Failure> {
    let folder = folder(settings)?;
    let before = folder.read().map_err(explain)?;
    make(&folder).map_err(explain)?;
    if folder.has_running_bot() {
        wait_for_bot(&folder).await?;
    } else {
        remark!(
            "warning: no bot is running with the state directory {}, so this holds for the next \
             one. For a bot that runs elsewhere, pass its --config or set DROPMATE_STATE__DIRECTORY.",
            folder.state_directory().display()
        );
    }
    Ok(before)
}

async fn wait_for_bot(folder: &ControlFolder) -> Result<(), Failure> {
    let request = folder.request_sync().map_err(explain)?;
    let taken = async {
        while request.exists() && folder.has_running_bot() {
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    };
    tokio::time::timeout(PATIENCE, taken).await.map_err(|_| {
        Failure::other(format!(
            "the change is saved, but the running bot has not taken it within {} s; see its log",
            PATIENCE.as_secs()
        ))
    })
}

fn folder(settings: &Settings) -> Result<ControlFolder, Failure> {
    ControlFolder::of(settings).ok_or_else(|| {
        Failure::setup("there is no state directory to reach the bot through; set state.directory")
    })
}

fn explain(error: io::Error) -> Failure {
    let advice = match error.kind() {
        io::ErrorKind::PermissionDenied => "; run this as the user that the bot runs as",
        _ => "",
    };
    Failure::other(format!("cannot use the state directory: {error}{advice}"))
}
