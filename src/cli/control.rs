//! `dropmate pause`, `resume`, `block` and `unblock`. They reach the bot through its control folder,
//! and so need neither a token nor the listener.

use std::io;
use std::time::Duration;

use clap::Args;

use super::account::{AccountSelection, unusable_state};
use super::failure::Failure;
use crate::bot::policy::controls::Controls;
use crate::lichess::UserId;
use crate::settings::Settings;
use crate::store::{ControlFolder, JoinedArenas};

/// How long a running bot may take to acknowledge a change, and how often we look.
const PATIENCE: Duration = Duration::from_secs(10);
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(20);

pub(super) const ELSEWHERE: &str =
    "For a bot that runs elsewhere, pass its --config; under systemd, use `sudo dropmatectl`.";

#[derive(Clone, Copy, Debug, Args)]
pub(super) struct ControlOptions {
    /// Succeed also if the bot is not running; the change holds from its next start
    #[arg(long)]
    stopped: bool,
}

/// The control folder of the bot that a command is meant for.
pub(super) struct BotControl {
    settings: Settings,
    folder: ControlFolder,
    options: ControlOptions,
}

impl BotControl {
    pub fn find(selection: AccountSelection, options: ControlOptions) -> Result<Self, Failure> {
        let files = selection.files_of_bot()?;
        let folder = ControlFolder::of(&files.settings).ok_or_else(|| {
            Failure::setup(
                "there is no state directory to reach the bot through; set state.directory",
            )
        })?;
        if files.account.is_none() && !folder.directory().exists() {
            return Err(Failure::setup(format!(
                "no bot on {} has logged in with the state directory {}.\n{ELSEWHERE}",
                files.settings.lichess.url,
                folder.state_directory().display()
            )));
        }
        let settings = files.settings;
        Ok(Self {
            settings,
            folder,
            options,
        })
    }

    pub async fn pause(&self) -> Result<(), Failure> {
        let arenas = JoinedArenas::of(&self.settings).map_or(Vec::new(), |arenas| arenas.list());
        if self.change(|folder| folder.set_paused(true)).await?.paused {
            say!("Already paused.");
        } else {
            say!(
                "Paused: running games are finished, and no new ones taken until `dropmate resume`."
            );
        }
        for arena in arenas {
            say!(
                "The bot withdraws from the arena {arena}. If `dropmate join` has named it, the bot returns on resuming."
            );
        }
        Ok(())
    }

    pub async fn resume(&self) -> Result<(), Failure> {
        if self.change(|folder| folder.set_paused(false)).await?.paused {
            say!("Resumed.");
        } else {
            say!("The bot was not paused.");
        }
        Ok(())
    }

    pub async fn block(&self, user: &UserId) -> Result<(), Failure> {
        let before = self.change(|folder| folder.set_blocked(user, true)).await?;
        if before.blocked.contains(user) {
            say!("{user} is already blocked.");
        } else {
            say!("Blocked {user}.");
        }
        Ok(())
    }

    pub async fn unblock(&self, user: &UserId) -> Result<(), Failure> {
        let before = self
            .change(|folder| folder.set_blocked(user, false))
            .await?;
        let listed = |is_bot| self.settings.challenge.blocked_by(user, is_bot);
        if let Some(key) = listed(false).or_else(|| listed(true)) {
            return Err(Failure::setup(format!(
                "{user} is still blocked by {key}; take the name off that list, and reload the settings"
            )));
        }
        if before.blocked.contains(user) {
            say!("Unblocked {user}.");
        } else {
            say!("{user} was not blocked.");
        }
        Ok(())
    }

    pub fn list_blocked(&self) -> Result<(), Failure> {
        let blocked = self.folder.read().map_err(unusable_state)?.blocked;
        if blocked.is_empty() {
            say_err!("Nobody has been blocked with `dropmate block USER`.");
        }
        for user in blocked {
            say!("{user}");
        }
        Ok(())
    }

    /// Makes a change, and waits until the bot has taken it. Returns the controls from before.
    async fn change(
        &self,
        make: impl FnOnce(&ControlFolder) -> io::Result<()>,
    ) -> Result<Controls, Failure> {
        let folder = &self.folder;
        let before = folder.read().map_err(unusable_state)?;
        // The state directory may be left from an earlier set-up, while the bot now runs with
        // another one.
        if !self.options.stopped && !folder.has_running_bot() {
            return Err(Failure::other(format!(
                "no bot is running with the state in {}, so nothing has changed.\n{ELSEWHERE}\n\
                 To make the change for this one's next start, add --stopped.",
                folder.state_directory().display()
            )));
        }
        make(folder).map_err(unusable_state)?;
        if folder.has_running_bot() {
            wait_for_bot(folder).await?;
        }
        Ok(before)
    }
}

async fn wait_for_bot(folder: &ControlFolder) -> Result<(), Failure> {
    let request = folder.request_sync().map_err(unusable_state)?;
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
