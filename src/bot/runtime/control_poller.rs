//! Reads the control folder, and passes each change to the main loop and the snapshot.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tracing::{info, warn};

use super::disk_writer::DiskWriter;
use super::folder_watch::FolderWatch;
use crate::bot::policy::controls::Controls;
use crate::bot::store::ControlFolder;
use crate::bot::view::Publisher;

/// Between reads where there are no file notifications.
const INTERVAL: Duration = Duration::from_millis(200);
/// Between reads where there are, since a change by another host on a network disk brings none.
/// A command waits for twice as long.
const WATCHED_INTERVAL: Duration = Duration::from_secs(5);

pub(super) struct ControlPoller {
    pub folder: ControlFolder,
    pub publisher: Publisher,
    /// `None` until the folder has been tried once.
    pub controls: watch::Sender<Option<Controls>>,
}

impl ControlPoller {
    pub async fn run(self, disk: DiskWriter) {
        let (this, mut is_failing) = (Arc::new(self), false);
        let mut watch = FolderWatch::new();
        loop {
            let (poller, attach) = (Arc::clone(&this), watch.as_ref().map(FolderWatch::attach));
            let poll = move |_: &_| {
                // The watch comes before the read, so that no change falls between them.
                let is_watched = attach.is_some_and(|attach| attach(poller.folder.directory()));
                poller.folder.sync(|controls| poller.apply(controls))?;
                Ok(is_watched)
            };
            let outcome = disk.run(poll).await;
            match &outcome {
                Ok(_) => is_failing = false,
                Err(_) if is_failing => {}
                Err(error) => {
                    warn!("`dropmate pause` and `block` may not reach this bot: {error}");
                    is_failing = true;
                    // What was last read stays in force.
                    this.controls
                        .send_modify(|last| _ = last.get_or_insert_default());
                }
            }
            match (outcome, &mut watch) {
                (Ok(true), Some(watch)) => _ = timeout(WATCHED_INTERVAL, watch.changed()).await,
                _ => sleep(INTERVAL).await,
            }
        }
    }

    fn apply(&self, new: Controls) {
        if self.controls.borrow().as_ref() == Some(&new) {
            return;
        }
        let old = self.controls.send_replace(Some(new.clone()));
        (self.publisher).update(|all| (all.paused, all.blocked) = (new.paused, new.blocked.len()));
        match (old.as_ref().is_some_and(|old| old.paused), new.paused) {
            (false, true) => info!("paused: taking no new games until `dropmate resume`"),
            (true, false) => info!("resumed"),
            _ => {}
        }
        let Some(old) = old else { return };
        (new.blocked.difference(&old.blocked)).for_each(|user| info!("blocked {user}"));
        (old.blocked.difference(&new.blocked)).for_each(|user| info!("unblocked {user}"));
    }
}
