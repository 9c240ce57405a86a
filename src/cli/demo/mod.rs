//! `dropmate demo`: the real bot plays the sandbox's opponent over real HTTP, in plain view.

mod plain;
mod screen;

use std::future::pending;
use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::FutureExt;

use self::plain::Plain;
use self::screen::Screen;
use crate::bot::Bot;
use crate::bot::store::pgn;
use crate::bot::view::{GameView, Watch};
use crate::lichess::{self, Token};
use crate::rules::{Color, RuleSet};
use crate::sandbox::{Challenge, Opponent, Options, Player, Sandbox, Status};
use crate::settings::Settings;

/// The bot's clock in seconds, without increment: the fastest that Lichess lets a bot play.
const CLOCK: u32 = 30;
/// Weak enough to be mated within about thirty moves, strong enough to make it a game.
const OPPONENT: Opponent = Opponent::Engine { nodes: 600 };
/// Long enough to see one move before the next.
const OPPONENT_PAUSE: Duration = Duration::from_millis(400);
/// A game that is still going by then is called a draw, so that the demo ends within a minute.
const TIME_LIMIT: Duration = Duration::from_secs(50);
/// How long the bot then has to hear of it.
const LAST_CALL: Duration = Duration::from_secs(5);
/// How often the clocks are redrawn.
const FRAME: Duration = Duration::from_millis(100);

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

/// A way to show a game as it goes.
trait Show {
    /// How long the last position is left in view before the PGN pushes it away.
    const LAST_LOOK: Duration = Duration::ZERO;

    /// The text that brings the output up to date.
    fn update(&mut self, view: &GameView, now: Instant) -> String;
}

/// Plays one game and prints it. Nothing is read from or left on the disk.
pub(crate) async fn run(rules: RuleSet) -> Result<(), DemoError> {
    let out = &mut io::stdout();
    let capable = std::env::var_os("TERM").is_some_and(|term| term != "dumb");
    let played = if out.is_terminal() && capable {
        let colored = std::env::var_os("NO_COLOR").is_none_or(|set| set.is_empty());
        play(rules, TIME_LIMIT, Screen::new(colored), out).await
    } else {
        play(rules, TIME_LIMIT, Plain::default(), out).await
    };
    match played {
        // The reader has seen enough, as with `dropmate demo | head`.
        Err(DemoError::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

async fn play<S: Show>(
    rules: RuleSet,
    limit: Duration,
    show: S,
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
        "Crazyhouse, {rules} rules, {CLOCK} s each, in a sandbox at {url}\n"
    )?;
    let terms = Challenge::by(Player::human("Sparring").rating(1500)).color(Color::Black);
    let terms = terms.clock(CLOCK, 0).rules(rules);
    let id = sandbox.challenge(terms.opponent(OPPONENT).think(OPPONENT_PAUSE));

    let watch = bot.watch();
    let view = tokio::select! {
        view = follow(watch, show, out) => view?,
        () = call_time(&sandbox, &id, limit) => return Err(DemoError::Stuck),
        stopped = bot.run() => return Err(stopped.map_or_else(failed, |()| DemoError::Stuck)),
    };
    writeln!(out, "\n{}\n", verdict(&view))?;
    tokio::time::sleep(S::LAST_LOOK).await;
    Ok(writeln!(out, "{}", pgn::write(&view, url).trim_end())?)
}

/// Shows the bot's first game, and returns it once it is over.
async fn follow(
    mut watch: Watch,
    mut show: impl Show,
    out: &mut impl Write,
) -> Result<Arc<GameView>, DemoError> {
    loop {
        let snapshot = watch.snapshot();
        if let Some(view) = snapshot.finished.first().or(snapshot.games.first()) {
            out.write_all(show.update(view, Instant::now()).as_bytes())?;
            out.flush()?;
        }
        if let Some(view) = snapshot.finished.first() {
            return Ok(Arc::clone(view));
        }
        if tokio::time::timeout(FRAME, watch.changed()).await == Ok(false) {
            return Err(DemoError::Stuck);
        }
    }
}

/// Ends a game that runs past `limit`. Returns only if even that does not end the demo.
async fn call_time(sandbox: &Sandbox, id: &str, limit: Duration) {
    let call = async {
        tokio::time::sleep(limit).await;
        sandbox.until(|record| record.game(id).map(drop)).await;
        sandbox.seat(id).end(Status::Draw, None).ok();
    };
    tokio::time::timeout(limit + LAST_CALL, call.then(|()| pending::<()>()))
        .await
        .ok();
}

fn verdict(view: &GameView) -> String {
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

/// `0:07.3`.
fn clock(time: Duration) -> String {
    let tenths = time.as_millis() / 100;
    format!("{}:{:02}.{}", tenths / 600, tenths / 10 % 60, tenths % 10)
}

/// `12.` before White's move and `12...` before Black's, in a game from the start position.
fn move_number(ply: usize) -> String {
    format!(
        "{}{}",
        ply / 2 + 1,
        if ply.is_multiple_of(2) { "." } else { "..." }
    )
}

#[cfg(test)]
mod tests;
