//! `dropmate play`: a person plays the real bot on the page, with the sandbox between them.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use clap::Args;

use super::failure::Failure;
use super::logging;
use super::signals::SignalListener;
use crate::client::PublicClient;
use crate::driver::Bot;
use crate::http::StatusServer;
use crate::http::page::Page;
use crate::http::play::{self, GameRegistry, PlayMode, PlaySession, Practice};
use crate::lichess::Token;
use crate::rules::RuleSet;
use crate::sandbox::{Options, Sandbox};
use crate::settings::{Settings, Sources};

/// For a person at the same computer: no early abort, short thinking times and a single thread.
const SETTINGS: &str = r#"
lichess = { pace_moves = false, requests_per_minute = 6000 }
engine = { threads = 1, hash_mb = 64, max_move_time = 5000 }
game.abort_time_human = 3600
correspondence.move_time = 5
"#;

/// The port that is tried first, since a browser keeps a page's preferences by port.
const USUAL_PORT: u16 = 9664;

/// The folder of the person's games and puzzles, in the default state directory. Unlike a bot's folder it is
/// not named after the server, whose port changes with each run.
const ARCHIVE: &str = "demo";
/// How long the last game may take to reach the archive at the end.
const SAVE_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug, Args)]
pub(super) struct PlayOptions {
    /// The rule set to offer first: lichess or strict
    #[arg(long, default_value_t)]
    rules: RuleSet,
    /// Where to serve the page [default: 127.0.0.1:9664, or else a free port]
    #[arg(long, value_name = "IP:PORT")]
    listen: Option<SocketAddr>,
    /// Let the lower levels answer at once, and not take a person's time
    #[arg(long)]
    instant: bool,
}

/// Serves the page until a signal comes. Of the settings it takes only the server from which
/// games are fetched, and it stores nothing but games, puzzles and the level.
pub(super) async fn run(
    options: &PlayOptions,
    sources: &Sources,
    verbose: u8,
) -> Result<(), Failure> {
    let _logs = logging::on_request(verbose)?;
    let mut signals = SignalListener::listen()?;
    let &PlayOptions {
        rules,
        listen,
        instant,
    } = options;
    let options = Options {
        request_limit: None,
        // The bot reopens its stream after a takeback, and would miss a chat line in the gap.
        stream_gap: Duration::ZERO,
        // The person is on our own page, where every line must arrive.
        flood_check: false,
        allows_takebacks: true,
        seed: fastrand::u64(..),
        ..Options::default()
    };
    let sandbox = Sandbox::start(options).await.map_err(Failure::other)?;
    let token = Token::new(sandbox.token()).map_err(Failure::other)?;
    let mut settings = Settings::isolated(sandbox.url(), token, SETTINGS)?;
    settings.levels.human_pace = !instant;
    let state = Sources::of_process(None).state_directory();
    settings.archive_directory = state.map(|state| state.join(ARCHIVE));
    settings.level_directory = settings.archive_directory.clone();
    settings.has_own_directories = true;

    let games = GameRegistry::default();
    let bot = Bot::new(settings.clone())?
        .game_setup(games.setup())
        .without_first_move_wait();
    let directory = settings.archive_directory.as_deref();
    let mode = Arc::new(PlayMode {
        page: Arc::new(Page::of_bot(&settings, bot.watch(), bot.cores()).playable(rules)),
        session: PlaySession::new(sandbox, bot.watch(), games),
        practice: Practice::new(&settings, directory, bot.cores()),
        lichess: lichess_client(sources),
    });
    let mut serve = |listen: SocketAddr| {
        settings.status.listen = Some(listen);
        let (page, controls) = (Arc::clone(&mode.page), play::routes(Arc::clone(&mode)));
        let server = StatusServer::start(&settings, bot.watch(), |address, host_checked| {
            page.routes(address, host_checked.merge(controls))
        });
        (listen, server)
    };
    let (listen, server) = match serve(listen.unwrap_or((Ipv4Addr::LOCALHOST, USUAL_PORT).into())) {
        (_, Err(_)) if listen.is_none() => serve((Ipv4Addr::LOCALHOST, 0).into()),
        first_try => first_try,
    };
    let server = server.map_err(|error| {
        Failure::other(format!("cannot listen on {listen} (--listen): {error}"))
    })?;

    let mut address = server.as_ref().map_or(listen, StatusServer::address);
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    say!("Play the bot at http://{address}/");
    say!("The bot runs on this computer, not on Lichess. Ctrl-C stops it.");
    match &settings.archive_directory {
        Some(archive) => say!("Your games and puzzles are kept in {}", archive.display()),
        None => say!("There is no home directory, so download any game that you want to keep."),
    }

    let (handle, mut watch) = (bot.handle(), bot.watch());
    let save_and_stop = async {
        signals.next().await;
        // The server ends with this process, so a running game can only be kept by ending it.
        mode.session.leave_running();
        let stop = async {
            watch.until(|bot| bot.games.is_empty()).await;
            handle.stop();
            signals.next().await;
        };
        tokio::time::timeout(SAVE_TIMEOUT, stop).await.ok();
    };
    tokio::select! {
        outcome = bot.run() => Ok(outcome?),
        () = save_and_stop => Ok(()),
    }
}

/// Faulty settings keep nobody from playing, so the error waits until a game is to be fetched.
fn lichess_client(sources: &Sources) -> Result<PublicClient, String> {
    let settings = Settings::load(sources)
        .map_err(|_| "the settings have a fault, which `dropmate check --offline` names")?;
    PublicClient::new(&settings.lichess.url).map_err(|error| error.to_string())
}
