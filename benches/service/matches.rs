//! A match between two builds of the bot at 30 s + 0, under lag and the request limit.
//!
//! Each plays on a sandbox of its own, and its moves are relayed to the other's. Their books and
//! the timing of their searches vary the openings.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant};

use dropmate::rules::Color;
use dropmate::sandbox::{Challenge, GameRecord, Options, Player, Sandbox, Status};

use crate::harness::{Home, Process, Wait, sandbox_with};
use crate::support::{COUNTED_MOVES, ROUND_TRIP, keep_log, thinking_time};

/// Lets the goodbyes go out, and the request limit recover somewhat, as between real games.
const PAUSE: Duration = Duration::from_secs(3);
const OPENING_PLIES: usize = 12;
const NAMES: [&str; 2] = ["first", "second"];

/// One game as each side's server saw it.
type Views = [GameRecord; 2];

struct Side {
    sandbox: Sandbox,
    bot: Process,
}

impl Side {
    /// With the default settings, but for any `DROPMATE_ENGINE__` variables of this process.
    async fn start(binary: &Path) -> Self {
        let sandbox = sandbox_with(Options::default()).await;
        sandbox.set_lag(ROUND_TRIP);
        sandbox.set_handshake(2 * ROUND_TRIP);
        let home = std::env::vars()
            .filter(|(name, _)| name.starts_with("DROPMATE_ENGINE__"))
            .fold(Home::with_defaults(&sandbox), |home, (name, value)| {
                home.env(&name, &value)
            });
        let bot = home.binary(binary).spawn(&["run"]);
        sandbox.online().await;
        Self { sandbox, bot }
    }
}

/// Plays `games`, rounded up to pairs with the colours swapped, on `boards` pairs of processes.
pub async fn run(binaries: [&Path; 2], games: usize, boards: usize) {
    let (pairs_left, pairs) = (&Cell::new(games.div_ceil(2)), &RefCell::new(Vec::new()));
    let board = |number| async move {
        let sides = [
            Side::start(binaries[0]).await,
            Side::start(binaries[1]).await,
        ];
        while let Some(left) = pairs_left.get().checked_sub(1) {
            pairs_left.set(left);
            let pair = [
                play(&sides, Color::White).await,
                play(&sides, Color::Black).await,
            ];
            pairs.borrow_mut().push(pair);
            println!("{}", score(&pairs.borrow()));
        }
        for (side, name) in sides.iter().zip(NAMES) {
            keep_log(&format!("match-{name}-{number}"), &side.bot);
        }
        sides.map(|side| {
            side.sandbox
                .read(|record| (record.requests.len(), record.rate_limited().count()))
        })
    };
    let traffic = futures::future::join_all((0..boards).map(board)).await;

    let pairs = pairs.take();
    let openings = pairs.iter().flatten().map(|[game, _]| {
        let moves = game.referee.game().moves().iter().take(OPENING_PLIES);
        moves.map(ToString::to_string).collect::<Vec<_>>()
    });
    let openings = openings.collect::<HashSet<_>>().len();
    println!(
        "\n{}\n{openings} different openings of {OPENING_PLIES} plies",
        score(&pairs)
    );
    for (side, name) in NAMES.into_iter().enumerate() {
        let requests: usize = traffic.iter().map(|board| board[side].0).sum();
        let limited: usize = traffic.iter().map(|board| board[side].1).sum();
        println!(
            "{name}: {}\n  {requests} requests, {limited} answered with 429",
            binaries[side].display()
        );
        describe_clocks(&Vec::from_iter(
            pairs.iter().flatten().map(|views| &views[side]),
        ));
    }
}

/// Plays one game, in which the first side has `color`.
async fn play(sides: &[Side; 2], color: Color) -> Views {
    let ids = [(0, !color), (1, color)].map(|(side, opponent)| {
        let terms = Challenge::by(Player::bot("Rival")).clock(30, 0);
        sides[side].sandbox.start_game(terms.color(opponent))
    });
    let view = |side: usize| {
        sides[side]
            .sandbox
            .read(|record| record.games[&ids[side]].clone())
    };
    let mut mover = usize::from(color == Color::Black);
    let ended = loop {
        let waiter = 1 - mover;
        // A flag falls on both servers, and an abort or a resignation on either.
        let game = tokio::select! {
            biased;
            game = sides[mover].sandbox.game(&ids[mover], "a move", |game| !game.is_bots_turn()) => game,
            game = sides[waiter].sandbox.finished(&ids[waiter]) => break game,
        };
        let played = game.referee.game().moves();
        if let Some(new) = played.get(view(waiter).referee.plies()) {
            sides[waiter]
                .sandbox
                .seat(&ids[waiter])
                .play(&new.to_string())
                .ok();
        }
        if !game.referee.is_live() {
            break game;
        }
        mover = waiter;
    };
    let (status, winner) = (ended.referee.status(), ended.referee.winner());
    assert_ne!(status, Status::Aborted, "a side made no first move");
    for (side, id) in sides.iter().zip(&ids) {
        side.sandbox.seat(id).end(status, winner).ok();
    }
    tokio::time::sleep(PAUSE).await;
    [view(0), view(1)]
}

/// The first side's result. The variance is taken over pairs, in which White's advantage cancels.
fn score(pairs: &[[Views; 2]]) -> String {
    let points = |[game, _]: &Views| match game.referee.winner() {
        Some(winner) => f64::from(winner == game.bot_color),
        None => 0.5,
    };
    let [wins, draws, losses] = [1.0, 0.5, 0.0].map(|result| {
        pairs
            .iter()
            .flatten()
            .filter(|game| points(game) == result)
            .count()
    });
    let results = Vec::from_iter(pairs.iter().map(|pair| mean(pair.iter().map(points))));
    let share = mean(results.iter().copied());
    let spread = mean(results.iter().map(|result| (result - share).powi(2)));
    let margin = 1.96 * (spread / (results.len() as f64 - 1.0)).sqrt();
    let elo = |share: f64| 400.0 * (share.max(0.0) / (1.0 - share).max(0.0)).log10();
    let interval = if margin > 0.0 {
        format!(
            "95% interval {:+.0} to {:+.0}",
            elo(share - margin),
            elo(share + margin)
        )
    } else {
        "too few games for an interval".to_owned()
    };
    format!(
        "first against second: +{wins} ={draws} -{losses}, {:.1}%, {:+.0} Elo ({interval})",
        100.0 * share,
        elo(share)
    )
}

fn describe_clocks(games: &[&GameRecord]) {
    let flagged = |game: &&&GameRecord| {
        game.referee.status() == Status::OutOfTime && game.referee.winner() != Some(game.bot_color)
    };
    let left = |game: &&GameRecord| {
        game.referee
            .remaining(game.bot_color, Instant::now())
            .as_secs_f64()
    };
    println!(
        "  {} flags; {:.1} moves a game; clock left {:.1} s on average, {:.1} s at the least",
        games.iter().filter(flagged).count(),
        mean(games.iter().map(|game| game.bot_moves.len() as f64)),
        mean(games.iter().map(left)),
        games.iter().map(left).fold(f64::INFINITY, f64::min),
    );
    let long = Vec::from_iter(
        games
            .iter()
            .copied()
            .filter(|game| game.bot_moves.len() >= COUNTED_MOVES),
    );
    for (games, which) in [(games, "in all"), (&long, "that lasted so long")] {
        if !games.is_empty() {
            let (time, count) = (mean(games.iter().copied().map(thinking_time)), games.len());
            println!(
                "  thinking by move {COUNTED_MOVES}: {time:.1} s over the {count} games {which}"
            );
        }
    }
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len();
    values.sum::<f64>() / count as f64
}
