//! The bot's decisions in virtual time, against a model of the server.
//!
//! `cargo bench --bench simulation` plays 100,000 games, and `-- GAMES` another number.
//! `-- GAMES SEED` starts at another seed than 0, and `-- replay SEED` prints one run's log.

use std::process::ExitCode;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use dropmate::bot::simulation::{Tally, run};

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| word != "--bench")
        .collect();
    let words: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let numbers: Vec<_> = words.iter().map(|word| word.parse().ok()).collect();
    let tally = match numbers[..] {
        [] => play(100_000, 0),
        [Some(games)] => play(games, 0),
        [Some(games), Some(seed)] => play(games, seed),
        [_, Some(seed)] if words[0] == "replay" => {
            let log = tracing_subscriber::fmt()
                .without_time()
                .with_target(false)
                .with_ansi(false)
                .log_internal_errors(false);
            log.with_max_level(tracing::Level::DEBUG).init();
            run(seed, None)
        }
        _ => {
            eprintln!("expected `GAMES`, `GAMES SEED` or `replay SEED`");
            return ExitCode::FAILURE;
        }
    };
    for (violation, details) in &tally.violations {
        println!("{violation:?}: {details}");
    }
    println!(
        "{} games, {} moves, {} requests, {} disturbances\n\
         busiest minute: {} requests\n\
         lost on time: {}, of which the lag alone accounts for {}\n\
         moves that landed in a later position: {}\n\
         violations: {}",
        tally.games,
        tally.moves,
        tally.requests,
        tally.disturbances,
        tally.busiest_minute,
        tally.flags,
        tally.flags_by_lag_alone,
        tally.late_moves,
        tally.violations.len(),
    );
    ExitCode::from(u8::from(!tally.violations.is_empty()))
}

/// Plays the seeds from `first_seed` on until there are enough games, on every core.
fn play(games: u64, first_seed: u64) -> Tally {
    let (all, next_seed) = (Mutex::new(Tally::default()), AtomicU64::new(first_seed));
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while all.lock().expect("no run panics").games < games {
                    let tally = run(next_seed.fetch_add(1, Ordering::Relaxed), None);
                    *all.lock().expect("no run panics") += tally;
                }
            });
        }
    });
    all.into_inner().expect("no run panics")
}
