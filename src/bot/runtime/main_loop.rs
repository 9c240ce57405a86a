//! Feeds the lobby and carries out its actions. Nothing in here waits for anything but input.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use futures::FutureExt;
use tokio::sync::{Notify, mpsc};
use tokio::task::JoinSet;

use super::disk_writer::Keeper;
use super::game_task::GameTask;
use super::{Shared, post_game, requests};
use crate::bot::alarm::{self, Alarm};
use crate::bot::entry::SetupSource;
use crate::bot::game::{Ending, News};
use crate::bot::lobby::{Action, Exit, Input, Lobby, Step};
use crate::bot::runtime::handle::Order;
use crate::bot::view::GameResult;
use crate::lichess::{GameId, GameInfo};

/// Each turning point holds a sleeping thread while it is worked out.
const MAX_ASIDES: usize = 4;

pub(super) struct MainLoop {
    shared: Arc<Shared>,
    lobby: Lobby,
    keeper: Keeper,
    setup: SetupSource,
    reopen_events: Arc<Notify>,
    /// The ending is `None` after a panic.
    games: JoinSet<(GameId, Option<Ending>)>,
    rechecks: HashMap<GameId, Arc<Notify>>,
    news: mpsc::UnboundedSender<(GameId, News)>,
    incoming_news: mpsc::UnboundedReceiver<(GameId, News)>,
    requests: JoinSet<Input>,
    /// Work that nothing depends on.
    asides: JoinSet<()>,
}

impl MainLoop {
    pub fn new(
        shared: Arc<Shared>,
        lobby: Lobby,
        keeper: Keeper,
        setup: SetupSource,
        reopen_events: Arc<Notify>,
    ) -> Self {
        let (news, incoming_news) = mpsc::unbounded_channel();
        Self {
            shared,
            lobby,
            keeper,
            setup,
            reopen_events,
            games: JoinSet::new(),
            rechecks: HashMap::new(),
            news,
            incoming_news,
            requests: JoinSet::new(),
            asides: JoinSet::new(),
        }
    }

    /// Runs until the lobby has stopped.
    pub async fn run(
        mut self,
        mut events: mpsc::Receiver<Input>,
        mut orders: mpsc::UnboundedReceiver<Order>,
    ) {
        let mut input = Input::Tick;
        while let Some(alarm) = self.step(input) {
            input = tokio::select! {
                // A game's last news must come before its end.
                biased;
                Some(order) = orders.recv() => self.obey(order),
                Some((id, news)) = self.incoming_news.recv() => Input::News(id, news),
                Some(Ok((id, ending))) = self.games.join_next() => self.game_ended(id, ending),
                Some(Ok(input)) = self.requests.join_next() => input,
                Some(input) = events.recv() => input,
                Some(_) = self.asides.join_next() => Input::Tick,
                () = alarm::sleep(alarm.wake) => Input::Tick,
            };
        }
        self.games.abort_all();
        let last_words = async {
            while self.asides.join_next().await.is_some() {}
            self.shared.voice.flush().await;
        };
        let farewell = futures::future::join(self.keeper.flush(), last_words);
        tokio::time::timeout(self.shared.timings.farewell, farewell)
            .await
            .ok();
    }

    /// Returns when to run again, or `None` to exit.
    fn step(&mut self, input: Input) -> Option<Alarm> {
        let (settings, timings) = (self.shared.settings(), self.shared.timings);
        let mut step = Step {
            paused_until: self.shared.traffic().paused_until,
            alarm: Alarm::new(Instant::now()),
            wall_clock: SystemTime::now(),
            settings: &settings,
            timings: &timings,
            actions: Vec::new(),
        };
        self.lobby.handle(input, &mut step);
        self.share_budgets();
        self.keep_warm(&mut step.alarm);
        self.publish();
        for action in step.actions {
            match action {
                Action::Send(request) => {
                    self.requests
                        .spawn(requests::send(Arc::clone(&self.shared), request));
                }
                Action::Play(game) => self.play(game),
                Action::Recheck(id) => self
                    .rechecks
                    .get(&id)
                    .iter()
                    .for_each(|game| game.notify_one()),
                Action::ReopenEvents => self.reopen_events.notify_one(),
                Action::SaveMemory(memory) => self.keeper.save(memory),
                Action::SaveLevels(levels) => {
                    self.shared.levels.send_replace(Arc::new(levels.clone()));
                    self.keeper.save(levels);
                }
                Action::Exit => return None,
            }
        }
        Some(step.alarm)
    }

    fn obey(&self, order: Order) -> Input {
        match order {
            Order::Stop => Input::Stop,
            Order::Reload(settings) => {
                self.shared.settings.send_replace(Arc::from(settings));
                Input::Reloaded
            }
            Order::Ping(reply) => {
                reply.send(()).ok();
                Input::Tick
            }
        }
    }

    fn play(&mut self, info: GameInfo) {
        let (id, recheck) = (info.id.clone(), Arc::new(Notify::new()));
        self.rechecks.insert(id.clone(), Arc::clone(&recheck));
        let (shared, news, setup) = (
            Arc::clone(&self.shared),
            self.news.clone(),
            Arc::clone(&self.setup),
        );
        self.games.spawn(async move {
            let game = async {
                GameTask::new(shared, info, setup(&id), news)
                    .run(&recheck)
                    .await
            };
            let ending = AssertUnwindSafe(game).catch_unwind().await;
            (id, ending.ok())
        });
    }

    fn game_ended(&mut self, id: GameId, ending: Option<Ending>) -> Input {
        self.rechecks.remove(&id);
        let exit = match ending {
            Some(Ending::Over { .. } | Ending::Unplayable) => Exit::ForGood,
            Some(Ending::Lost) => Exit::ForNow,
            None => Exit::Panicked,
        };
        let Some(Ending::Over {
            game,
            against_person,
        }) = ending
        else {
            self.shared
                .publisher
                .update(|all| all.games.retain(|game| game.id != id));
            return Input::TaskEnded(id, exit);
        };
        self.shared.publisher.finish_game(Arc::clone(&game));
        self.keeper.archive(Arc::clone(&game));
        if against_person
            && game.result() == Some(GameResult::Won)
            && self.shared.settings().chat.turning_point
            && self.asides.len() < MAX_ASIDES
        {
            let shared = Arc::clone(&self.shared);
            self.asides
                .spawn_blocking(move || post_game::explain_win(&shared, &game));
        }
        Input::TaskEnded(id, exit)
    }

    fn share_budgets(&self) {
        let games = self.lobby.active_games();
        if std::mem::replace(&mut self.shared.traffic().games, games) != games {
            self.shared.cores.share_among(games);
        }
    }

    /// A long think must not leave the next move to pay for a new connection.
    fn keep_warm(&mut self, alarm: &mut Alarm) {
        let (mut traffic, interval) = (self.shared.traffic(), self.shared.timings.keep_warm);
        if traffic.games == 0 {
            traffic.last_move = alarm.now;
        } else if alarm.due((traffic.last_move + interval).max(traffic.paused_until)) {
            traffic.last_move = alarm.now;
            let shared = Arc::clone(&self.shared);
            self.asides.spawn(async move {
                shared.observe(shared.client.ping(&shared.me).await).ok();
            });
        }
    }

    fn publish(&self) {
        let lobby = &self.lobby;
        let (connected, stopping) = (lobby.is_connected(), lobby.is_stopping());
        let (slots, queue) = (lobby.slot_count(&self.shared.settings()), lobby.queued());
        let shown = self.shared.publisher.snapshot();
        if (shown.connected, shown.stopping, shown.slots) != (connected, stopping, slots)
            || shown.queue != queue
        {
            self.shared.publisher.update(|all| {
                (all.connected, all.stopping, all.slots, all.queue) =
                    (connected, stopping, slots, queue);
            });
        }
    }
}
