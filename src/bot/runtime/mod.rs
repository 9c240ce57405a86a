//! The I/O around the lobby: the tasks of a running bot, and the loop that joins them.
//!
//! Every lasting task belongs to a `JoinSet` in here, so none outlives the bot, and a panic in one
//! is seen and contained.

mod chat_sender;
mod disk_writer;
mod event_stream;
mod game_task;
pub(super) mod handle;
mod login;
mod main_loop;
mod post_game;
mod reconnect;
mod requests;
pub(super) mod search_pool;
mod shared;

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::sync::{Notify, mpsc, watch};
use tokio::task::JoinSet;

use chat_sender::Voice;
pub(super) use shared::Shared;

use super::lobby::Lobby;
use super::traffic::Traffic;
use super::view::{Publisher, Watch};
use super::{Bot, BotError};
use crate::bot::runtime::handle::Order;
use crate::bot::runtime::search_pool::Runner;
use crate::engine::Table;
use disk_writer::Keeper;
use event_stream::Events;
use main_loop::MainLoop;
use reconnect::Reconnect;

/// Events that may wait for the main loop before the stream is no longer read.
const EVENT_BUFFER: usize = 64;

/// A disk that does not answer must not keep us from running games.
const STATE_WAIT: Duration = Duration::from_secs(2);

/// Shows the bot as offline, however it ends.
struct Offline(Publisher);

impl Drop for Offline {
    fn drop(&mut self) {
        self.0.update(|all| all.connected = false);
    }
}

pub(super) async fn run(mut bot: Bot) -> Result<(), BotError> {
    let _offline = Offline(bot.publisher.clone());
    let (mut timings, engine) = (bot.timings, bot.settings.engine);
    if !bot.settings.lichess.pace_moves {
        timings.move_interval = Duration::ZERO;
    }
    let table = Table::new(engine.hash_mb)
        .map_err(|error| BotError::Settings(format!("{error}; lower engine.hash_mb")))?;
    let keeper = Keeper::start(&bot.settings)
        .map_err(|error| BotError::Internal(format!("cannot start a thread: {error}")))?;
    let state = keeper.load();
    let client = bot.client.with_timeout(timings.request_timeout);

    let mut reloaded = None;
    let account = {
        let mut login = std::pin::pin!(login::log_in(&client, &bot.settings, timings));
        loop {
            tokio::select! {
                account = &mut login => break account?,
                Some(order) = bot.orders.recv() => match order {
                    Order::Stop => return Ok(()),
                    Order::Reload(settings) => reloaded = Some(*settings),
                    Order::Ping(reply) => drop(reply.send(())),
                },
            }
        }
    };
    let state = tokio::time::timeout(STATE_WAIT, state).await;
    let state = state.ok().and_then(Result::ok).unwrap_or_default();

    let now = Instant::now();
    let runner = Runner::new(
        engine.threads,
        table.clone(),
        bot.before_search,
        bot.publisher.clone(),
    );
    let (voice, lines) = Voice::new();
    let shared = Arc::new(Shared {
        me: account.id.clone(),
        client,
        timings,
        cores: runner.cores(),
        voice,
        publisher: bot.publisher,
        settings: watch::Sender::new(Arc::new(reloaded.unwrap_or(bot.settings))),
        levels: watch::Sender::new(Arc::new(state.1.clone())),
        traffic: Mutex::new(Traffic::new(&timings, now)),
    });
    let name = Some(account.username.clone()).filter(|name| !name.is_empty());
    shared
        .publisher
        .update(|all| all.account = name.or(Some(account.id.to_string())));

    let (lobby, inputs) = mpsc::channel(EVENT_BUFFER);
    let reopen = Arc::new(Notify::new());
    let events = Events {
        shared: Arc::clone(&shared),
        lobby,
        reopen: Arc::clone(&reopen),
        reconnect: Reconnect::new(timings, fastrand::Rng::new(), now),
    };
    let mut vital = JoinSet::new();
    vital.spawn(events.run());
    vital.spawn(async {
        runner.run().await;
        BotError::Internal("the search threads have stopped".to_owned())
    });
    let mut optional = JoinSet::new();
    optional.spawn(chat_sender::speak(Arc::clone(&shared), lines));
    optional.spawn(touch_pages(table, shared.publisher.watch()));

    let lobby = Lobby::new(account, state, fastrand::Rng::new(), &timings, now);
    let main_loop = MainLoop::new(shared, lobby, keeper, bot.setup, reopen);
    tokio::select! {
        () = main_loop.run(inputs, bot.orders) => Ok(()),
        Some(ended) = vital.join_next() => {
            Err(ended.unwrap_or_else(|panic| BotError::Internal(format!("internal error: {panic}"))))
        }
    }
}

/// Has the system hand over the table's memory once we are online, and not on a game's clock.
async fn touch_pages(table: Table, mut watch: Watch) {
    if watch.until(|all| all.connected).await.is_some() {
        std::thread::Builder::new()
            .spawn(move || table.clear())
            .ok();
    }
}
