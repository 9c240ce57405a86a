//! The watch channel through which snapshots reach their readers.

use std::sync::Arc;

use tokio::sync::watch;

use crate::bot::view::Snapshot;

/// The reading end. Each clone keeps its own note of what it has seen.
#[derive(Clone, Debug)]
pub struct Watch(pub(crate) watch::Receiver<Arc<Snapshot>>);

impl Watch {
    pub fn snapshot(&self) -> Arc<Snapshot> {
        Arc::clone(&self.0.borrow())
    }

    /// Waits for a change since the last call. Returns `false` once the bot is gone.
    pub async fn changed(&mut self) -> bool {
        self.0.changed().await.is_ok()
    }

    /// Waits for a snapshot that passes `test`. Returns `None` if the bot goes first.
    pub async fn until(
        &mut self,
        mut test: impl FnMut(&Snapshot) -> bool,
    ) -> Option<Arc<Snapshot>> {
        loop {
            let snapshot = Arc::clone(&self.0.borrow_and_update());
            if test(&snapshot) {
                return Some(snapshot);
            }
            self.0.changed().await.ok()?;
        }
    }
}
