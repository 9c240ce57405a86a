//! What the service itself costs, with no network in the way.

use std::time::{Duration, Instant};

use dropmate::rules::Color;
use dropmate::sandbox::{Challenge, Endpoint, Opponent, Options, Player};

use crate::harness::{Wait, sandbox_with};
use crate::support::{operator, report};
use crate::usage::Usage;

/// Black's king can only step between h8 and h7, while White has twenty pawn moves to spare.
const CAGE: &str = "7k/5K2/8/6P1/8/8/PPPP4/8[] w - - 0 1";
/// The smallest table, so that hardly anything is taken off for pages that were never touched.
const HASH_MB: f64 = 1.0;
const IDLE: Duration = Duration::from_secs(30);
/// An idle bot polls its control folder, at about 0.3 ms a time.
const IDLE_CPU: Duration = Duration::from_millis(40);

pub async fn run() -> bool {
    forced_move().await & start_up().await & memory_and_idle().await
}

fn guest() -> Challenge {
    Challenge::by(Player::human("Guest")).color(Color::White)
}

/// The median and the 90th percentile.
fn spread(mut samples: Vec<Duration>) -> (Duration, Duration) {
    samples.sort();
    (samples[samples.len() / 2], samples[samples.len() * 9 / 10])
}

/// From the server making the opponent's move to its receiving the bot's.
async fn forced_move() -> bool {
    let sandbox = sandbox_with(Options::default()).await;
    let _bot = operator(&sandbox).spawn(&["run"]);
    let pushes = (2..7).flat_map(|rank| {
        "abcd"
            .chars()
            .map(move |file| format!("{file}{rank}{file}{} ", rank + 1))
    });
    let script = Opponent::Script(pushes.collect());
    let mut delays = Vec::new();
    for _ in 0..3 {
        // Slow enough for each move to be an isolated one, which pacing leaves alone.
        let terms = guest()
            .fen(CAGE)
            .opponent(script.clone())
            .think(Duration::from_millis(450));
        let game = sandbox
            .finished(&sandbox.challenge(terms.resign_at(40)))
            .await;
        delays.extend(game.bot_moves.iter().map(|made| made.delay));
    }
    let (count, (median, ninetieth)) = (delays.len(), spread(delays));
    let met = median <= Duration::from_millis(2);
    report(
        met,
        format_args!(
            "forced move: median {median:.2?}, 90% within {ninetieth:.2?} ({count} moves; at most 2 ms)"
        ),
    )
}

/// From spawning the process to the server opening its event stream.
async fn start_up() -> bool {
    let mut times = Vec::new();
    for _ in 0..21 {
        let sandbox = sandbox_with(Options::default()).await;
        let (home, began) = (operator(&sandbox), Instant::now());
        let _bot = home.spawn(&["run"]);
        let opened = sandbox.find("the stream", |record| {
            Some(record.requests_to(Endpoint::EventStream).next()?.at)
        });
        times.push(opened.await - began);
    }
    let (median, ninetieth) = spread(times);
    let met = median <= Duration::from_millis(100);
    report(
        met,
        format_args!(
            "event stream open: median {median:.1?}, 90% within {ninetieth:.1?} (21 starts; at most 100 ms)"
        ),
    )
}

async fn memory_and_idle() -> bool {
    let sandbox = sandbox_with(Options::default()).await;
    let bot = operator(&sandbox)
        .env("DROPMATE_ENGINE__HASH_MB", &HASH_MB.to_string())
        .spawn(&["run"]);
    let terms = guest()
        .clock(30, 0)
        .opponent(Opponent::Engine { nodes: 5000 })
        .think(Duration::from_millis(200));
    let game = sandbox
        .finished(&sandbox.challenge(terms.resign_at(30)))
        .await;
    let (beyond, moves) = (
        Usage::of(bot.pid()).peak_memory - HASH_MB,
        game.bot_moves.len(),
    );
    let small = report(
        beyond <= 30.0,
        format_args!(
            "memory in a game: {beyond:.1} MB beyond hash_mb at the peak ({moves} moves; at most 30 MB)"
        ),
    );

    // Leaves time for the goodbye and the archive.
    tokio::time::sleep(Duration::from_secs(2)).await;
    let before = Usage::of(bot.pid());
    tokio::time::sleep(IDLE).await;
    let used = Usage::of(bot.pid()).cpu - before.cpu;
    let quiet = used <= IDLE_CPU;
    small
        & report(
            quiet,
            format_args!(
                "idle after that game: {used:?} of CPU in {IDLE:?} (in steps of 10 ms; at most {IDLE_CPU:?})"
            ),
        )
}
