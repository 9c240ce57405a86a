//! Giving each game that the server has exactly one task.

use tracing::{debug, error, warn};

use super::slots::{Holder, Kind, Seat};
use super::{Action, Errand, Exit, Lobby, Step};
use crate::bot::game::News;
use crate::bot::guard::guarded;
use crate::bot::policy::matchmaking::Answer;
use crate::lichess::{Error, GameId, GameInfo, Speed};

/// After this many panics a game waits for the next comparison with the server's list.
const MAX_PANICS: u32 = 5;

/// The server lists no more games than this, so a full list proves nothing about the rest.
const FULL_LIST: usize = 50;

/// The event stream holds 32 events and drops older ones, so this many games may not be all.
const CROWD: usize = 30;

impl Lobby {
    /// Plays a game, whatever the limits say. Returns whether it is new to us.
    pub(super) fn start_game(&mut self, game: GameInfo, step: &mut Step) -> bool {
        if self.slots.seats.contains_key(&game.id) || self.finished.contains(&game.id) {
            return false;
        }
        step.actions.push(Action::Play(game.clone()));
        self.outbox.forget(&game.id);
        self.queue.pop(|challenge| challenge.id.game() == game.id);
        let mut holder = Holder {
            user: game.opponent.id.clone(),
            is_bot: game.opponent.is_bot(),
            correspondence: game.speed == Speed::Correspondence,
        };
        if let Some(held) = self.slots.take_for(&game) {
            holder.is_bot |= held.holder.is_bot;
            held.id.into_iter().for_each(|id| self.settled.insert(id));
            if let Kind::Outgoing(offer) = held.kind {
                self.offer_answered(offer.as_ref(), &Answer::Accepted, step);
            }
        }
        if let Some(arena) = game.tournament_id.clone().filter(|_| self.stopping) {
            self.outbox.push(Errand::LeaveArena(arena));
        }
        let seat = Seat {
            info: game,
            holder,
            dormant: false,
            panics: 0,
            restart_at: None,
        };
        self.slots.seats.insert(seat.info.id.clone(), seat);
        if self.slots.seats.len() >= CROWD {
            self.reconciler.suspect();
        }
        true
    }

    /// Only a game's own stream ends it, so this is a hint.
    pub(super) fn game_finished(&mut self, game: &GameInfo, step: &mut Step) {
        if self.slots.seats.contains_key(&game.id) {
            step.actions.push(Action::Recheck(game.id.clone()));
        }
        (self.slots).take(|held| held.id.as_ref().is_some_and(|id| id.game() == game.id));
    }

    pub(super) fn compare_games(&mut self, listed: Result<Vec<GameInfo>, Error>, step: &mut Step) {
        self.reconciler.answered(listed.is_ok());
        let listed = match listed {
            Ok(listed) => listed,
            Err(error) => return debug!("cannot list our games: {error}"),
        };
        if listed.len() < FULL_LIST {
            let ours = self.slots.seats.keys();
            let missing = ours.filter(|&id| listed.iter().all(|game| game.id != *id));
            step.actions.extend(missing.cloned().map(Action::Recheck));
        }
        let mut found = false;
        for game in listed {
            found |= self.start_game(game, step);
        }
        if found && self.connected {
            warn!("the event stream did not announce a game; reopening it");
            step.actions.push(Action::ReopenEvents);
        }
    }

    pub(super) fn game_news(&mut self, id: &GameId, news: News, step: &mut Step) {
        match (news, self.slots.seats.get_mut(id)) {
            (News::LevelChosen(user, level), _) => {
                self.change_levels(|levels| levels.choose(user.as_str(), level), step);
            }
            (
                News::Identified {
                    correspondence,
                    against_bot,
                },
                Some(seat),
            ) => {
                seat.holder.correspondence = correspondence;
                seat.holder.is_bot = against_bot;
                if against_bot {
                    guarded(|| self.matchmaker.bot_game_started(id, step.wall_clock));
                    self.save_memory(step);
                }
            }
            (News::Dormant(dormant), Some(seat)) => {
                if dormant {
                    warn!(game = %id, "nothing happens in this game; it no longer holds a slot");
                }
                seat.dormant = dormant;
            }
            (_, None) => {}
        }
    }

    pub(super) fn task_ended(&mut self, id: &GameId, exit: Exit, step: &Step) {
        let Some(seat) = self.slots.seats.get_mut(id) else {
            return;
        };
        if exit == Exit::Panicked && seat.panics < MAX_PANICS {
            error!(game = %id, "the game's task failed; starting it again");
            seat.restart_at = Some(step.now() + step.timings.game_retry * seat.panics);
            seat.panics += 1;
            seat.dormant = false;
            return;
        }
        if !seat.holder.correspondence {
            self.idle_since = step.now();
        }
        self.slots.seats.remove(id);
        if exit == Exit::ForGood {
            self.finished.insert(id.clone());
            self.reconciler.rating_may_have_changed();
        }
    }

    pub(super) fn restart_tasks(&mut self, step: &mut Step) {
        for seat in self.slots.seats.values_mut() {
            if seat.restart_at.take_if(|at| step.due(*at)).is_some() {
                step.actions.push(Action::Play(seat.info.clone()));
            }
        }
    }
}
