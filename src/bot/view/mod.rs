//! A read-only view of the running bot.
//!
//! Readers get immutable snapshots, and hold no lock while they look at them. A reader that is
//! slow or stuck therefore only misses some states; it cannot delay the bot.

mod counters;
mod game;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;

pub use counters::{Counters, Histogram};
pub use game::{Clocks, Eval, GameResult, GameView, MoveNote, PlayerView, Thinking};

use crate::lichess::{GameId, TimeControl};

/// How many finished games a snapshot keeps.
const FINISHED_GAMES: usize = 16;

/// The whole bot at one moment.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    /// Our user name, once the server has confirmed it.
    pub account: Option<String>,
    /// Whether the event stream is alive.
    pub connected: bool,
    /// Whether the bot is finishing its games in order to stop.
    pub stopping: bool,
    pub slots: Slots,
    /// Challenges that wait for a slot, the next one first.
    pub queue: Vec<Queued>,
    /// What a move costs beyond its thinking time, once that has been measured.
    pub lag: Option<Duration>,
    /// Running games, oldest first. A game that has not changed keeps its `Arc`.
    pub games: Vec<Arc<GameView>>,
    /// The last few finished games, oldest first.
    pub finished: Vec<Arc<GameView>>,
    /// Searches that are running now, pondering included.
    pub searches: usize,
    pub counters: Counters,
}

impl Snapshot {
    /// A running or recently finished game.
    pub fn game(&self, id: &GameId) -> Option<&Arc<GameView>> {
        self.games
            .iter()
            .chain(&self.finished)
            .find(|game| game.id == *id)
    }
}

/// Running games, together with challenges that are about to become games.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Slots {
    /// Real-time ones; more than `limit` if games were started for us.
    pub used: usize,
    pub limit: usize,
    pub correspondence: usize,
}

/// A challenge that waits for a slot.
#[derive(Clone, Debug, PartialEq)]
pub struct Queued {
    pub challenger: PlayerView,
    pub time_control: TimeControl,
    pub rated: bool,
}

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
