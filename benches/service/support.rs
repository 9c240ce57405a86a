//! What the benchmarks share: the bot's settings, its log, and how a figure is printed.

use std::path::Path;
use std::time::Duration;

use dropmate::sandbox::{GameRecord, Sandbox};

use crate::harness::{Home, Process};

pub const ROUND_TRIP: Duration = Duration::from_millis(150);
/// Thinking time is added up to this move.
pub const COUNTED_MOVES: usize = 45;

/// The default settings, as an operator gets them, but for a status listener on a free port.
pub fn operator(sandbox: &Sandbox) -> Home {
    Home::with_defaults(sandbox).env("DROPMATE_STATUS__LISTEN", "127.0.0.1:0")
}

pub fn keep_log(name: &str, bot: &Process) {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.log"));
    std::fs::write(&path, bot.text()).expect("a writable target directory");
    println!("the bot's log is in {}", path.display());
}

/// Prints a figure beside its verdict, and passes the verdict on.
pub fn report(met: bool, figure: std::fmt::Arguments) -> bool {
    println!("{} {figure}", if met { "ok    " } else { "MISSED" });
    met
}

/// Seconds of the clock that did not go on the round trip. The server cannot tell thinking from a
/// wait for the request budget. The first move is not on the clock.
pub fn thinking_time(game: &GameRecord) -> f64 {
    let moves = game.bot_moves.iter().take(COUNTED_MOVES).skip(1);
    moves
        .map(|made| made.delay.saturating_sub(ROUND_TRIP).as_secs_f64())
        .sum()
}
