//! The service's figures: the real binary, with its real timings, against the sandbox on loopback.
//!
//! `cargo bench --bench service -- NAME`. Each exits with 1 if it misses its target. They read
//! `/proc`, so they need Linux.

#[path = "../../tests/service/chaos/audit.rs"]
mod audit;
mod clocks;
#[path = "../../tests/service/chaos/fault_injector.rs"]
mod fault_injector;
#[path = "../../tests/service/harness/mod.rs"]
mod harness;
#[path = "../../tests/service/chaos/load.rs"]
mod load;
mod loopback;
mod soak;
mod usage;

use std::path::Path;
use std::process::ExitCode;

use dropmate::sandbox::Sandbox;

use crate::harness::{Home, Process};

const USAGE: &str = "cargo bench --bench service -- NAME
  loopback             forced move, start-up, memory and idle CPU
  crowd                50 games at once at 1+1
  lag                  30 s + 0 at 150 ms of lag, and play on the last 400 ms
  soak [GAMES] [SEED]  the long chaos run, 2000 games by default";

#[tokio::main]
async fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| word != "--bench")
        .collect();
    let number = |index: usize, default| {
        arguments
            .get(index)
            .map_or(default, |word| word.parse().expect("a number"))
    };
    let met = match arguments.first().map(String::as_str) {
        Some("loopback") => loopback::run().await,
        Some("crowd") => clocks::crowd().await,
        Some("lag") => clocks::lag().await,
        Some("soak") => soak::run(number(1, 2000), number(2, 1) as u64).await,
        other => {
            eprintln!("{USAGE}");
            other.is_none()
        }
    };
    if met {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

/// The default settings, as an operator gets them, but for a status listener on a free port.
fn operator(sandbox: &Sandbox) -> Home {
    Home::new()
        .env("DROPMATE_LICHESS__URL", sandbox.url())
        .env("LICHESS_BOT_TOKEN", sandbox.token())
        .env("DROPMATE_STATUS__LISTEN", "127.0.0.1:0")
}

fn keep_log(name: &str, bot: &Process) {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.log"));
    std::fs::write(&path, bot.text()).expect("a writable target directory");
    println!("the bot's log is in {}", path.display());
}

/// Prints a figure beside its verdict, and passes the verdict on.
fn report(met: bool, figure: std::fmt::Arguments) -> bool {
    println!("{} {figure}", if met { "ok    " } else { "MISSED" });
    met
}
