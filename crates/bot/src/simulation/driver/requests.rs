//! Sends requests, keeps the event stream open, and routes what comes back.

use std::time::{Duration, Instant};

use super::{Caller, Driver, EventStreamState, MINUTE, Routed};
use crate::alarm::Alarm;
use crate::budget::{Priority, RequestKind};
use crate::chat_queue::ChatQueue;
use crate::game::GameInput;
use crate::lobby::{LobbyInput, LobbyRequest};
use crate::simulation::agenda::BotEvent;
use crate::simulation::game_model::Environment;
use crate::simulation::regression::Regression;
use crate::simulation::tally::Violation;
use crate::simulation::wire::{CallId, WireLine, WireReply, WireRequest};
use dropmate_lichess::Error;

impl Driver {
    pub(super) fn send(
        &mut self,
        caller: Caller,
        request: WireRequest,
        timeout: Duration,
        env: &mut Environment,
    ) {
        let (now, limit) = (
            env.agenda.now,
            self.settings.lichess.requests_per_minute as usize,
        );
        tracing::debug!("sending {caller:?}, time-out {timeout:?}");
        self.sent.push_back(now);
        while self.sent.front().is_some_and(|&sent| sent + MINUTE < now) {
            self.sent.pop_front();
        }
        env.tally.requests += 1;
        env.tally.busiest_minute = env.tally.busiest_minute.max(self.sent.len());
        (env.tally).check(self.sent.len() < limit, Violation::OverBudget, || {
            self.sent.len().to_string()
        });
        let kind = match &caller {
            Caller::Lobby(request) => RequestKind::of(&request.to_request()),
            Caller::EventStream => RequestKind::EventStream,
            Caller::GameStream(_) => RequestKind::GameStream,
            Caller::Move(..) => RequestKind::Move,
            Caller::Command(..) => RequestKind::GameCommand,
            Caller::Chat(_) => RequestKind::Chat,
            Caller::Ping => RequestKind::Ping,
        };
        self.serial += 1;
        self.calls.insert(self.serial, (kind, caller));
        let is_idle_arena = matches!(
            request,
            WireRequest::Lobby(LobbyRequest::Duty(crate::lobby::Duty::LeaveArena(_)))
        );
        match is_idle_arena && self.games.is_empty() && self.has(Regression::IdleArenaKept) {
            true => env.agenda.for_bot(
                Duration::ZERO,
                BotEvent::Reply(self.serial, Ok(WireReply::Ok)),
            ),
            false => env.link.request(self.serial, request, timeout, env.agenda),
        }
    }

    pub(super) fn reply(
        &mut self,
        call: CallId,
        caller: Caller,
        reply: Result<WireReply, Error>,
        env: &mut Environment,
    ) {
        let now = env.agenda.now;
        if let Err(error) = &reply {
            env.link.kill(call);
            tracing::debug!("{caller:?} failed: {error}");
        }
        let delivery = match (caller, reply) {
            (Caller::Lobby(LobbyRequest::Duty(_)), _) if self.has(Regression::DutiesGivenUp) => {
                Routed::Lobby(LobbyInput::DutyDone(Ok(())))
            }
            (Caller::Lobby(request), reply) => Routed::Lobby(lobby_input(request, reply)),
            (Caller::EventStream, Ok(_)) => {
                self.reconnect.attempted(None, now);
                self.events = EventStreamState::Open {
                    call,
                    since: now,
                    heard: now,
                };
                Routed::Lobby(LobbyInput::Connected)
            }
            (Caller::EventStream, Err(error)) => {
                self.reconnect.attempted(Some(&error), now);
                return self.lose_event_stream(now, Some(&error), now);
            }
            (Caller::GameStream(id), Ok(WireReply::GameStream(full, early))) => {
                self.games
                    .entry(id.clone())
                    .and_modify(|game| game.stream = Some(call));
                Routed::Game(id, GameInput::Opened { full, early })
            }
            (Caller::GameStream(id), Err(error)) => Routed::Game(id, GameInput::OpenFailed(error)),
            (Caller::Move(id, operation), reply) => {
                Routed::Game(id, GameInput::MoveAnswered(operation, reply.map(drop)))
            }
            (Caller::Command(id, command), Err(error)) => {
                Routed::Game(id, GameInput::CommandFailed(command, error))
            }
            (Caller::Chat(message), reply) => {
                self.unsent_chat -= usize::from(!matches!(reply, Err(Error::RateLimited { .. })));
                return self.chat.answered(message, reply.err());
            }
            _ => return,
        };
        self.inbox.push_back(delivery);
    }

    pub(super) fn line(&mut self, stream: CallId, line: WireLine, env: &mut Environment) {
        let now = env.agenda.now;
        if let EventStreamState::Open { call, since, heard } = &mut self.events
            && *call == stream
        {
            let since = *since;
            *heard = now;
            match line {
                WireLine::Event(event) => self
                    .inbox
                    .push_back(Routed::Lobby(LobbyInput::Event(*event))),
                WireLine::End => self.lose_event_stream(since, None, now),
                WireLine::Game(_) | WireLine::KeepAlive => {}
            }
        } else if let Some((id, _)) = self
            .games
            .iter()
            .find(|(_, game)| game.stream == Some(stream))
        {
            let input = match line {
                WireLine::Game(event) => GameInput::Line(Some(event)),
                WireLine::End => GameInput::StreamLost(None),
                WireLine::Event(_) | WireLine::KeepAlive => GameInput::Line(None),
            };
            self.inbox.push_back(Routed::Game(id.clone(), input));
        }
    }

    pub(super) fn mind_event_stream(&mut self, alarm: &mut Alarm, env: &mut Environment) {
        if let EventStreamState::Open { since, heard, .. } = self.events
            && alarm.due(heard + self.timings.silence)
        {
            self.lose_event_stream(since, None, alarm.now);
        }
        if matches!(self.events, EventStreamState::Due(at) if alarm.due(at))
            && (self.network.budget).try_spend(RequestKind::EventStream, Priority::High, alarm)
        {
            self.events = EventStreamState::Opening;
            self.send(
                Caller::EventStream,
                WireRequest::OpenEvents,
                self.timings.request_timeout,
                env,
            );
        }
    }

    fn lose_event_stream(&mut self, since: Instant, error: Option<&Error>, now: Instant) {
        self.events = EventStreamState::Due(now + self.reconnect.wait(now - since, error, now));
        self.inbox
            .push_back(Routed::Lobby(LobbyInput::Disconnected));
    }

    pub(super) fn mind_chat(&mut self, alarm: &mut Alarm, env: &mut Environment) {
        match self.chat.next(&mut self.network.budget, alarm) {
            Some(message) => {
                let request = WireRequest::Chat(message.game.clone());
                self.send(
                    Caller::Chat(message),
                    request,
                    self.timings.request_timeout,
                    env,
                );
            }
            None if self.has(Regression::ChatNotQueued) => self.chat = ChatQueue::default(),
            None => {}
        }
    }
}

fn lobby_input(request: LobbyRequest, reply: Result<WireReply, Error>) -> LobbyInput {
    match (request, reply) {
        (LobbyRequest::Accept(id), reply) => LobbyInput::Accepted(id, reply.map(drop)),
        (LobbyRequest::Duty(_), reply) => LobbyInput::DutyDone(reply.map(drop)),
        (LobbyRequest::Users(_), reply) => LobbyInput::Users(reply.map(|_| Vec::new())),
        (LobbyRequest::Account, Ok(WireReply::Accounts(mut ours))) => {
            LobbyInput::Account(Ok(ours.remove(0)))
        }
        (_, Ok(WireReply::Accounts(bots))) => LobbyInput::Bots(Ok(bots)),
        (_, Ok(WireReply::Games(games))) => LobbyInput::GameList(Ok(games)),
        (_, Ok(WireReply::Challenge(challenge))) => LobbyInput::Created(Ok(*challenge)),
        (LobbyRequest::GameList { .. }, Err(error)) => LobbyInput::GameList(Err(error)),
        (LobbyRequest::Account, Err(error)) => LobbyInput::Account(Err(error)),
        (LobbyRequest::Bots, Err(error)) => LobbyInput::Bots(Err(error)),
        (LobbyRequest::Create(_), Err(error)) => LobbyInput::Created(Err(error)),
        (LobbyRequest::Order(_), Err(error)) => LobbyInput::OrderSent(Err(error)),
        (request, Ok(reply)) => unreachable!("{reply:?} does not answer {request:?}"),
    }
}
