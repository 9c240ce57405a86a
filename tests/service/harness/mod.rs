//! What the service tests and the benchmarks share: a sandbox, a bot beside it, and ways to wait.

#![allow(dead_code, reason = "each user of the harness needs a different part")]

mod long_game;
mod process;
mod rig;

use std::time::Duration;

use dropmate::sandbox::{GameRecord, Options, Quota, Quotas, Record, Sandbox};

#[allow(unused_imports)]
pub use self::{
    long_game::play_until,
    process::{Home, Output, Process},
    rig::{Rig, settings, timings},
};

/// How long anything may take before its test fails. It only has to catch a hang.
pub const PATIENCE: Duration = Duration::from_secs(90);

/// A position in which neither side can ever capture or mate, for games that must go on.
pub const LOCKED: &str = "4kb2/8/8/p1p1p1p1/P1P1P1P1/8/8/4KB2[] w - - 0 1";

/// Awaits `future`, and fails with `what` if that takes longer than [`PATIENCE`].
pub async fn within<T>(what: &str, future: impl Future<Output = T>) -> T {
    let result = tokio::time::timeout(PATIENCE, future).await;
    result.unwrap_or_else(|_| panic!("gave up waiting for {what}"))
}

/// Waits for something that gives no signal, such as a file.
pub async fn poll<T>(what: &str, mut find: impl FnMut() -> Option<T>) -> T {
    within(what, async {
        loop {
            match find() {
                Some(found) => return found,
                None => tokio::time::sleep(Duration::from_millis(10)).await,
            }
        }
    })
    .await
}

/// A server that suits a bot in a hurry: frequent keep-alives, and no limit on requests or opens.
pub fn options() -> Options {
    Options {
        request_limit: None,
        quotas: Quotas {
            event_streams: Quota::unlimited(),
            ..Quotas::default()
        },
        keep_alive: Duration::from_millis(250),
        flag_grace: Duration::ZERO,
        stream_gap: Duration::ZERO,
        allows_takebacks: true,
        ..Options::default()
    }
}

pub async fn sandbox() -> Sandbox {
    sandbox_with(options()).await
}

pub async fn sandbox_with(options: Options) -> Sandbox {
    Sandbox::start(options).await.expect("a loopback port")
}

/// Waiting on the server's record. A wait that fails shows the last requests.
pub trait Wait {
    async fn find<T>(&self, what: &str, find: impl FnMut(&Record) -> Option<T>) -> T;

    async fn wait(&self, what: &str, mut test: impl FnMut(&Record) -> bool) {
        self.find(what, |record| test(record).then_some(())).await;
    }

    /// Waits for a game, given by its own id or its challenge's, to pass `test`.
    async fn game(
        &self,
        id: &str,
        what: &str,
        mut test: impl FnMut(&GameRecord) -> bool,
    ) -> GameRecord {
        self.find(what, |record| {
            record.game(id).filter(|game| test(game)).cloned()
        })
        .await
    }

    async fn online(&self) {
        self.wait("the event stream", |record| record.event_stream_open)
            .await;
    }

    /// Waits until the bot has opened the game's stream.
    async fn joined(&self, id: &str) -> GameRecord {
        self.game(id, "the game stream", |game| game.stream_open)
            .await
    }

    /// Waits until the bot has made `count` moves in all.
    async fn moved(&self, id: &str, count: usize) -> GameRecord {
        let game = self
            .game(id, "the bot's move", |game| {
                game.bot_moves.len() >= count || !game.referee.is_live()
            })
            .await;
        assert!(
            game.bot_moves.len() >= count,
            "ended early: {:?}",
            game.referee.status()
        );
        game
    }

    async fn finished(&self, id: &str) -> GameRecord {
        self.game(id, "the end of the game", |game| !game.referee.is_live())
            .await
    }
}

impl Wait for Sandbox {
    async fn find<T>(&self, what: &str, find: impl FnMut(&Record) -> Option<T>) -> T {
        let found = tokio::time::timeout(PATIENCE, self.until(find)).await;
        found.unwrap_or_else(|_| panic!("gave up waiting for {what}\n{}", self.read(last_requests)))
    }
}

fn last_requests(record: &Record) -> String {
    let last = &record.requests[record.requests.len().saturating_sub(20)..];
    let lines = last.iter().map(|request| {
        let (age, path) = (request.at.elapsed(), &request.path);
        format!(
            "{age:>8.2?} ago {path} -> {:?} {:?}\n",
            request.status, request.fault
        )
    });
    lines.collect()
}
