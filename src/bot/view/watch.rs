//! The watch channel through which snapshots reach their readers.

use std::sync::Arc;

use tokio::sync::watch;

use super::game::GameView;
use super::snapshot::Snapshot;

/// How many finished games a snapshot keeps.
const FINISHED_GAMES: usize = 16;

/// The reading end. Each clone keeps its own note of what it has seen.
#[derive(Clone, Debug)]
pub struct Watch(watch::Receiver<Arc<Snapshot>>);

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

/// The writing end.
#[derive(Clone, Debug, Default)]
pub(crate) struct Publisher(watch::Sender<Arc<Snapshot>>);

impl Publisher {
    pub(crate) fn watch(&self) -> Watch {
        Watch(self.0.subscribe())
    }

    pub(crate) fn snapshot(&self) -> Arc<Snapshot> {
        Arc::clone(&self.0.borrow())
    }

    pub(crate) fn update(&self, change: impl FnOnce(&mut Snapshot)) {
        self.0
            .send_modify(|snapshot| change(Arc::make_mut(snapshot)));
    }

    /// Adds or replaces a running game.
    pub(crate) fn show_game(&self, view: Arc<GameView>) {
        self.update(
            |all| match all.games.iter_mut().find(|game| game.id == view.id) {
                Some(game) => *game = view,
                None => all.games.push(view),
            },
        );
    }

    /// Moves a game to the finished ones and counts its result, in one step.
    pub(crate) fn finish_game(&self, view: Arc<GameView>) {
        self.update(|all| {
            all.games.retain(|game| game.id != view.id);
            all.counters.count_game(&view);
            if all.finished.len() == FINISHED_GAMES {
                all.finished.remove(0);
            }
            all.finished.push(view);
        });
    }
}
