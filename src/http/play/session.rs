//! The person's games on the sandbox, one at a time.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::new_game::NewGame;
use crate::bot::GameSetup;
use crate::bot::view::Snapshot;
use crate::driver::Watch;
use crate::lichess::GameId;
use crate::sandbox::{Refusal, Sandbox, Seat, Status};

/// How long the bot may take to join a new game.
const JOIN_TIMEOUT: Duration = Duration::from_secs(60);

/// What came of a draw offer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DrawAnswer {
    Accepted,
    Declined,
    /// The person has taken a move back, or the game has ended in another way.
    Lapsed,
    /// The server takes no offer until this many more moves are played.
    TooSoon(usize),
}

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
                level: Some(new_game.level),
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

    /// Leaves any running game and starts another. Returns its id once the page can show it, or
    /// `None` if the bot does not join it.
    pub(super) async fn start(&self, new_game: NewGame) -> Option<String> {
        let id = {
            // The lock is held throughout, so that the bot cannot look the game up before it is
            // registered.
            let mut games = self.games.lock();
            self.leave_running();
            let id = self.sandbox.start_game(new_game.challenge());
            games.insert(id.clone(), new_game);
            id
        };
        let (known, mut watch) = (id.parse().ok()?, self.watch.clone());
        let shown = watch.until(|bot: &Snapshot| bot.game(&known).is_some());
        tokio::time::timeout(JOIN_TIMEOUT, shown).await.ok()??;
        Some(id)
    }

    pub(crate) fn leave_running(&self) {
        let running = (self.sandbox)
            .read(|record| Vec::from_iter(record.live_games().map(|game| game.id.clone())));
        for id in running {
            // The game may have ended by itself meanwhile.
            self.sandbox.seat(&id).forfeit().ok();
        }
    }

    /// Plays the move that follows `ply` others. Idempotent, so that the page can send it again when
    /// an answer is overdue.
    pub(super) fn play(&self, id: &GameId, ply: usize, uci: &str) -> Result<(), Refusal> {
        let is_played = self.sandbox.read(|record| {
            let game = record.game(id.as_str()).ok_or(Refusal::NoSuchGame)?;
            let game = game.referee.game();
            let position = game.positions().get(ply).ok_or(Refusal::NotYourTurn)?;
            match game.moves().get(ply) {
                None => Ok(false),
                Some(&played) if position.parse_uci(uci) == Ok(played) => Ok(true),
                Some(_) => Err(Refusal::NotYourTurn),
            }
        })?;
        if is_played {
            return Ok(());
        }
        self.seat(id).play(uci)
    }

    /// Offers the bot a draw, and waits for as long as the offer stands. On its own turn the bot
    /// answers with its move.
    pub(super) async fn offer_draw(&self, id: &GameId) -> Result<DrawAnswer, Refusal> {
        let (wait, offered_at) = self.sandbox.read(|record| {
            let game = record.game(id.as_str()).ok_or(Refusal::NoSuchGame)?;
            let referee = &game.referee;
            let wait = referee.plies_until_draw_offer(!game.bot_color);
            (referee.is_live().then_some((wait, referee.plies()))).ok_or(Refusal::NotYourTurn)
        })?;
        if wait > 0 {
            return Ok(DrawAnswer::TooSoon(wait.div_ceil(2)));
        }
        self.seat(id).draw(true)?;
        let answer = self.sandbox.until(|record| {
            let game = record.game(id.as_str())?;
            let referee = &game.referee;
            (referee.draw_offer() != Some(!game.bot_color)).then(|| match referee.status() {
                Status::Draw => DrawAnswer::Accepted,
                _ if referee.is_live() && referee.plies() >= offered_at => DrawAnswer::Declined,
                _ => DrawAnswer::Lapsed,
            })
        });
        Ok(answer.await)
    }

    pub(super) fn seat(&self, id: &GameId) -> Seat {
        self.sandbox.seat(id.as_str())
    }
}
