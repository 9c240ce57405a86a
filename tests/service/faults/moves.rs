//! Moves that are lost, or land unseen, and searches that must not finish.

use std::collections::HashSet;
use std::sync::{Mutex, mpsc};

use dropmate::bot::Timings;
use dropmate::driver::Bot;
use dropmate::sandbox::{Fault, Opponent, StreamFault, StreamTarget};

use super::*;
use crate::harness::{LOCKED, Rig, sandbox, settings, timings};

#[tokio::test]
async fn a_move_that_did_not_land_is_sent_again() {
    let rig = Rig::start("").await;
    let hollow_ok = Fault::Reply(200, r#"{"ok":true}"#.into());
    for fault in [
        Fault::Page(500),
        Fault::Page(502),
        Fault::Cut,
        Fault::Hang,
        hollow_ok,
    ] {
        let id = join(&rig).await;
        rig.inject_in(&id, Endpoint::Move, fault.clone(), 2);
        exchange(&rig, &id).await;
        assert!(arrivals(&rig, Endpoint::Move, &id).len() >= 3, "{fault:?}");
    }
}

/// The move lands and is answered, while neither the reply nor the stream says so. Sent again, it
/// would arrive in a position that the bot has not seen.
#[tokio::test]
async fn a_move_that_landed_unseen_is_never_sent_into_the_next_position() {
    let rig = Rig::start("").await;
    for fault in [Fault::PageAfter(502), Fault::CutAfter, Fault::HangAfter] {
        let id = rig.start_game(
            guest()
                .moves("e2e4 e7e5")
                .opponent(Opponent::Random)
                .resign_at(5),
        );
        rig.inject_in(&id, Endpoint::Move, fault.clone(), 1);
        rig.joined(&id).await;
        rig.disturb(StreamTarget::Game(&id), StreamFault::Silence);
        let game = answered(&rig, &id, 2).await;
        assert_eq!(game.untimely_moves, 0, "{fault:?}");
    }
}

#[tokio::test]
async fn a_lost_reply_does_not_hold_up_the_next_move() {
    let rig = Rig::timed(
        "",
        Timings {
            game_timeout: NEVER,
            ..timings()
        },
    )
    .await;
    let id = rig.start_game(under_way().clock(10_800, 0));
    rig.inject_in(&id, Endpoint::Move, Fault::HangAfter, 1);
    exchange(&rig, &id).await;
    exchange(&rig, &id).await;
}

#[tokio::test]
async fn a_stuck_game_does_not_hold_up_another() {
    let rig = Rig::timed(
        "",
        Timings {
            game_timeout: NEVER,
            ..timings()
        },
    )
    .await;
    let stuck = rig.start_game(under_way().clock(10_800, 0));
    rig.inject_in(&stuck, Endpoint::Move, Fault::Hang, usize::MAX);
    reply(&rig, &stuck);
    rig.wait("the stuck move", |record| record.count(Endpoint::Move) > 0)
        .await;
    let other = join(&rig).await;
    exchange(&rig, &other).await;
}

#[tokio::test]
async fn chat_that_hangs_does_not_hold_up_a_move() {
    let rig = Rig::start("").await;
    rig.inject(Endpoint::Chat, Fault::Hang, usize::MAX);
    let id = rig.start_game(guest());
    rig.wait("the greeting", |record| record.count(Endpoint::Chat) > 0)
        .await;
    answered(&rig, &id, 1).await;
    exchange(&rig, &id).await;
}

#[tokio::test]
async fn moves_go_over_a_connection_that_is_kept() {
    let rig = Rig::timed(
        "",
        Timings {
            game_timeout: NEVER,
            echo_wait: NEVER,
            ..timings()
        },
    )
    .await;
    let id = rig.start_game(
        guest()
            .fen(LOCKED)
            .opponent(Opponent::Random)
            .think(millis(50))
            .resign_at(15),
    );
    let game = answered(&rig, &id, 8).await;
    let used: HashSet<_> = rig.read(|record| {
        record
            .requests_to(Endpoint::Move)
            .map(|request| request.connection)
            .collect()
    });
    assert!(used.len() <= game.bot_moves.len() / 2, "{used:?}");
}

/// A bot with one thread and three hours on its clock, which is thinking about its first game.
async fn deep_in_thought() -> (Rig, String) {
    let toml = "engine.max_move_time = 3600000\nengine.book = false";
    let rig = Rig::start(toml).await;
    let id = rig.start_game(
        guest()
            .fen(CHECK_OR_NOT)
            .moves("a2a3 a7a6")
            .color(Color::White)
            .clock(10_800, 60),
    );
    rig.seat(&id).play("b2b3").unwrap();
    rig.sees("a search", |bot| {
        bot.games.iter().any(|game| game.thinking.is_some())
    })
    .await;
    (rig, id)
}

/// After `d1h5`, Black's only move is `g7g6`.
const CHECK_OR_NOT: &str = "rnbqkbnr/ppppp1pp/5p2/8/4P3/8/PPPP1PPP/RNBQKBNR[] w KQkq - 0 1";

#[tokio::test]
async fn a_takeback_cancels_the_search() {
    let (rig, id) = deep_in_thought().await;
    rig.seat(&id).force_takeback(1).unwrap();
    rig.seat(&id).play("d1h5").unwrap();
    let game = answered(&rig, &id, 1).await;
    assert_eq!(game.referee.game().sans()[2..], ["Qh5+", "g6"]);
    rig.sees("no search", |bot| bot.searches == 0).await;
}

#[tokio::test]
async fn the_end_of_the_game_cancels_the_search() {
    let (rig, id) = deep_in_thought().await;
    rig.seat(&id).resign().unwrap();
    rig.sees("no search", |bot| bot.searches == 0 && bot.games.is_empty())
        .await;
    assert_eq!(arrivals(&rig, Endpoint::Move, &id), []);
}

#[tokio::test]
async fn a_panic_in_the_search_still_yields_a_legal_move() {
    let sandbox = sandbox().await;
    let bot = Bot::new(settings(&sandbox, "")).unwrap().timings(timings());
    let rig = Rig::run(
        &sandbox,
        bot.before_search(|_| panic!("a fault injected by the test")),
    );
    let id = join(&rig).await;
    exchange(&rig, &id).await;
    exchange(&rig, &id).await;
}

#[tokio::test]
async fn a_search_that_hangs_still_yields_a_legal_move() {
    let sandbox = sandbox().await;
    let (_release, held) = mpsc::channel::<()>();
    let held = Mutex::new(held);
    let bot = Bot::new(settings(&sandbox, "")).unwrap().timings(timings());
    let rig = Rig::run(
        &sandbox,
        bot.before_search(move |_| _ = held.lock().unwrap().recv()),
    );
    let id = join(&rig).await;
    exchange(&rig, &id).await;
    exchange(&rig, &id).await;
}
