//! Lag, short clocks and first moves. The margins are wide: the benchmark shows the tight cases.

use super::*;
use crate::harness::Rig;

/// Lets the bot choose its own thinking time.
const UNCAPPED: &str = "engine.max_move_time = 3600000\nengine.book = false\n";

#[tokio::test]
async fn the_measured_lag_follows_the_network() {
    let rig = Rig::start("").await;
    let id = rig.start_game(under_way());
    rig.joined(&id).await;
    rig.set_lag(millis(300));
    for _ in 0..4 {
        exchange(&rig, &id).await;
    }
    rig.sees("the lag", |bot| {
        bot.lag.is_some_and(|lag| lag >= millis(200))
    })
    .await;
}

#[tokio::test]
async fn a_clock_that_is_cut_short_is_obeyed() {
    let rig = Rig::start(UNCAPPED).await;
    let id = join(&rig).await;
    rig.seat(&id).set_bot_clock(millis(5000)).unwrap();
    for _ in 0..3 {
        exchange(&rig, &id).await;
    }
}

#[tokio::test]
async fn a_limit_of_zero_is_not_a_clock_of_zero() {
    let rig = Rig::start(UNCAPPED).await;
    rig.online().await;
    let id = rig.start_game(guest().moves("e2e4 e7e5").clock(0, 5));
    answered(&rig, &id, 1).await;
    let bot = rig
        .sees("the move", |bot| {
            bot.games.iter().any(|game| game.notes.len() == 3)
        })
        .await;
    assert!(bot.games[0].notes[2].depth.is_some(), "it did not think");
}

#[tokio::test]
async fn a_first_move_does_not_draw_on_a_long_clock() {
    let rig = Rig::start(UNCAPPED).await;
    let id = rig.start_game(guest().clock(10_800, 60).arena("arena001"));
    answered(&rig, &id, 1).await;
}

#[tokio::test]
async fn a_first_move_comes_before_a_near_expiration() {
    let rig = Rig::start(&format!("{UNCAPPED}engine.first_move_time = 1500")).await;
    rig.online().await;
    let id = rig.start_game(guest().arena("arena001").expiration(Some(millis(1450))));
    answered(&rig, &id, 1).await;
}
