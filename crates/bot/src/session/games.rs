//! Steps each game's state machine, and carries out its actions.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;

use super::game_stream::GameStream;
use super::{Routed, Session};
use crate::alarm::Alarm;
use crate::context::Caller;
use crate::error::BotError;
use crate::game::{GameAction, GameContext, GameEnd, GameInput, GameMachine};
use crate::lobby::{GameExit, Lobby, LobbyInput};
use crate::messages::CallId;
use crate::view::GameView;
use dropmate_lichess::{GameId, GameInfo, Request, Room};

#[derive(Debug)]
pub(super) struct FollowedGame {
    machine: GameMachine,
    pub wake: Option<Instant>,
    pub stream: GameStream,
    last_move: Option<CallId>,
}

impl Session {
    /// The games whose streams are down, each with the time of its stream's last line.
    pub(super) fn unheard_games(&self) -> Vec<(GameId, Instant)> {
        let since = |game: &FollowedGame| {
            (game.machine).unheard_since(self.cx.timings.silence, self.cx.now())
        };
        (self.games.iter())
            .filter_map(|(id, game)| Some((id.clone(), since(game)?)))
            .collect()
    }

    pub(super) fn start_game(&mut self, info: GameInfo) {
        let Some(account) = &self.account else { return };
        let (id, now) = (info.id.clone(), self.cx.now());
        let Ok(setup) = catch_unwind(AssertUnwindSafe(|| (self.game_setup)(&id))) else {
            return self.tell_lobby(LobbyInput::GameExited(id, GameExit::Panicked));
        };
        let seed = self.cx.rng.u64(..);
        let game = FollowedGame {
            machine: GameMachine::new(info, account.id.clone(), setup, seed, now),
            wake: None,
            stream: GameStream::default(),
            last_move: None,
        };
        self.games.insert(id.clone(), game);
        let earlier = self.records.started(&id, &self.cx);
        let input = earlier.map_or(GameInput::Tick, GameInput::Resumed);
        self.inbox.push_back(Routed::Game(id, input));
    }

    /// Steps one game under `catch_unwind`. A panic drops only that game's state machine, which the
    /// lobby restarts.
    pub(super) fn step_game(&mut self, id: &GameId, input: GameInput) {
        let (Some(game), Some(lobby)) = (self.games.get_mut(id), &self.lobby) else {
            return;
        };
        let is_visible = input.may_change_the_view();
        let mut cx = GameContext {
            alarm: Alarm::new(self.cx.alarm.now),
            settings: &self.cx.settings,
            timings: &self.cx.timings,
            levels: lobby.levels(),
            queue: &self.queue,
            network: &mut self.cx.network,
            actions: Vec::new(),
        };
        let step = catch_unwind(AssertUnwindSafe(|| {
            game.machine.handle(input, &mut cx);
            is_visible.then(|| game.machine.view()).flatten()
        }));
        game.wake = cx.alarm.wake;
        let actions = cx.actions;
        let Ok(mut view) = step else {
            self.perform(id, GameAction::CancelPost);
            return self.end_game(id, None);
        };
        view.iter_mut().for_each(|view| name_arena(view, lobby));
        for action in actions {
            self.perform(id, action);
        }
        if let Some(view) = view.filter(|_| self.games.contains_key(id)) {
            self.records.played(view);
        }
    }

    fn perform(&mut self, id: &GameId, action: GameAction) {
        let (Some(game), Some(account)) = (self.games.get_mut(id), &self.account) else {
            return;
        };
        let cx = &mut self.cx;
        let usual_timeout = cx.timings.request_timeout;
        match action {
            GameAction::Open { timeout } => game.stream.open(id, timeout, cx),
            GameAction::PostMove {
                id: operation,
                mv,
                draw,
                timeout,
                delay,
            } => {
                let request = Request::Move {
                    game: id.clone(),
                    mv,
                    draw,
                };
                game.last_move =
                    Some(cx.send(Caller::Move(id.clone(), operation), request, timeout));
                match delay {
                    Some(delay) => cx.counters.move_delay.record(delay),
                    None => cx.counters.move_retries += 1,
                }
            }
            GameAction::CancelPost => game.last_move.into_iter().for_each(|call| cx.close(call)),
            GameAction::Ping => {
                cx.send(
                    Caller::Nobody,
                    Request::Ping(account.id.clone()),
                    usual_timeout,
                );
            }
            GameAction::Command(command) => {
                let request = Request::Command(id.clone(), command);
                cx.send(Caller::Command(id.clone(), command), request, usual_timeout);
            }
            GameAction::Search(operation, request) => {
                self.searches.submit(id.clone(), operation, request, cx)
            }
            GameAction::PonderHit => {
                let preempted = self.searches.ponder_hit(id, cx);
                self.inbox.extend(preempted.map(Routed::from));
            }
            GameAction::CancelSearch => self.searches.cancel(id, cx),
            GameAction::Say(room, text) => self.chat.say(id.clone(), room, text, cx.now()),
            GameAction::SendHint(text) => {
                let request = Request::Chat(id.clone(), Room::Player, text);
                cx.send(Caller::Nobody, request, usual_timeout);
            }
            GameAction::ReadChat(earlier) => {
                let request = Request::ReadChat(earlier);
                cx.send(Caller::EarlierChat(id.clone()), request, usual_timeout);
            }
            GameAction::Update(update) => self.tell_lobby(LobbyInput::Update(id.clone(), update)),
            GameAction::End(ending) => self.end_game(id, Some(ending)),
        }
    }

    /// `ending` is `None` after a panic.
    fn end_game(&mut self, id: &GameId, ending: Option<GameEnd>) {
        self.drop_game(id);
        let exit = ending.as_ref().map_or(GameExit::Panicked, GameExit::from);
        if let Some(GameEnd::Over(game)) = &ending
            && let Some(result) = game.view.result()
        {
            self.tell_lobby(LobbyInput::GameOver(id.clone(), result));
        }
        self.tell_lobby(LobbyInput::GameExited(id.clone(), exit));
        let has_checked_scope =
            (self.account.as_ref()).is_some_and(|account| account.has_checked_scope);
        match ending {
            Some(GameEnd::Over(game)) => self.records.finished(*game, &mut self.cx),
            // A 403 for a game is the only sign of a missing scope if the token could not be tested.
            Some(GameEnd::Forbidden(error)) if !has_checked_scope => {
                let refusal = BotError::refusal(&error, &self.cx.settings.lichess.url);
                self.exit_on(refusal.map_or(Ok(()), Err));
            }
            _ => self.records.abandoned(id, &self.cx),
        }
    }

    /// Drops a game's state machine. A move in flight, such as the mating move, is not aborted,
    /// since that would close the connection.
    pub(super) fn drop_game(&mut self, id: &GameId) {
        if let Some(mut game) = self.games.remove(id) {
            game.stream.close(&mut self.cx);
            self.cx.detach(id);
            self.searches.cancel(id, &mut self.cx);
            (self.inbox).retain(|routed| !matches!(routed, Routed::Game(to, _) if to == id));
        }
    }
}

/// A game's stream has only the id of its arena. The lobby knows the name.
fn name_arena(view: &mut GameView, lobby: &Lobby) {
    if let Some(name) = (view.arena.as_ref()).and_then(|arena| lobby.arena_name(&arena.id))
        && let Some(arena) = &mut Arc::make_mut(&mut view.sheet).arena
    {
        arena.name = Some(name.to_owned());
    }
}
