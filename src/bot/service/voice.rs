//! Chat goes out through one bounded queue. When in doubt, a line is dropped.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::{mpsc, oneshot};
use tracing::debug;

use super::Shared;
use crate::bot::traffic::Allowance;
use crate::lichess::{GameId, Room};

const MAX_WAITING: usize = 256;
const BURST: u32 = 12;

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
    let mut allowance = Allowance::new(BURST, 3 * shared.timings.move_interval, Instant::now());
    while let Some(item) = lines.recv().await {
        match item {
            Item::Line(game, room, text, since) if since.elapsed() < STALE => {
                tokio::time::sleep(allowance.wait(Instant::now())).await;
                if shared.is_paused() {
                    continue;
                }
                allowance.spend(Instant::now());
                if let Err(error) = shared.observe(shared.client.chat(&game, room, &text).await) {
                    debug!(%game, "a line of chat was not sent: {error}");
                }
            }
            Item::Line(..) => {}
            Item::Flush(done) => drop(done.send(())),
        }
    }
}
