//! Polls the control folder, and passes each change to the main loop and the snapshot.
//!
//! Polling, unlike file notifications, also works on network disks and container volumes.

use std::fs::File;
use std::io;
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
        let (this, mut lock, mut is_failing) = (Arc::new(self), None, false);
        loop {
            let (poller, is_locked) = (Arc::clone(&this), lock.is_some());
            match disk.run(move |_| poller.poll(is_locked)).await {
                Ok(taken) => (lock, is_failing) = (lock.or(taken), false),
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

    /// Returns the folder's lock if it was yet to be taken. A folder that can be read but not
    /// written is still obeyed.
    fn poll(&self, is_locked: bool) -> io::Result<Option<File>> {
        let lock = (!is_locked).then(|| self.folder.lock());
        self.folder.sync(|controls| self.apply(controls))?;
        lock.transpose()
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
