//! Steps the lobby's state machine, carries out its actions, and turns replies into its inputs.

use super::{Routed, Session, SessionStage};
use crate::alarm::Alarm;
use crate::context::Caller;
use crate::lobby::{LobbyAction, LobbyContext, LobbyInput, LobbyRequest, OutboxRequest};
use crate::messages::{Action, StoreRequest};
use crate::policy::controls::Controls;
use dropmate_lichess::{Error, Reply};
use dropmate_settings::NotifyEvent;

impl Session {
    pub(super) fn tell_lobby(&mut self, input: LobbyInput) {
        self.inbox.push_back(Routed::Lobby(input));
    }

    /// Gives the lobby the pause and all blocks.
    pub(super) fn share_controls(&mut self) {
        let lists = self.block_lists.copies.clone();
        let controls = self.controls.clone().unwrap_or_default();
        self.tell_lobby(LobbyInput::Controls(Controls { lists, ..controls }));
    }

    pub(super) fn step_lobby(&mut self, input: LobbyInput) {
        let (Some(lobby), SessionStage::Playing) = (&mut self.lobby, &self.stage) else {
            return;
        };
        let mut cx = LobbyContext {
            alarm: Alarm::new(self.cx.alarm.now),
            wall_clock: self.cx.wall_clock,
            settings: &self.cx.settings,
            timings: &self.cx.timings,
            network: &mut self.cx.network,
            actions: Vec::new(),
        };
        lobby.handle(input, &mut cx);
        self.lobby_wake = cx.alarm.wake;
        self.queue = lobby.queued();
        self.searches.schedule.games = lobby.active_games();
        for action in cx.actions {
            self.perform_for_lobby(action);
        }
    }

    fn perform_for_lobby(&mut self, action: LobbyAction) {
        match action {
            LobbyAction::Send(asked) => {
                let timeout = match asked {
                    LobbyRequest::GameList { timeout } => timeout,
                    _ => self.cx.timings.request_timeout,
                };
                let request = asked.to_request();
                self.cx.send(Caller::Lobby(asked), request, timeout);
            }
            LobbyAction::StartGame(game) => self.start_game(game),
            LobbyAction::ToGame(id, input) => self.inbox.push_back(Routed::Game(id, input)),
            LobbyAction::ReopenEvents => self.events.reopen(),
            LobbyAction::SaveMatchmaking(state) => self
                .files
                .save(StoreRequest::SaveMatchmaking(state), &mut self.cx),
            LobbyAction::SaveLevels(levels) => self
                .files
                .save(StoreRequest::SaveLevels(levels), &mut self.cx),
            LobbyAction::SaveColors(colors) => self
                .files
                .save(StoreRequest::SaveColors(colors), &mut self.cx),
            LobbyAction::SaveCalendar(calendar) => self
                .files
                .save(StoreRequest::SaveCalendar(calendar), &mut self.cx),
            LobbyAction::Notify(text) => {
                self.notifications.push(NotifyEvent::Arena, text, &self.cx)
            }
            LobbyAction::LoadArenas => self.files.load_arenas(&mut self.cx),
            LobbyAction::RememberArena(id) => self
                .files
                .save(StoreRequest::SetArena(id, true), &mut self.cx),
            LobbyAction::ForgetArena(id) => self
                .files
                .save(StoreRequest::SetArena(id, false), &mut self.cx),
            LobbyAction::Answer(id, outcome) => self.cx.act(Action::Answer(id, outcome)),
            LobbyAction::Exit => self.close(),
        }
    }

    pub(super) fn lobby_replied(&mut self, asked: LobbyRequest, reply: Result<Reply, Error>) {
        let (counters, success) = (&mut self.cx.counters, u64::from(reply.is_ok()));
        let input = match asked {
            LobbyRequest::Accept(id) => {
                counters.challenges_accepted += success;
                LobbyInput::Accepted(id, reply.map(drop))
            }
            LobbyRequest::Outbox(request) => {
                if let OutboxRequest::Decline(..) = request {
                    counters.challenges_declined += success;
                }
                LobbyInput::OutboxReply(reply.map(drop))
            }
            LobbyRequest::GameList { .. } => {
                LobbyInput::GameList(reply.and_then(Reply::into_playing))
            }
            LobbyRequest::Account => {
                let read = reply.and_then(Reply::into_account).map(|account| *account);
                if let (Ok(account), Some(watch)) = (&read, &mut self.account) {
                    watch.check_biography(account, &self.cx);
                }
                LobbyInput::Account(read)
            }
            LobbyRequest::Bots => LobbyInput::Bots(reply.and_then(Reply::into_online_bots)),
            LobbyRequest::Users(_) => LobbyInput::Users(reply.and_then(Reply::into_users)),
            LobbyRequest::Create(_) => {
                counters.challenges_sent += success;
                LobbyInput::Created(
                    reply
                        .and_then(Reply::into_challenge)
                        .map(|created| *created),
                )
            }
            LobbyRequest::Arena(_) => LobbyInput::ArenaRead(reply.and_then(Reply::into_arena)),
            LobbyRequest::JoinArena(_) => LobbyInput::ArenaJoined(reply.map(drop)),
            LobbyRequest::Order(_) => LobbyInput::OrderSent(reply),
        };
        self.tell_lobby(input);
    }
}
