//! Supervision of the games' state machines: exactly one for each game, restarted after a panic.

use std::collections::BTreeMap;
use std::time::Instant;

use tracing::{error, warn};

use super::context::LobbyContext;
use super::messages::{GameExit, LobbyAction};
use super::recent::Recent;
use super::slots::SlotHolder;
use crate::budget::FASTEST_MOVE_RATE;
use crate::game::GameInput;
use dropmate_lichess::{ArenaId, GameId, GameInfo, Speed, TimeControl};

/// After this many restarts, a panicking game is dropped until the next reconciliation finds it.
const MAX_PANICS: u32 = 5;

/// The server lists at most this many games, so a game missing from a full list may still be live.
const FULL_LIST: usize = 50;

/// A game that has a state machine, or is waiting for its restart after a panic.
#[derive(Debug)]
struct RunningGame {
    info: GameInfo,
    slot: SlotHolder,
    started: Instant,
    dormant: bool,
    panics: u32,
    restart_at: Option<Instant>,
}

#[derive(Debug)]
pub(super) struct RunningGames {
    games: BTreeMap<GameId, RunningGame>,
    finished: Recent<GameId>,
    /// When the last real-time game ended.
    idle_since: Instant,
}

impl RunningGames {
    pub fn new(now: Instant) -> Self {
        Self {
            games: BTreeMap::new(),
            finished: Recent::default(),
            idle_since: now,
        }
    }

    pub fn knows(&self, id: &GameId) -> bool {
        self.games.contains_key(id) || self.finished.contains(id)
    }

    pub fn is_running(&self, id: &GameId) -> bool {
        self.games.contains_key(id)
    }

    /// Whether a game of this arena holds a slot.
    pub fn is_playing_in(&self, arena: &ArenaId) -> bool {
        (self.games.values())
            .any(|game| !game.dormant && game.info.tournament_id.as_ref() == Some(arena))
    }

    pub fn count(&self) -> usize {
        self.games.len()
    }

    pub fn idle_since(&self) -> Instant {
        self.idle_since
    }

    pub fn holders(&self) -> impl Iterator<Item = &SlotHolder> {
        (self.games.values().filter(|game| !game.dormant)).map(|game| &game.slot)
    }

    /// Starts a game's state machine, in the slot that its challenge has `reserved` if there is
    /// one.
    pub fn start(&mut self, info: GameInfo, reserved: Option<SlotHolder>, cx: &mut LobbyContext) {
        cx.act(LobbyAction::StartGame(info.clone()));
        if let Some(earlier) = reserved.as_ref().and_then(|slot| slot.rematch_of.clone()) {
            cx.act(LobbyAction::ToGame(
                info.id.clone(),
                GameInput::RematchOf(earlier),
            ));
        }
        // `gameStart` has no time control. The real one comes with `GameUpdate::Identified`.
        let time_control = match (info.speed, &reserved) {
            (Speed::Correspondence, _) => TimeControl::Unlimited,
            (_, Some(slot)) if slot.is_realtime() => slot.time_control,
            _ => TimeControl::Unknown,
        };
        let may_be_fastest = time_control == TimeControl::Unknown && info.speed == Speed::Bullet;
        let slot = SlotHolder {
            opponent: info.opponent.id.clone(),
            is_bot: info.opponent.is_bot() || reserved.as_ref().is_some_and(|slot| slot.is_bot),
            time_control,
            running_rate: if may_be_fastest {
                FASTEST_MOVE_RATE
            } else {
                0.0
            },
            rematch_of: None,
        };
        let game = RunningGame {
            info,
            slot,
            started: cx.now(),
            dormant: false,
            panics: 0,
            restart_at: None,
        };
        self.games.insert(game.info.id.clone(), game);
    }

    /// Has a game check whether it is over. Only the game's own stream can end it, so a
    /// `gameFinish` is just a hint.
    pub fn may_be_over(&self, id: &GameId, cx: &mut LobbyContext) {
        if self.games.contains_key(id) {
            cx.act(LobbyAction::ToGame(id.clone(), GameInput::MayBeOver));
        }
    }

    /// Hands each game its entry in the server's list.
    pub fn share_list(&self, listed: &[GameInfo], asked: Instant, cx: &mut LobbyContext) {
        for (id, game) in &self.games {
            let entry =
                (listed.iter().find(|entry| entry.id == *id)).map(|entry| Box::new(entry.clone()));
            if entry.is_none() && listed.len() < FULL_LIST && game.started <= asked {
                self.may_be_over(id, cx);
            }
            cx.act(LobbyAction::ToGame(
                id.clone(),
                GameInput::Listed { asked, entry },
            ));
        }
    }

    pub fn identified(&mut self, id: &GameId, time_control: TimeControl, against_bot: bool) {
        if let Some(game) = self.games.get_mut(id) {
            (game.slot.time_control, game.slot.is_bot) = (time_control, against_bot);
            game.slot.running_rate = 0.0;
        }
    }

    pub fn set_move_rate(&mut self, id: &GameId, rate: f64) {
        if let Some(game) = self.games.get_mut(id) {
            game.slot.running_rate = rate;
        }
    }

    pub fn set_dormant(&mut self, id: &GameId, dormant: bool) {
        if let Some(game) = self.games.get_mut(id) {
            if dormant {
                warn!(game = %id, "nothing happens in this game; it no longer holds a slot");
            }
            game.dormant = dormant;
        }
    }

    pub fn game_exited(&mut self, id: &GameId, exit: GameExit, cx: &LobbyContext) {
        let Some(game) = self.games.get_mut(id) else {
            return;
        };
        if exit == GameExit::Panicked && game.panics < MAX_PANICS {
            error!(game = %id, "the game's state machine failed; starting it again");
            game.restart_at = Some(cx.now() + cx.timings.game_retry * game.panics);
            game.panics += 1;
            game.dormant = false;
            return;
        }
        if game.slot.is_realtime() {
            self.idle_since = cx.now();
        }
        self.games.remove(id);
        if exit == GameExit::Finished {
            self.finished.insert(id.clone());
        }
    }

    pub fn restart_panicked(&mut self, cx: &mut LobbyContext) {
        for game in self.games.values_mut() {
            if game.restart_at.take_if(|at| cx.due(*at)).is_some() {
                cx.act(LobbyAction::StartGame(game.info.clone()));
            }
        }
    }
}
