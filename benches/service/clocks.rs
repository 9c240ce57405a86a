//! Games in which the clock is the danger.

use std::time::Duration;

use dropmate::rules::Color;
use dropmate::sandbox::{Challenge, GameRecord, Opponent, Options, Player, Sandbox, Status};

use crate::audit::Audit;
use crate::harness::{Wait, play_until, sandbox_with};
use crate::support::{COUNTED_MOVES, ROUND_TRIP, keep_log, operator, report, thinking_time};
use crate::usage::Usage;

/// A position in which neither side can ever capture or mate. The many bishops keep the search from
/// reaching its depth limit long before its time is up.
const LOCKED: &str = "1b1bkb1b/b1b5/8/p1p1p1p1/P1P1P1P1/8/B1B5/1B1BKB1B[] w - - 0 1";

const CROWD: usize = 50;
/// The bot's moves that a game of 30 s + 0 must last, and after which it is broken off.
const LONG_GAME: usize = 90;
const LONGEST_GAME: usize = 200;
/// Seconds that it must have thought by move [`COUNTED_MOVES`]. Against instant replies, the wait for
/// tokens leaves 9.8 s for thought. Each second more overflows the bucket, and costs 2.7 of the 96
/// moves that the request limit allows, so 12 s would leave no margin over [`LONG_GAME`].
const LEAST_THINKING: f64 = 10.0;
/// Its moves on the last 400 ms.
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

/// One game at a time, with the default settings and the request limit on.
pub async fn lag() -> bool {
    let guest = Challenge::by(Player::human("Guest"))
        .color(Color::Black)
        .clock(30, 0);
    let endless = guest.clone().fen(LOCKED);

    let real = guest.opponent(Opponent::Engine { nodes: 50_000 });
    let (real, refused) = one_game("lag-engine", ROUND_TRIP, real, async |sandbox, id| {
        end_of(sandbox, id).await;
    })
    .await;
    let figure = format!(
        "{}; {:.1} s thought by move {COUNTED_MOVES}",
        describe(&real, refused),
        thinking_time(&real)
    );
    let prompt =
        (real.bot_moves.first()).is_some_and(|first| first.delay <= Duration::from_secs(2));
    let flagged =
        real.referee.status() == Status::OutOfTime && real.referee.winner() != Some(real.bot_color);
    let mut met = report(
        prompt && !flagged && refused == 0,
        format_args!("30+0 at 150 ms, against the engine: {figure}"),
    );

    // It goes on until the flag falls, which shows how many moves the clock lasts.
    let (long, refused) = one_game(
        "lag-long",
        ROUND_TRIP,
        endless.clone(),
        async |sandbox, id| {
            play_until(sandbox, id, LONGEST_GAME, Duration::ZERO).await;
        },
    )
    .await;
    let thought = thinking_time(&long);
    met &= report(
        long.bot_moves.len() >= LONG_GAME && thought >= LEAST_THINKING && refused == 0,
        format_args!(
            "30+0 at 150 ms, a locked position against instant replies: {}; {thought:.1} s thought by move {COUNTED_MOVES}",
            describe(&long, refused)
        ),
    );

    let (scramble, refused) = one_game(
        "lag-scramble",
        Duration::ZERO,
        endless,
        async |sandbox, id| {
            sandbox.moved(id, 1).await;
            let left = Duration::from_millis(400);
            sandbox.seat(id).set_bot_clock(left).expect("a live game");
            // Slow enough for the request limit to allow every move at once.
            play_until(sandbox, id, 1 + SCRAMBLE, Duration::from_millis(400)).await;
        },
    )
    .await;
    met & report(
        scramble.bot_moves.len() > SCRAMBLE && refused == 0,
        format_args!(
            "no lag, the clock cut to 400 ms after the first move: {}",
            describe(&scramble, refused)
        ),
    )
}

/// Challenges a fresh bot, and resigns if the game outlasts `play`. Returns the game, and how many
/// requests got a 429.
async fn one_game(
    name: &str,
    lag: Duration,
    terms: Challenge,
    play: impl AsyncFnOnce(&Sandbox, &str),
) -> (GameRecord, usize) {
    let sandbox = sandbox_with(Options::default()).await;
    sandbox.set_lag(lag);
    sandbox.set_handshake(2 * lag);
    let bot = operator(&sandbox).spawn(&["run"]);
    sandbox.online().await;
    let id = sandbox.challenge(terms);
    play(&sandbox, &id).await;
    sandbox.seat(&id).resign().ok();
    keep_log(name, &bot);
    let game = end_of(&sandbox, &id).await;
    (game, sandbox.read(|record| record.rate_limited().count()))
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

fn describe(game: &GameRecord, refused: usize) -> String {
    let left = game
        .referee
        .remaining(game.bot_color, std::time::Instant::now());
    format!(
        "{} moves, ended by {} with {left:.2?} left, {refused} replies of 429",
        game.bot_moves.len(),
        game.referee.status().wire().1
    )
}
