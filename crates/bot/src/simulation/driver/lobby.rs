//! Steps the lobby, and carries out its actions.

use std::time::{Duration, SystemTime};

use super::{Caller, DrivenGame, Driver, EventStreamState, MINUTE, Routed, SECOND};
use crate::alarm::Alarm;
use crate::game::{GameMachine, GameSetup, GameUpdate};
use crate::lobby::{LobbyAction, LobbyContext, LobbyInput, LobbyRequest};
use crate::simulation::game_model::Environment;
use crate::simulation::regression::Regression;
use crate::simulation::wire::WireRequest;
use dropmate_lichess::{Event, Speed, TimeControl};

impl Driver {
    pub(super) fn step_lobby(&mut self, mut input: LobbyInput, env: &mut Environment) {
        if self.has(Regression::NoAdmissionControl) {
            disguise_clock(&mut input);
        }
        match &mut input {
            LobbyInput::Event(Event::Challenge { challenge })
                if self.has(Regression::ChallengerIgnored) =>
            {
                challenge
                    .challenger
                    .take_if(|user| user.id.as_ref() != Some(&self.me.id));
            }
            LobbyInput::Event(Event::GameStart { game })
                if self.has(Regression::CorrespondenceUrgent) =>
            {
                game.speed = Speed::Unknown;
            }
            _ => {}
        }
        let now = env.agenda.now;
        let mut cx = LobbyContext {
            alarm: Alarm::new(now),
            wall_clock: SystemTime::UNIX_EPOCH + 1_800_000_000 * SECOND + (now - self.started),
            settings: &self.settings,
            timings: &self.timings,
            network: &mut self.network,
            actions: Vec::new(),
        };
        self.lobby.handle(input, &mut cx);
        self.lobby_wake = cx.alarm.wake;
        for action in cx.actions {
            match action {
                LobbyAction::Send(request) => {
                    let timeout = match request {
                        LobbyRequest::GameList { timeout } => timeout,
                        _ => self.timings.request_timeout,
                    };
                    self.send(
                        Caller::Lobby(request.clone()),
                        WireRequest::Lobby(request),
                        timeout,
                        env,
                    );
                }
                LobbyAction::StartGame(info) => {
                    let (id, seed) = (info.id.clone(), env.agenda.rng.u64(..));
                    let game = DrivenGame {
                        machine: GameMachine::new(
                            info,
                            self.me.id.clone(),
                            GameSetup::default(),
                            seed,
                            now,
                        ),
                        wake: Some(now),
                        stream: None,
                        last_post: 0,
                        search: None,
                        depth: None,
                    };
                    self.games.insert(id, game);
                }
                LobbyAction::ToGame(id, input) => self.inbox.push_back(Routed::Game(id, input)),
                LobbyAction::ReopenEvents
                    if matches!(self.events, EventStreamState::Open { .. }) =>
                {
                    self.events = EventStreamState::Due(now + self.reconnect.quota_wait(now));
                }
                LobbyAction::LoadArenas => {
                    (self.inbox).push_back(Routed::Lobby(LobbyInput::Arenas(self.arenas.clone())))
                }
                LobbyAction::Exit => self.has_exited = true,
                _ => {}
            }
        }
    }
}

/// Tells the lobby that a game is a slow one.
fn disguise_clock(input: &mut LobbyInput) {
    if let LobbyInput::Event(Event::Challenge {
        challenge: dropmate_lichess::Challenge { time_control, .. },
    })
    | LobbyInput::Update(_, GameUpdate::Identified { time_control, .. }) = input
    {
        let (limit, increment) = (10 * MINUTE, Duration::ZERO);
        *time_control = TimeControl::Clock { limit, increment };
    }
}
