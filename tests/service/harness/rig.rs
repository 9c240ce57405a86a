//! The real bot in this process, beside a sandbox.

use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use dropmate::bot::view::Snapshot;
use dropmate::bot::{BotError, Timings};
use dropmate::driver::Watch;
use dropmate::driver::{Bot, Handle};
use dropmate::lichess::Token;
use dropmate::sandbox::Sandbox;
use dropmate::settings::Settings;
use tokio::task::JoinHandle;
use tracing_subscriber::EnvFilter;

use super::{sandbox, within};

/// The defaults with `toml` on top, and then an engine that is light on the machine.
pub fn settings(sandbox: &Sandbox, toml: &str) -> Settings {
    let token = Token::new(sandbox.token()).expect("a well-formed token");
    let mut settings = Settings::isolated(sandbox.url(), token, toml).expect("valid settings");
    settings.engine.threads = 1;
    settings.engine.hash_mb = 4;
    settings.engine.ponder = false;
    settings
        .engine
        .max_move_time
        .get_or_insert(Duration::from_millis(10));
    settings
}

/// Quick retries, but waits so long that a stalled machine does not look like a fault. A test of
/// one of these waits shortens that one.
pub fn timings() -> Timings {
    let long = Duration::from_secs(600);
    Timings {
        silence: long,
        request_timeout: long,
        reconcile: long,
        reservation: long,
        no_show: Some(long),
        ..Timings::quick()
    }
}

/// A running bot, which leaves at once when this is dropped. It derefs to its sandbox.
pub struct Rig {
    pub sandbox: Sandbox,
    pub handle: Handle,
    pub watch: Watch,
    task: JoinHandle<Result<(), BotError>>,
}

impl Rig {
    /// A new sandbox, and a bot with [`settings`] and [`timings`].
    pub async fn start(toml: &str) -> Self {
        Self::timed(toml, timings()).await
    }

    pub async fn timed(toml: &str, timings: Timings) -> Self {
        Self::on(&sandbox().await, toml, timings)
    }

    pub fn on(sandbox: &Sandbox, toml: &str, timings: Timings) -> Self {
        Self::run(
            sandbox,
            Bot::new(settings(sandbox, toml))
                .expect("a bot")
                .timings(timings),
        )
    }

    /// Runs a bot of the test's own making. `RUST_LOG` shows its log.
    pub fn run(sandbox: &Sandbox, bot: Bot) -> Self {
        tracing_subscriber::fmt()
            .with_env_filter(EnvFilter::from_default_env())
            .with_test_writer()
            .try_init()
            .ok();
        Self {
            sandbox: sandbox.clone(),
            handle: bot.handle(),
            watch: bot.watch(),
            task: tokio::spawn(bot.run()),
        }
    }

    /// Waits for the bot's own view to pass `test`.
    pub async fn sees(&self, what: &str, test: impl FnMut(&Snapshot) -> bool) -> Arc<Snapshot> {
        let seen = within(what, self.watch.clone().until(test)).await;
        seen.unwrap_or_else(|| panic!("the bot stopped before {what}"))
    }

    /// Waits for the bot to stop by itself, or after `handle.stop()`.
    pub async fn stopped(&mut self) -> Result<(), BotError> {
        within("the bot to stop", &mut self.task)
            .await
            .expect("no panic in the bot")
    }
}

impl Deref for Rig {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        self.task.abort();
    }
}
