//! Chat goes out through one bounded queue. When in doubt, a line is dropped.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::{mpsc, oneshot};
use tracing::debug;

use super::Shared;
use crate::lichess::{GameId, Room};

const MAX_WAITING: usize = 256;

/// By then nobody is waiting for the answer.
const STALE: Duration = Duration::from_secs(20);

pub(super) enum Item {
    Line(GameId, Room, String, Instant),
    Flush(oneshot::Sender<()>),
}

pub(in crate::bot) struct Voice(mpsc::Sender<Item>);

impl Voice {
    pub(super) fn new() -> (Self, mpsc::Receiver<Item>) {
        let (sender, lines) = mpsc::channel(MAX_WAITING);
        (Self(sender), lines)
    }

    pub fn say(&self, game: &GameId, room: Room, text: String) {
        self.0
            .try_send(Item::Line(game.clone(), room, text, Instant::now()))
            .ok();
    }

    /// Waits until every line so far has been dealt with.
    pub(super) async fn flush(&self) {
        let (done, flushed) = oneshot::channel();
        self.0.send(Item::Flush(done)).await.ok();
        flushed.await.ok();
    }
}

pub(super) async fn speak(shared: Arc<Shared>, mut lines: mpsc::Receiver<Item>) {
    while let Some(item) = lines.recv().await {
        match item {
            Item::Line(game, room, text, since) => {
                if is_its_turn(&shared, since + STALE).await
                    && let Err(error) = shared.observe(shared.client.chat(&game, room, &text).await)
                {
                    debug!(%game, "a line of chat was not sent: {error}");
                }
            }
            Item::Flush(done) => drop(done.send(())),
        }
    }
}

/// Waits for room among the requests. Returns `false` if there is none before `deadline`.
async fn is_its_turn(shared: &Shared, deadline: Instant) -> bool {
    loop {
        let now = Instant::now();
        let wait = shared.traffic().chat_wait(now);
        if now + wait > deadline || shared.is_paused() {
            return false;
        }
        if wait.is_zero() {
            return true;
        }
        tokio::time::sleep(wait).await;
    }
}
