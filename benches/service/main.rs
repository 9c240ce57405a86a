//! The service's figures: the real binary, with its real timings, against the sandbox on loopback.
//!
//! `cargo bench --bench service -- NAME`. Each exits with 1 if a figure is out of bounds. They read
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
mod matches;
mod soak;
mod stats;
mod support;
mod usage;

use std::path::Path;
use std::process::ExitCode;

const USAGE: &str = "cargo bench --bench service -- NAME
  loopback             forced move, start-up, memory and idle CPU
  crowd                50 games at once at 1+1
  lag                  30 s + 0 at 150 ms of lag, and play on the last 400 ms
  soak [GAMES] [SEED]  the long chaos run, 2000 games by default
  stats [GAMES]        `dropmate stats` and the page on an archive of 100,000 games
  match FIRST SECOND [GAMES] [BOARDS]
                       two dropmate binaries at 30 s + 0 and 150 ms; 100 games, one at a time";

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
        Some("stats") => stats::run(number(1, 100_000)).await,
        Some("match") if arguments.len() >= 3 => {
            let binaries = [1, 2].map(|index| Path::new(&arguments[index]));
            matches::run(binaries, number(3, 100), number(4, 1)).await;
            true
        }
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
