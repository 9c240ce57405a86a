//! Steps a game, and carries out its actions.

use std::time::Duration;

use super::{Caller, Driver, Routed, SECOND};
use crate::alarm::Alarm;
use crate::game::{GameAction, GameContext, GameInput, GameUpdate};
use crate::lobby::{LobbyInput, TaskExit};
use crate::policy::level::LevelChoices;
use crate::search::{SearchEvent, Urgency};
use crate::simulation::agenda::BotEvent;
use crate::simulation::engine_model::{FULL_DEPTH, SearchModel};
use crate::simulation::game_model::Environment;
use crate::simulation::regression::Regression;
use crate::simulation::tally::Violation;
use crate::simulation::wire::WireRequest;
use dropmate_lichess::{GameEvent, GameId};

impl Driver {
    pub(super) fn step_game(&mut self, id: &GameId, mut input: GameInput, env: &mut Environment) {
        let now = env.agenda.now;
        let mut newest = None;
        match &mut input {
            GameInput::Opened { early, .. } => {
                newest = early.iter().filter_map(plies).max();
                early.retain(|_| !self.has(Regression::EarlyStateDropped));
            }
            GameInput::Line(Some(GameEvent::OpponentGone {
                claim_in_seconds, ..
            })) if self.has(Regression::ClaimWithoutZero) => {
                *claim_in_seconds = Some(0);
            }
            _ => {}
        }
        let Some(game) = self.games.get_mut(id) else {
            return;
        };
        let mut cx = GameContext {
            alarm: Alarm::new(now),
            settings: &self.settings,
            timings: &self.timings,
            levels: &LevelChoices::default(),
            queue: &[],
            network: &mut self.network,
            actions: Vec::new(),
        };
        game.machine.handle(input, &mut cx);
        game.wake = cx.alarm.wake;
        if let Some(newest) = newest {
            let is_taken =
                (game.machine.view()).is_some_and(|view| view.game.moves().len() >= newest);
            env.tally
                .check(is_taken, Violation::StateIgnored, || id.to_string());
        }
        for action in cx.actions {
            self.perform(id, action, env);
        }
    }

    fn perform(&mut self, game_id: &GameId, action: GameAction, env: &mut Environment) {
        let (id, now, usual) = (
            game_id.clone(),
            env.agenda.now,
            self.timings.request_timeout,
        );
        let longest = if self.has(Regression::ShortTimeouts) {
            SECOND
        } else {
            Duration::MAX
        };
        let game = self.games.get_mut(&id).expect("no action follows the end");
        match action {
            GameAction::Open { timeout } => {
                self.send(
                    Caller::GameStream(id.clone()),
                    WireRequest::OpenGame(id),
                    timeout.min(longest),
                    env,
                );
            }
            GameAction::PostMove {
                id: operation,
                mv,
                timeout,
                delay,
                ..
            } => {
                let view = game.machine.view().expect("a move has a position");
                let in_hand = view.clocks.map_or(Duration::MAX, |clocks| {
                    clocks.remaining(view.our_color, now)
                });
                let is_excused = delay.is_none()
                    || in_hand < SECOND + env.link.usual_round_trip()
                    || view.game.position().legal_moves().len() == 1;
                let is_searched = game.depth.take().is_some_and(|depth| depth >= 4);
                (env.tally).check(is_searched || is_excused, Violation::UnsearchedMove, || {
                    id.to_string()
                });
                game.last_post = self.serial + 1;
                let request = WireRequest::Move(id.clone(), mv, view.game.moves().len());
                self.send(
                    Caller::Move(id, operation),
                    request,
                    timeout.min(longest),
                    env,
                );
            }
            GameAction::CancelPost => {
                self.calls.remove(&game.last_post);
                env.link.finished(game.last_post, None, now);
            }
            GameAction::Ping => self.send(Caller::Ping, WireRequest::Ping, usual, env),
            GameAction::Search(operation, request) => {
                self.serial += 1;
                let search = SearchModel::start(request, env.agenda);
                if search.request.urgency != Urgency::Ponder {
                    (env.agenda).for_bot(search.duration, BotEvent::SearchEnded(id, self.serial));
                }
                game.search = Some((self.serial, operation, search));
            }
            GameAction::PonderHit => {
                if let Some((serial, operation, search)) = &game.search {
                    let rest = (search.started + search.duration).saturating_duration_since(now);
                    env.agenda
                        .for_bot(rest, BotEvent::SearchEnded(id.clone(), *serial));
                    // The depths that pondering has finished.
                    let report = search.report();
                    game.depth = Some(report.depth);
                    let progress = GameInput::Search(*operation, SearchEvent::Progress(report));
                    self.inbox.push_front(Routed::Game(id, progress));
                }
            }
            GameAction::CancelSearch => game.search = None,
            GameAction::Command(command) => {
                self.send(
                    Caller::Command(id.clone(), command),
                    WireRequest::Command(id, command),
                    usual,
                    env,
                );
            }
            GameAction::Say(room, text) => {
                self.unsent_chat += 1;
                self.chat.say(id, room, text, now);
            }
            GameAction::Update(GameUpdate::NeedsList { .. })
                if self.regression == Some(Regression::NoWatchdog) => {}
            GameAction::Update(GameUpdate::NeedsList { .. })
                if self.regression == Some(Regression::ReopenOnTimer) =>
            {
                self.inbox
                    .push_back(Routed::Game(id, GameInput::StreamLost(None)));
            }
            GameAction::Update(update) => self
                .inbox
                .push_back(Routed::Lobby(LobbyInput::Update(id, update))),
            GameAction::End(ending) => {
                self.games.remove(&id);
                (self.inbox).push_back(Routed::Lobby(LobbyInput::TaskEnded(
                    id,
                    TaskExit::from(&ending),
                )));
            }
        }
    }

    pub(super) fn search_ended(&mut self, id: GameId, serial: u64) {
        let hides_depth = self.has(Regression::ShallowMoves);
        if let Some(game) = self.games.get_mut(&id)
            && let Some((_, operation, search)) = game.search.take_if(|search| search.0 == serial)
        {
            let mut report = search.report();
            game.depth = game.depth.max(Some(report.depth));
            report.depth = if hides_depth {
                FULL_DEPTH
            } else {
                report.depth
            };
            let done = GameInput::Search(operation, SearchEvent::Done(report));
            self.inbox.push_back(Routed::Game(id, done));
        }
    }
}

fn plies(line: &GameEvent) -> Option<usize> {
    let GameEvent::GameState(state) = line else {
        return None;
    };
    Some(state.moves.split_ascii_whitespace().count())
}
