//! Lag, the request limit and outages, through the real binary with its real waits, against a
//! sandbox with all of the server's limits.

mod budget;
mod retries;
mod streams;
mod thinking;

use std::time::Duration;

use dropmate::rules::Color;
use dropmate::sandbox::{Challenge, GameRecord, Options, Player, Sandbox, Status};

use crate::harness::{Home, Process, Wait, sandbox_with};

const SECOND: Duration = Duration::from_secs(1);
const ROUND_TRIP: Duration = Duration::from_millis(150);

/// The default settings with `toml` on top, but one thread and no pondering, which would take the
/// cores from other tests.
fn home(sandbox: &Sandbox, toml: &str) -> Home {
    let home = Home::with_defaults(sandbox)
        .env("DROPMATE_ENGINE__THREADS", "1")
        .env("DROPMATE_ENGINE__PONDER", "false");
    home.write("bot.toml", toml);
    home
}

/// A sandbox on Lichess's terms, and a bot that is online there.
async fn online(toml: &str) -> (Sandbox, Home, Process) {
    let sandbox = sandbox_with(Options::default()).await;
    let home = home(&sandbox, toml);
    let bot = home.spawn(&["run"]);
    sandbox.online().await;
    (sandbox, home, bot)
}

/// A person with Black, whose moves the test makes, at 3+2.
fn guest(name: &str) -> Challenge {
    Challenge::by(Player::human(name)).color(Color::Black)
}

/// The same with no increment, the clocks running, and the guest to move.
fn under_way(name: &str) -> Challenge {
    guest(name).clock(600, 0).moves("e2e4 e7e5 g1f3")
}

/// Starts a game, and waits until the bot has opened its stream.
async fn start(sandbox: &Sandbox, terms: Challenge) -> String {
    let id = sandbox.start_game(terms);
    sandbox.joined(&id).await;
    id
}

#[track_caller]
fn assert_no_flag(game: &GameRecord) {
    let flagged =
        game.referee.status() == Status::OutOfTime && game.referee.winner() != Some(game.bot_color);
    assert!(!flagged, "lost on time after {:?}", game.bot_moves);
}

#[track_caller]
fn assert_no_429(sandbox: &Sandbox) {
    let refused = sandbox
        .read(|record| Vec::from_iter(record.rate_limited().map(|request| request.path.clone())));
    assert_eq!(refused, [""; 0], "these got a 429");
}
