//! Games in which the clock is the danger.

use std::time::Duration;

use dropmate::rules::Color;
use dropmate::sandbox::{Challenge, GameRecord, Opponent, Options, Player, Sandbox};

use crate::audit::Audit;
use crate::harness::{LOCKED, Wait, play_until, sandbox_with};
use crate::support::{keep_log, operator, report};
use crate::usage::Usage;

const CROWD: usize = 50;
/// The bot's moves in the long game, and on its last 400 ms.
const LONG_GAME: usize = 100;
const SCRAMBLE: usize = 20;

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
    let endless = guest.clone().fen(LOCKED);

    sandbox.set_lag(Duration::from_millis(150));
    let real = guest.opponent(Opponent::Engine { nodes: 50_000 });
    describe(
        "30+0 at 150 ms, against the engine",
        &end_of(&sandbox, &sandbox.challenge(real)).await,
    );
    let long = drag_out(&sandbox, &sandbox.challenge(endless.clone()), LONG_GAME).await;
    describe("30+0 at 150 ms, a locked position", &long);

    sandbox.set_lag(Duration::ZERO);
    let id = sandbox.challenge(endless);
    sandbox.moved(&id, 1).await;
    sandbox
        .seat(&id)
        .set_bot_clock(Duration::from_millis(400))
        .expect("a live game");
    let scramble = drag_out(&sandbox, &id, 1 + SCRAMBLE).await;
    describe(
        "no lag, the clock cut to 400 ms after the first move",
        &scramble,
    );

    keep_log("lag", &bot);
    let audit = sandbox.read(Audit::of_games);
    let lasted = long.bot_moves.len() == LONG_GAME && scramble.bot_moves.len() == 1 + SCRAMBLE;
    let prompt = audit.slowest_first_move.0 <= Duration::from_secs(2);
    report(
        audit.violations.is_empty() && lasted && prompt,
        format_args!("{audit}"),
    )
}

/// Keeps the game going, and resigns once the bot has made `moves`.
async fn drag_out(sandbox: &Sandbox, id: &str, moves: usize) -> GameRecord {
    play_until(sandbox, id, moves, Duration::from_millis(200)).await;
    sandbox.seat(id).resign().ok();
    end_of(sandbox, id).await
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
