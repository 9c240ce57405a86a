//! The person's games on the sandbox, one at a time.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::new_game::Terms;
use crate::bot::GameSetup;
use crate::bot::view::{Snapshot, Watch};
use crate::lichess::GameId;
use crate::sandbox::{Sandbox, Seat};

/// How long the bot has to hear of a new game.
const PATIENCE: Duration = Duration::from_secs(60);

/// The terms of every game so far. The API has no field for rules or level, so the bot reads them
/// from here.
#[derive(Clone, Debug, Default)]
pub(crate) struct Games(Arc<Mutex<HashMap<String, Terms>>>);

impl Games {
    pub(crate) fn setup(&self) -> impl Fn(&GameId) -> GameSetup + use<> {
        let games = self.clone();
        move |id| {
            let setup = |terms: &Terms| GameSetup {
                rules: terms.rules,
                level: Some(terms.level.get()),
            };
            games.lock().get(id.as_str()).map(setup).unwrap_or_default()
        }
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<String, Terms>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) struct Table {
    sandbox: Sandbox,
    watch: Watch,
    games: Games,
}

impl Table {
    pub(crate) fn new(sandbox: Sandbox, watch: Watch, games: Games) -> Self {
        Self {
            sandbox,
            watch,
            games,
        }
    }

    /// Resigns any running game and starts another. Returns its id once the page can show it, or
    /// `None` if the bot does not turn up.
    pub(super) async fn start(&self, terms: Terms) -> Option<String> {
        let id = {
            // Held throughout, so that the bot cannot ask for the terms before they are there.
            let mut games = self.games.lock();
            let running = (self.sandbox)
                .read(|record| Vec::from_iter(record.live_games().map(|game| game.id.clone())));
            for id in running {
                // It may have ended by itself since.
                self.sandbox.seat(&id).resign().ok();
            }
            let id = self.sandbox.start_game(terms.challenge());
            games.insert(id.clone(), terms);
            id
        };
        let (known, mut watch) = (id.parse().ok()?, self.watch.clone());
        let shown = watch.until(|bot: &Snapshot| bot.game(&known).is_some());
        tokio::time::timeout(PATIENCE, shown).await.ok()??;
        Some(id)
    }

    /// The terms of an earlier game, with the colours swapped.
    pub(super) fn rematch(&self, id: &GameId) -> Option<Terms> {
        let mut terms = self.games.lock().get(id.as_str())?.clone();
        terms.color = !terms.color;
        Some(terms)
    }

    pub(super) fn seat(&self, id: &GameId) -> Seat {
        self.sandbox.seat(id.as_str())
    }
}
