//! The lobby's event loop: feeds it inputs and carries out its actions. While it runs it awaits
//! only the next input, and leaves all I/O to other tasks.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use futures::FutureExt;
use tokio::sync::{Notify, mpsc, watch};
use tokio::task::JoinSet;

use super::disk_writer::DiskWriter;
use super::game_task::GameTask;
use super::handle::BotCommand;
use super::shared::Shared;
use super::{login, post_game, requests, timer};
use crate::bot::alarm::Alarm;
use crate::bot::error::BotError;
use crate::bot::game::{Ending, GameInput, GameSetup, GameUpdate};
use crate::bot::lobby::{Lobby, LobbyAction, LobbyContext, LobbyInput, TaskExit};
use crate::bot::policy::controls::Controls;
use crate::bot::policy::level::LevelChoices;
use crate::bot::policy::matchmaking::MatchmakingState;
use crate::bot::store::Persistent;
use crate::bot::view::{GameResult, GameView};
use crate::lichess::{GameId, GameInfo};

/// Each post-game analysis occupies a thread of tokio's blocking pool.
const MAX_POST_GAME_TASKS: usize = 4;

pub(super) type SetupSource = Arc<dyn Fn(&GameId) -> GameSetup + Send + Sync>;

pub(super) struct MainLoop {
    shared: Arc<Shared>,
    lobby: Lobby,
    disk: DiskWriter,
    setup: SetupSource,
    reopen_events: Arc<Notify>,
    /// The ending is `None` after a panic.
    games: JoinSet<(GameId, Option<Ending>)>,
    mailboxes: HashMap<GameId, mpsc::UnboundedSender<GameInput>>,
    update_sender: mpsc::UnboundedSender<(GameId, GameUpdate)>,
    updates: mpsc::UnboundedReceiver<(GameId, GameUpdate)>,
    requests: JoinSet<LobbyInput>,
    post_game: JoinSet<()>,
    /// Finished games on their way to the archive.
    recording: JoinSet<()>,
    active_games: usize,
    /// Until the stored state has been read, saving would overwrite it.
    has_state: bool,
}

impl MainLoop {
    pub fn new(
        shared: Arc<Shared>,
        lobby: Lobby,
        disk: DiskWriter,
        setup: SetupSource,
        reopen_events: Arc<Notify>,
    ) -> Self {
        let (update_sender, updates) = mpsc::unbounded_channel();
        Self {
            shared,
            lobby,
            disk,
            setup,
            reopen_events,
            games: JoinSet::new(),
            mailboxes: HashMap::new(),
            update_sender,
            updates,
            requests: JoinSet::new(),
            post_game: JoinSet::new(),
            recording: JoinSet::new(),
            active_games: 0,
            has_state: false,
        }
    }

    /// Runs from `input` until the lobby has stopped.
    pub async fn run(
        mut self,
        mut input: LobbyInput,
        mut events: mpsc::Receiver<LobbyInput>,
        mut commands: mpsc::UnboundedReceiver<BotCommand>,
        mut controls: watch::Receiver<Option<Controls>>,
        mut state: impl Future<Output = (MatchmakingState, LevelChoices)> + Unpin,
    ) -> Result<(), BotError> {
        while let Some(alarm) = self.step(input) {
            input = tokio::select! {
                // A game's last update must come before its end, and the event that announces a
                // game before the list that shows it. A pause comes before any later challenge.
                biased;
                (memory, levels) = &mut state, if !self.has_state => {
                    self.has_state = true;
                    self.shared.levels.send_replace(Arc::new(levels.clone()));
                    LobbyInput::Stored(memory, levels)
                }
                Some(command) = commands.recv() => self.obey(command),
                Ok(()) = controls.changed() => {
                    LobbyInput::Controls(controls.borrow_and_update().clone().unwrap_or_default())
                }
                Some((id, update)) = self.updates.recv() => LobbyInput::Update(id, update),
                Some(joined) = self.games.join_next() => {
                    let (id, ending) = joined.expect("a game's task catches its panics");
                    self.check_token(ending.as_ref())?;
                    self.game_ended(id, ending)
                }
                Some(input) = events.recv() => input,
                Some(joined) = self.requests.join_next() => joined.expect("a request catches its panics"),
                Some(_) = self.post_game.join_next() => LobbyInput::Tick,
                Some(_) = self.recording.join_next() => LobbyInput::Tick,
                () = timer::sleep(alarm.wake) => LobbyInput::Tick,
            };
        }
        self.games.abort_all();
        let last_chat = async {
            while self.post_game.join_next().await.is_some() {}
            self.disk.flush().await;
            self.shared.chat.flush().await;
        };
        let last_writes = async {
            while self.recording.join_next().await.is_some() {}
            self.disk.flush().await;
        };
        let flushed = futures::future::join(last_writes, last_chat);
        tokio::time::timeout(self.shared.timings.shutdown_grace, flushed)
            .await
            .ok();
        Ok(())
    }

    /// A 403 for a game is the only sign of a missing scope if the token could not be tested.
    fn check_token(&self, ending: Option<&Ending>) -> Result<(), BotError> {
        match ending {
            Some(Ending::Forbidden(error)) if !self.shared.has_checked_scope => {
                login::refusal(error, &self.shared.settings().lichess.url).map_or(Ok(()), Err)
            }
            _ => Ok(()),
        }
    }

    /// Returns when to run again, or `None` to exit.
    fn step(&mut self, input: LobbyInput) -> Option<Alarm> {
        let (actions, alarm) = {
            let (settings, mut network) = (self.shared.settings(), self.shared.api.network());
            let mut cx = LobbyContext {
                alarm: Alarm::new(Instant::now()),
                wall_clock: SystemTime::now(),
                settings: &settings,
                timings: &self.shared.timings,
                network: &mut network,
                actions: Vec::new(),
            };
            self.lobby.handle(input, &mut cx);
            (cx.actions, cx.alarm)
        };
        let games = self.lobby.active_games();
        if std::mem::replace(&mut self.active_games, games) != games {
            self.shared.searches.share_among(games);
        }
        self.publish();
        for action in actions {
            match action {
                LobbyAction::Send(request) => {
                    (self.requests).spawn(requests::send(Arc::clone(&self.shared), request));
                }
                LobbyAction::StartGame(game) => self.start_game(game),
                LobbyAction::ToGame(id, input) => {
                    if let Some(mailbox) = self.mailboxes.get(&id) {
                        mailbox.send(input).ok();
                    }
                }
                LobbyAction::ReopenEvents => self.reopen_events.notify_one(),
                LobbyAction::SaveMatchmaking(memory) => self.save(memory),
                LobbyAction::SaveLevels(levels) => {
                    self.shared.levels.send_replace(Arc::new(levels.clone()));
                    self.save(levels);
                }
                LobbyAction::LoadArenas => {
                    (self.requests).spawn(self.disk.clone().load_arenas().map(LobbyInput::Arenas));
                }
                LobbyAction::RememberArena(id) => self.disk.add_arena(id),
                LobbyAction::ForgetArena(id) => self.disk.remove_arena(id),
                LobbyAction::Exit => return None,
            }
        }
        Some(alarm)
    }

    fn save(&self, state: impl Persistent + Send + 'static) {
        if self.has_state {
            self.disk.save(state);
        }
    }

    fn obey(&self, command: BotCommand) -> LobbyInput {
        match command {
            BotCommand::Stop => LobbyInput::Stop,
            BotCommand::Reload(settings) => {
                self.shared.settings.send_replace(Arc::from(settings));
                LobbyInput::Reloaded
            }
            BotCommand::Ping(reply) => {
                reply.send(()).ok();
                LobbyInput::Tick
            }
        }
    }

    fn start_game(&mut self, info: GameInfo) {
        let (id, mailbox) = (info.id.clone(), mpsc::unbounded_channel());
        self.mailboxes.insert(id.clone(), mailbox.0.clone());
        self.shared.recorder.claim(id.clone());
        let (shared, setup) = (Arc::clone(&self.shared), Arc::clone(&self.setup));
        let updates = self.update_sender.clone();
        self.games.spawn(async move {
            let game = async {
                GameTask::new(shared, info, setup(&id), mailbox, updates)
                    .run()
                    .await
            };
            let ending = AssertUnwindSafe(game).catch_unwind().await;
            (id, ending.ok())
        });
    }

    fn game_ended(&mut self, id: GameId, ending: Option<Ending>) -> LobbyInput {
        self.mailboxes.remove(&id);
        let exit = ending.as_ref().map_or(TaskExit::Panicked, TaskExit::from);
        let Some(Ending::Over {
            game,
            against_person,
            at_full_strength,
        }) = ending
        else {
            (self.shared.publisher).update(|all| all.games.retain(|game| game.id != id));
            self.shared.recorder.release(&id);
            return LobbyInput::TaskEnded(id, exit);
        };
        let game = self.shared.recorder.note(GameView {
            ended_at: Some(self.shared.api.server_time()),
            ..Arc::unwrap_or_clone(game)
        });
        self.shared.publisher.finish_game(Arc::clone(&game));
        if at_full_strength {
            self.shared.learner.finished(Arc::clone(&game));
        }
        let (shared, finished) = (Arc::clone(&self.shared), Arc::clone(&game));
        let (done, recorded) = futures::channel::oneshot::channel();
        self.recording.spawn(async move {
            shared
                .recorder
                .finish(finished, shared.timings.start_wait)
                .await;
            done.send(()).ok();
        });
        if against_person
            && game.result() == Some(GameResult::Won)
            && self.shared.settings().chat.turning_point
            && self.post_game.len() < MAX_POST_GAME_TASKS
        {
            let shared = Arc::clone(&self.shared);
            (self.post_game).spawn(post_game::advise(shared, game, recorded));
        }
        LobbyInput::TaskEnded(id, exit)
    }

    fn publish(&self) {
        let lobby = &self.lobby;
        let (connected, stopping) = (lobby.is_connected(), lobby.is_stopping());
        let (slots, queue) = (lobby.slots(&self.shared.settings()), lobby.queued());
        let shown = self.shared.publisher.snapshot();
        if (shown.connected, shown.stopping, shown.slots) != (connected, stopping, slots)
            || shown.queue != queue
            || shown.rating != lobby.rating()
        {
            self.shared.publisher.update(|all| {
                (all.connected, all.stopping, all.slots, all.queue) =
                    (connected, stopping, slots, queue);
                all.rating = lobby.rating();
            });
        }
    }
}
