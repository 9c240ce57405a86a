//! A short seeded chaos run. The benchmark `soak` is the long one, through the real binary.

mod audit;
mod fault_injector;
mod load;

use std::time::Duration;

use dropmate::bot::Timings;
use dropmate::rules::Color;
use dropmate::sandbox::{Challenge, Options, Player};

use self::audit::Audit;
use self::load::Load;
use crate::harness::{Rig, Wait, options, sandbox_with};

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn the_invariants_hold_through_a_mix_of_faults() {
    let seed =
        std::env::var("DROPMATE_CHAOS_SEED").map_or(1, |seed| seed.parse().expect("a number"));
    let load = Load {
        seed,
        games: 60,
        slots: 12,
        // The bot's waits are about ten times shorter than the real ones, and so are these.
        second: Duration::from_millis(100),
        think: Duration::from_millis(30),
        // The clocks are real, so ten times as many faults without a limit could use one up.
        faults_per_game: 5,
    };
    let sandbox = sandbox_with(Options { seed, ..options() }).await;
    let rig = Rig::on(
        &sandbox,
        "challenge.concurrency = 12\nengine.max_move_time = '2ms'",
        Timings::quick(),
    );

    let faults = load.run(&sandbox, |_| {}).await;
    rig.sees("an empty board", |bot| {
        bot.games.is_empty() && bot.slots.used == 0
    })
    .await;
    let audit = Audit::of(&sandbox, load.slots).await;
    assert!(audit.violations.is_empty(), "seed {seed}: {audit}");
    assert!(
        audit.played >= load.games && faults.len() >= 15,
        "too gentle: {faults:?}\n{audit}"
    );
}

#[tokio::test]
async fn the_audit_fails_a_bot_that_never_moves() {
    let sandbox = sandbox_with(options()).await;
    let terms = Challenge::by(Player::human("Guest")).color(Color::Black);
    sandbox.start_game(terms.clone().id("aborted1"));
    sandbox.start_game(terms.clone().id("flagged1").moves("e2e4 e7e5"));
    sandbox.start_game(terms.id("running1"));
    sandbox.seat("aborted1").resign().unwrap();
    sandbox
        .seat("flagged1")
        .set_bot_clock(Duration::ZERO)
        .unwrap();
    sandbox.finished("flagged1").await;
    assert_eq!(
        sandbox.read(Audit::of_games).violations,
        [
            "game aborted1: aborted on the bot's turn",
            "game flagged1: lost on time",
            "game running1: never ended"
        ]
    );
}
