//! The bot's decisions in virtual time, against a model of the server.
//!
//! `cargo bench --profile compare -p simulation --bench simulation` plays 100,000 games, and
//! `-- GAMES` another number.
//! `-- GAMES SEED` starts at another seed than 0, and `-- replay SEED` prints one run's log.

use std::process::ExitCode;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use simulation::{Findings, run};

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| word != "--bench")
        .collect();
    let words: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let numbers: Vec<_> = words.iter().map(|word| word.parse().ok()).collect();
    let findings = match numbers[..] {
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
            run_and_print(seed)
        }
        _ => {
            eprintln!("expected `GAMES`, `GAMES SEED` or `replay SEED`");
            return ExitCode::FAILURE;
        }
    };
    println!(
        "{} games, {} moves, {} requests, {} disturbances\n\
         {} kills, and {} games caught up\n\
         busiest minute: {} requests\n\
         lost on time: {}, of which the lag alone accounts for {} and the request limit for {}\n\
         moves that landed in a later position: {}\n\
         violations: {}",
        findings.games,
        findings.moves,
        findings.requests,
        findings.disturbances,
        findings.kills,
        findings.caught_up,
        findings.busiest_minute,
        findings.flags,
        findings.flags_by_lag_alone,
        findings.flags_by_budget,
        findings.late_moves,
        findings.violations.len(),
    );
    ExitCode::from(u8::from(!findings.violations.is_empty()))
}

/// Plays the seeds from `first_seed` on until there are enough games, on every core.
fn play(games: u64, first_seed: u64) -> Findings {
    let (all, next_seed) = (Mutex::new(Findings::default()), AtomicU64::new(first_seed));
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while all.lock().expect("no run panics").games < games {
                    let findings = run_and_print(next_seed.fetch_add(1, Ordering::Relaxed));
                    *all.lock().expect("no run panics") += findings;
                }
            });
        }
    });
    all.into_inner().expect("no run panics")
}

/// Prints violations as they are found, since all the games take minutes.
fn run_and_print(seed: u64) -> Findings {
    let findings = run(seed);
    for (violation, details) in &findings.violations {
        println!("{violation:?}: {details}");
    }
    findings
}
