//! Reads the control folder, and passes each change and each order to the session.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{sleep, timeout};
use tracing::warn;

use super::disk::Disk;
use super::folder_watch::FolderWatch;
use super::inbox::Inbox;
use crate::bot::Input;
use crate::bot::policy::controls::Controls;
use crate::settings::Settings;
use crate::store::ControlFolder;

/// Between reads where there are no file notifications.
const INTERVAL: Duration = Duration::from_millis(200);
/// Between reads where there are, since a change by another host on a network disk brings none.
/// A command waits for twice as long.
const WATCHED_INTERVAL: Duration = Duration::from_secs(5);

pub(super) async fn run(settings: Arc<Settings>, disk: Disk, inbox: Inbox) {
    let Some(folder) = ControlFolder::of(&settings) else {
        return inbox.input(Input::Controls(Controls::default()));
    };
    let (mut watch, mut was_read) = (FolderWatch::new(), None);
    loop {
        let (folder, session) = (folder.clone(), inbox.clone());
        let attach = watch.as_ref().map(FolderWatch::attach);
        let poll = move |in_force: &mut Controls| {
            // The watch comes before the read, so that no change falls between them.
            let is_watched = attach.is_some_and(|attach| attach(folder.directory()));
            let read = folder.sync(|controls| {
                in_force.clone_from(&controls);
                session.input(Input::Controls(controls));
            });
            for (id, order) in folder.orders().take_all() {
                session.input(Input::Order(id, order));
            }
            read.map(|()| is_watched)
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
        match (outcome, &mut watch) {
            (Ok(true), Some(watch)) => _ = timeout(WATCHED_INTERVAL, watch.changed()).await,
            _ => sleep(INTERVAL).await,
        }
    }
}
