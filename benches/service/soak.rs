//! The long chaos run, with the process's memory, threads and sockets sampled throughout.

use std::time::{Duration, Instant};

use dropmate::sandbox::Options;

use crate::audit::Audit;
use crate::harness::sandbox_with;
use crate::load::Load;
use crate::support::{keep_log, operator, report};
use crate::usage::Usage;

const SLOTS: usize = 50;
const SAMPLE: Duration = Duration::from_millis(500);
/// The run is reported in this many parts, by games played.
const PARTS: usize = 10;

pub async fn run(games: usize, seed: u64) -> bool {
    let sandbox = sandbox_with(Options {
        request_limit: None,
        seed,
        ..Options::default()
    })
    .await;
    let mut bot = operator(&sandbox)
        .env("DROPMATE_CHALLENGE__CONCURRENCY", &SLOTS.to_string())
        .env("DROPMATE_LICHESS__PACE_MOVES", "false")
        .env("DROPMATE_ENGINE__HASH_MB", "8")
        .env("DROPMATE_ENGINE__MAX_MOVE_TIME", "4ms")
        .env("DROPMATE_ENGINE__PONDER", "false")
        .spawn(&["run"]);
    let load = Load {
        seed,
        games,
        slots: SLOTS,
        second: Duration::from_secs(1),
        think: Duration::from_millis(600),
        faults_per_game: usize::MAX,
    };

    let (began, pid) = (Instant::now(), bot.pid());
    let mut parts: Vec<Vec<Usage>> = vec![Vec::new()];
    let mut sampled = began;
    println!("games  seconds  MB (most)  threads (most)  sockets (most)");
    let faults = load
        .run(&sandbox, |played| {
            if played >= games * parts.len() / PARTS && parts.len() < PARTS {
                print_part(played, began, &parts[parts.len() - 1]);
                parts.push(Vec::new());
            }
            if sampled.elapsed() >= SAMPLE {
                sampled = Instant::now();
                parts.last_mut().expect("a part").push(Usage::of(pid));
            }
        })
        .await;
    let audit = Audit::of(&sandbox, SLOTS).await;
    print_part(audit.played, began, &parts[parts.len() - 1]);
    faults
        .iter()
        .for_each(|(fault, count)| println!("{count:>6} {fault}"));

    let sound = audit.violations.is_empty() && audit.played >= games && bot.is_running();
    keep_log("soak", &bot);
    let (early, late) = parts.split_at(parts.len() / 2);
    let (early, late) = (most(&early.concat()), most(&late.concat()));
    // The peaks vary with the faults, while a leak of one per game would add a thousand.
    let flat = early
        .iter()
        .zip(late)
        .all(|(early, late)| late <= early * 1.15 + 4.0);
    report(sound, format_args!("seed {seed}: {audit}"))
        & report(
            flat,
            format_args!(
                "most MB, threads and sockets: {early:.0?} in the first half, {late:.0?} in the second"
            ),
        )
}

fn most(samples: &[Usage]) -> [f64; 3] {
    let most = |pick: fn(&Usage) -> f64| samples.iter().map(pick).fold(0.0, f64::max);
    [
        most(|usage| usage.memory),
        most(|usage| usage.threads),
        most(|usage| usage.sockets),
    ]
}

fn print_part(played: usize, began: Instant, samples: &[Usage]) {
    let [memory, threads, sockets] = most(samples);
    println!(
        "{played:>5} {:>8} {memory:>10.1} {threads:>15} {sockets:>15}",
        began.elapsed().as_secs()
    );
}
