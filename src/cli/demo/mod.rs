//! `dropmate demo`: the real bot plays the sandbox's opponent over real HTTP.

mod plain;
mod renderer;
mod screen;

use std::future::pending;
use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::FutureExt;

use self::plain::PlainRenderer;
use self::renderer::Renderer;
use self::screen::TerminalRenderer;
use crate::bot::view::GameView;
use crate::driver::Bot;
use crate::driver::Watch;
use crate::lichess::{self, Token};
use crate::rules::{Color, RuleSet};
use crate::sandbox::{Challenge, Opponent, Options, Player, Sandbox, Status};
use crate::settings::Settings;
use crate::store::pgn;

/// The bot's clock in seconds, without increment: the fastest that Lichess lets a bot play.
const CLOCK_SECONDS: u32 = 30;
/// Weak enough to be mated within about thirty moves, strong enough to make it a game.
const OPPONENT: Opponent = Opponent::Engine { nodes: 600 };
/// Long enough to see one move before the next.
const OPPONENT_PAUSE: Duration = Duration::from_millis(400);
/// A game that is still going by then is adjudicated a draw, so the demo ends within a minute.
const TIME_LIMIT: Duration = Duration::from_secs(50);
/// How long the bot then has to notice that the game is over.
const GRACE_PERIOD: Duration = Duration::from_secs(5);
/// How often the clocks are redrawn.
const REDRAW_INTERVAL: Duration = Duration::from_millis(100);

const SETTINGS: &str = "engine = { threads = 1, hash_mb = 32, first_move_time = 400 }";

/// Why the demo could not be played to its end.
#[derive(Debug, thiserror::Error)]
pub(crate) enum DemoError {
    #[error("the demo could not listen on loopback: {0}")]
    Listen(io::Error),
    #[error("the demo's bot failed: {0}")]
    Bot(String),
    #[error(
        "the demo's bot did not finish its game; is something blocking connections to 127.0.0.1?"
    )]
    Stuck,
    #[error("the demo could not write its output: {0}")]
    Output(#[from] io::Error),
}

fn failed(cause: impl ToString) -> DemoError {
    DemoError::Bot(cause.to_string())
}

/// Plays one game and prints it. Nothing is read from or left on the disk.
pub(crate) async fn run(rules: RuleSet) -> Result<(), DemoError> {
    let out = &mut io::stdout();
    let has_cursor_control = std::env::var_os("TERM").is_some_and(|term| term != "dumb");
    let played = if out.is_terminal() && has_cursor_control {
        let colored = std::env::var_os("NO_COLOR").is_none_or(|set| set.is_empty());
        play(rules, TIME_LIMIT, TerminalRenderer::new(colored), out).await
    } else {
        play(rules, TIME_LIMIT, PlainRenderer::default(), out).await
    };
    match played {
        // The reader has closed the pipe, as with `dropmate demo | head`.
        Err(DemoError::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

async fn play<S: Renderer>(
    rules: RuleSet,
    limit: Duration,
    renderer: S,
    out: &mut impl Write,
) -> Result<(), DemoError> {
    let options = Options {
        seed: fastrand::u64(..),
        ..Options::default()
    };
    let sandbox = Sandbox::start(options).await.map_err(DemoError::Listen)?;
    let token = Token::new(sandbox.token()).map_err(failed)?;
    let settings = Settings::isolated(sandbox.url(), token, SETTINGS).map_err(failed)?;
    let bot = Bot::new(settings).map_err(failed)?.rules(rules);

    let url = sandbox.url();
    writeln!(
        out,
        "Crazyhouse, {rules} rules, {CLOCK_SECONDS} s each, in a sandbox at {url}\n"
    )?;
    let challenge = Challenge::by(Player::human("Sparring").rating(1500)).color(Color::Black);
    let challenge = challenge.clock(CLOCK_SECONDS, 0).rules(rules);
    let id = sandbox.challenge(challenge.opponent(OPPONENT).think(OPPONENT_PAUSE));

    let watch = bot.watch();
    let view = tokio::select! {
        view = follow(watch, renderer, out) => view?,
        () = adjudicate_after(&sandbox, &id, limit) => return Err(DemoError::Stuck),
        stopped = bot.run() => return Err(stopped.map_or_else(failed, |()| DemoError::Stuck)),
    };
    writeln!(out, "\n{}\n", result_text(&view))?;
    tokio::time::sleep(S::FINAL_PAUSE).await;
    Ok(writeln!(out, "{}", pgn::write(&view, url).trim_end())?)
}

/// Shows the bot's first game, and returns it once it is over.
async fn follow(
    mut watch: Watch,
    mut renderer: impl Renderer,
    out: &mut impl Write,
) -> Result<Arc<GameView>, DemoError> {
    loop {
        let snapshot = watch.snapshot();
        if let Some(view) = snapshot.finished.first().or(snapshot.games.first()) {
            out.write_all(renderer.update(view, Instant::now()).as_bytes())?;
            out.flush()?;
        }
        if let Some(view) = snapshot.finished.first() {
            return Ok(Arc::clone(view));
        }
        if tokio::time::timeout(REDRAW_INTERVAL, watch.changed()).await == Ok(false) {
            return Err(DemoError::Stuck);
        }
    }
}

/// Ends the game as a draw after `limit`. Returns only if the demo still runs a grace period later.
async fn adjudicate_after(sandbox: &Sandbox, id: &str, limit: Duration) {
    let adjudicate = async {
        tokio::time::sleep(limit).await;
        sandbox.until(|record| record.game(id).map(drop)).await;
        sandbox.seat(id).end(Status::Draw, None).ok();
    };
    tokio::time::timeout(limit + GRACE_PERIOD, adjudicate.then(|()| pending::<()>()))
        .await
        .ok();
}

fn result_text(view: &GameView) -> String {
    let how = match view.status {
        lichess::Status::Mate => " by checkmate",
        lichess::Status::OutOfTime => " on time",
        lichess::Status::Resign => " by resignation",
        _ => "",
    };
    match (view.winner, view.game.outcome()) {
        (Some(winner), _) => format!("{} wins{how}.", view.player(winner).name),
        (None, Some(_)) => "The game is drawn.".to_owned(),
        (None, None) => "The demo's minute is up, so the game is called a draw.".to_owned(),
    }
}

#[cfg(test)]
mod tests;
