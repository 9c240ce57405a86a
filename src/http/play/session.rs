//! The person's games on the sandbox, one at a time.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::new_game::NewGame;
use crate::bot::GameSetup;
use crate::bot::view::{Snapshot, Watch};
use crate::lichess::GameId;
use crate::sandbox::{Sandbox, Seat};

/// How long the bot may take to join a new game.
const JOIN_TIMEOUT: Duration = Duration::from_secs(60);

/// How every game so far was set up. Lichess's API has no field for rules or level, so the bot
/// reads them from here.
#[derive(Clone, Debug, Default)]
pub(crate) struct GameRegistry(Arc<Mutex<HashMap<String, NewGame>>>);

impl GameRegistry {
    pub(crate) fn setup(&self) -> impl Fn(&GameId) -> GameSetup + use<> {
        let games = self.clone();
        move |id| {
            let setup = |new_game: &NewGame| GameSetup {
                rules: new_game.rules,
                level: Some(new_game.level.get()),
            };
            games.lock().get(id.as_str()).map(setup).unwrap_or_default()
        }
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<String, NewGame>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) struct PlaySession {
    sandbox: Sandbox,
    watch: Watch,
    games: GameRegistry,
}

impl PlaySession {
    pub(crate) fn new(sandbox: Sandbox, watch: Watch, games: GameRegistry) -> Self {
        Self {
            sandbox,
            watch,
            games,
        }
    }

    /// Resigns any running game and starts another. Returns its id once the page can show it, or
    /// `None` if the bot does not join it.
    pub(super) async fn start(&self, new_game: NewGame) -> Option<String> {
        let id = {
            // Held throughout, so that the bot cannot look the game up before it is registered.
            let mut games = self.games.lock();
            let running = (self.sandbox)
                .read(|record| Vec::from_iter(record.live_games().map(|game| game.id.clone())));
            for id in running {
                // It may have ended by itself since.
                self.sandbox.seat(&id).resign().ok();
            }
            let id = self.sandbox.start_game(new_game.challenge());
            games.insert(id.clone(), new_game);
            id
        };
        let (known, mut watch) = (id.parse().ok()?, self.watch.clone());
        let shown = watch.until(|bot: &Snapshot| bot.game(&known).is_some());
        tokio::time::timeout(JOIN_TIMEOUT, shown).await.ok()??;
        Some(id)
    }

    /// An earlier game's setup, with the colours swapped.
    pub(super) fn rematch(&self, id: &GameId) -> Option<NewGame> {
        let mut new_game = self.games.lock().get(id.as_str())?.clone();
        new_game.color = !new_game.color;
        Some(new_game)
    }

    pub(super) fn seat(&self, id: &GameId) -> Seat {
        self.sandbox.seat(id.as_str())
    }
}
