//! Games in which the clock is the danger.

use std::time::Duration;

use dropmate::rules::Color;
use dropmate::sandbox::{Challenge, GameRecord, Opponent, Options, Player, Sandbox};

use crate::audit::Audit;
use crate::harness::{LOCKED, Wait, sandbox_with};
use crate::usage::Usage;
use crate::{keep_log, operator, report};

const CROWD: usize = 50;

/// The opponents answer at once, so that every game wants a core all the time.
pub async fn crowd() -> bool {
    let sandbox = sandbox_with(Options {
        request_limit: None,
        ..Options::default()
    })
    .await;
    let bot = operator(&sandbox)
        .env("DROPMATE_CHALLENGE__CONCURRENCY", &CROWD.to_string())
        .env("DROPMATE_LICHESS__PACE_MOVES", "false")
        .spawn(&["run"]);
    let mut ids = Vec::new();
    for number in 0..CROWD {
        let terms = Challenge::by(Player::human(&format!("Guest{number}"))).clock(60, 1);
        ids.push(sandbox.challenge(terms.opponent(Opponent::Engine { nodes: 3000 })));
        sandbox.joined(&ids[number]).await;
    }
    for id in &ids {
        end_of(&sandbox, id).await;
    }
    let (audit, most) = sandbox.read(|record| (Audit::of_games(record), record.most_games));
    keep_log("crowd", &bot);
    let memory = Usage::of(bot.pid()).peak_memory;
    let met = audit.violations.is_empty() && most == CROWD;
    report(
        met,
        format_args!(
            "{CROWD} games at 1+1, {memory:.0} MB at the peak with the default hash_mb\n{audit}"
        ),
    )
}

/// One game at a time, with the request limit and the bot's pacing on.
pub async fn lag() -> bool {
    let sandbox = sandbox_with(Options::default()).await;
    let bot = operator(&sandbox).spawn(&["run"]);
    let guest = Challenge::by(Player::human("Guest"))
        .color(Color::Black)
        .clock(30, 0);
    let endless = guest
        .clone()
        .fen(LOCKED)
        .opponent(Opponent::Random)
        .think(Duration::from_millis(200));

    sandbox.set_lag(Duration::from_millis(150));
    let real = guest.opponent(Opponent::Engine { nodes: 50_000 });
    describe(
        "30+0 at 150 ms, against the engine",
        &end_of(&sandbox, &sandbox.challenge(real)).await,
    );
    let long = endless.clone().resign_at(200);
    describe(
        "30+0 at 150 ms, a locked position",
        &end_of(&sandbox, &sandbox.challenge(long)).await,
    );

    sandbox.set_lag(Duration::ZERO);
    let id = sandbox.challenge(endless.resign_at(50));
    sandbox.moved(&id, 5).await;
    sandbox
        .seat(&id)
        .set_bot_clock(Duration::from_millis(400))
        .expect("a live game");
    describe(
        "no lag, the clock cut to 400 ms after move 5",
        &end_of(&sandbox, &id).await,
    );

    keep_log("lag", &bot);
    let audit = sandbox.read(Audit::of_games);
    report(audit.violations.is_empty(), format_args!("{audit}"))
}

/// Waits without a limit of its own: the clocks end every game.
async fn end_of(sandbox: &Sandbox, id: &str) -> GameRecord {
    sandbox
        .until(|record| {
            record
                .game(id)
                .filter(|game| !game.referee.is_live())
                .cloned()
        })
        .await
}

fn describe(title: &str, game: &GameRecord) {
    let left = game
        .referee
        .remaining(game.bot_color, std::time::Instant::now());
    println!(
        "{title}: {} moves, ended by {} with {left:.2?} left",
        game.bot_moves.len(),
        game.referee.status().wire().1
    );
}
