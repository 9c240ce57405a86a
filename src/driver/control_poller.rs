//! Reads the control folder, and passes each change and each order to the session.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::sleep;
use tracing::warn;

use super::disk::Disk;
use super::inbox::Inbox;
use crate::bot::Input;
use crate::bot::policy::controls::Controls;
use crate::settings::Settings;
use crate::store::ControlFolder;

/// Between reads. Polling works on every system and on network disks, where file notifications do
/// not. The interval weighs a command's wait against the CPU time of an idle bot.
const INTERVAL: Duration = Duration::from_millis(500);

pub(super) async fn run(settings: Arc<Settings>, disk: Disk, inbox: Inbox) {
    let Some(folder) = ControlFolder::of(&settings) else {
        return inbox.input(Input::Controls(Controls::default()));
    };
    let mut was_read = None;
    loop {
        let (folder, session) = (folder.clone(), inbox.clone());
        let poll = move |in_force: &mut Controls| {
            let read = folder.sync(|controls| {
                in_force.clone_from(&controls);
                session.input(Input::Controls(controls));
            });
            for (id, order) in folder.orders().take_all() {
                session.input(Input::Order(id, order));
            }
            read
        };
        let Some(outcome) = disk.run(poll).await else {
            return;
        };
        if let Err(error) = &outcome
            && was_read != Some(false)
        {
            warn!("`dropmate pause` and `block` may not reach this bot: {error}");
            if was_read.is_none() {
                inbox.input(Input::ControlsUnreadable);
            }
        }
        was_read = Some(outcome.is_ok());
        sleep(INTERVAL).await;
    }
}
