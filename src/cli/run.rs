//! `dropmate run`: the bot, with the status listener, signals and systemd around it.

use super::failure::Failure;
use super::signals::{Signal, SignalListener};
use super::{connect, logging, systemd};
use crate::client::certificate_warning;
use crate::driver::Watch;
use crate::driver::{Bot, Handle};
use crate::http::StatusServer;
use crate::http::page::Page;
use crate::settings::{Settings, Sources};
use crate::store::account_of_token;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::mpsc;
use tracing::{error, info, warn};

/// On the first start with a token, how long the start-up log lines wait for the account's name.
const LOGIN_WAIT: Duration = Duration::from_secs(2);

pub(super) async fn run(sources: &Sources, verbose: u8) -> Result<(), Failure> {
    if let Some(ignored) = sources.ignored_file() {
        return Err(Failure::setup(ignored));
    }
    let settings = Settings::load(sources)?;
    if settings.lichess.token.is_none() {
        return Err(connect::no_token(&settings));
    }
    connect::ensure_safe_route(&settings)?;
    let _logs = logging::start(settings.log, verbose)?;
    serve(settings, sources).await.map_err(Failure::logged)
}

async fn serve(settings: Settings, sources: &Sources) -> Result<(), Failure> {
    let mut signals = SignalListener::listen()?;
    let known = account_of_token(&settings);
    if let Some(account) = &known {
        log_start(&settings, sources, Some(account.as_str()));
    }
    let bot = Bot::new(settings.clone())?;
    let (handle, mut watch) = (bot.handle(), bot.watch());
    let page = Page::of_bot(&settings, bot.watch(), bot.cores());
    tokio::spawn(systemd::report(bot.handle(), bot.watch()));
    let mut running = tokio::spawn(bot.run());
    if known.is_none() {
        (tokio::time::timeout(LOGIN_WAIT, watch.until(|bot| bot.account.is_some())).await).ok();
        log_start(&settings, sources, watch.snapshot().account.as_deref());
    }
    let _listener = listen(&settings, watch, page);
    let (reload, requests) = mpsc::channel(1);
    tokio::spawn(reload_on(
        requests,
        settings,
        sources.clone(),
        handle.clone(),
    ));

    let mut stopping = false;
    loop {
        let signal = tokio::select! {
            ended = &mut running => return Ok(ended.map_err(Failure::other)??),
            signal = signals.next() => signal,
        };
        match signal {
            // If the channel is full, a reload is already pending, and will read the same file.
            Signal::Reload => reload.try_send(()).unwrap_or_default(),
            Signal::Stop if stopping => {
                warn!("leaving at once; a restart picks up the running games");
                running.abort();
                return Ok(());
            }
            Signal::Stop => {
                info!("asked to stop; signal again to leave at once");
                stopping = true;
                handle.stop();
            }
        }
    }
}

fn log_start(settings: &Settings, sources: &Sources, account: Option<&str>) {
    let file = (sources.file.as_ref()).map_or("no file".into(), |file| file.to_string_lossy());
    info!(
        "dropmate {} starts with settings from {file}{}, and the token from {}",
        env!("CARGO_PKG_VERSION"),
        account.map_or(String::new(), |name| format!(", as {name}")),
        settings.lichess.token_origin.description
    );
    let (threads, table) = (settings.engine.threads, settings.engine.hash_mb);
    let plural = if threads == 1 { "" } else { "s" };
    info!("searching with {threads} thread{plural} and a table of {table} MB");
    if let Some(warning) = certificate_warning(&settings.lichess.url) {
        warn!("{warning}");
    }
    warn_about(settings);
}

fn warn_about(settings: &Settings) {
    for warning in settings.warnings() {
        warn!("{warning}");
    }
}

fn listen(settings: &Settings, watch: Watch, page: Page) -> Option<StatusServer> {
    let wanted = settings.status.listen?;
    let site = |address, guarded| Arc::new(page).routes(address, guarded);
    let server = StatusServer::start(settings, watch, site).unwrap_or_else(|error| {
        warn!(
            "playing without the status page: cannot listen on {wanted} (status.listen): {error}"
        );
        None
    })?;
    info!("the status page is at http://{}/", server.address());
    Some(server)
}

async fn reload_on(
    mut requests: mpsc::Receiver<()>,
    mut current: Settings,
    mut sources: Sources,
    bot: Handle,
) {
    while requests.recv().await.is_some() {
        // A file may have been written since the start. One that has vanished is an error.
        sources = Sources::of_process(sources.file.as_deref());
        let sources = sources.clone();
        let loaded = tokio::task::spawn_blocking(move || Settings::load(&sources)).await;
        let reload = match loaded
            .map_err(|e| e.to_string())
            .and_then(|r| r.map_err(|e| e.to_string()))
        {
            Ok(new) => current.reload(new),
            Err(faults) => {
                error!(
                    "the old settings stay in force: {}",
                    faults.replace('\n', "; ")
                );
                continue;
            }
        };
        current = reload.settings;
        warn_about(&current);
        bot.reload(current.clone());
        if let Err(fault) = bot.reload_repertoire(&current).await {
            error!("the old repertoire stays in force: {fault}");
        }
        if !reload.need_restart.is_empty() {
            warn!("only a restart changes {}", reload.need_restart.join(", "));
        }
        match reload.changed.as_slice() {
            [] => info!("settings reloaded: nothing has changed"),
            keys => info!("settings reloaded: {}", keys.join(", ")),
        }
    }
}
