//! Polls the control folder, and passes each change to the main loop and the snapshot.
//!
//! Polling, unlike file notifications, also works on network disks and container volumes.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tracing::{info, warn};

use super::disk_writer::DiskWriter;
use crate::bot::policy::controls::Controls;
use crate::bot::store::ControlFolder;
use crate::bot::view::Publisher;

const INTERVAL: Duration = Duration::from_millis(200);

pub(super) struct ControlPoller {
    pub folder: ControlFolder,
    pub publisher: Publisher,
    /// `None` until the folder has been tried once.
    pub controls: watch::Sender<Option<Controls>>,
}

impl ControlPoller {
    pub async fn run(self, disk: DiskWriter) {
        let (this, mut is_failing) = (Arc::new(self), false);
        loop {
            let poller = Arc::clone(&this);
            let poll = move |_: &_| poller.folder.sync(|controls| poller.apply(controls));
            match disk.run(poll).await {
                Ok(()) => is_failing = false,
                Err(_) if is_failing => {}
                Err(error) => {
                    warn!("`dropmate pause` and `block` may not reach this bot: {error}");
                    is_failing = true;
                    // What was last read stays in force.
                    this.controls
                        .send_modify(|last| _ = last.get_or_insert_default());
                }
            }
            tokio::time::sleep(INTERVAL).await;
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
