//! Streams that end, break, fall silent, repeat themselves or cannot be opened.

use dropmate::bot::Timings;
use dropmate::sandbox::{Fault, Options, Quota, Quotas, StreamFault, StreamTarget};

use super::*;
use crate::harness::{Rig, options, sandbox, sandbox_with, timings};

const DEATHS: [StreamFault; 3] = [StreamFault::End, StreamFault::Break, StreamFault::Silence];

fn impatient() -> Timings {
    Timings {
        silence: millis(1000),
        request_timeout: millis(1000),
        ..timings()
    }
}

#[tokio::test]
async fn a_dead_event_stream_is_reopened_and_what_it_missed_is_answered() {
    let rig = Rig::timed("challenge.concurrency = 3", impatient()).await;
    for fault in DEATHS {
        rig.online().await;
        assert!(rig.disturb(StreamTarget::Events, fault));
        let id = rig.challenge(guest());
        answered(&rig, &id, 1).await;
    }
    assert!(rig.read(|record| record.count(Endpoint::EventStream)) >= 4);
}

#[tokio::test]
async fn a_dead_game_stream_is_reopened_and_the_missed_move_is_answered() {
    let rig = Rig::timed("", impatient()).await;
    for fault in DEATHS {
        let id = join(&rig).await;
        assert!(rig.disturb(StreamTarget::Game(&id), fault));
        exchange(&rig, &id).await;
        assert!(arrivals(&rig, Endpoint::GameStream, &id).len() >= 2);
    }
}

#[tokio::test]
async fn a_game_that_ended_behind_dead_streams_is_let_go() {
    let rig = Rig::timed("", impatient()).await;
    let id = join(&rig).await;
    rig.sees("the game", |bot| bot.slots.used == 1).await;
    rig.disturb(StreamTarget::Events, StreamFault::Silence);
    rig.disturb(StreamTarget::Game(&id), StreamFault::Silence);
    rig.seat(&id).resign().unwrap();
    let bot = rig
        .sees("a free slot", |bot| {
            bot.slots.used == 0 && !bot.finished.is_empty()
        })
        .await;
    assert_eq!(bot.finished[0].winner, Some(Color::White));
}

#[tokio::test]
async fn a_short_clock_does_not_wait_out_the_silence() {
    let rig = Rig::start("").await;
    let id = join(&rig).await;
    rig.seat(&id).set_bot_clock(millis(9000)).unwrap();
    rig.disturb(StreamTarget::Game(&id), StreamFault::Silence);
    exchange(&rig, &id).await;
}

#[tokio::test]
async fn a_move_without_an_echo_reopens_the_stream() {
    let rig = Rig::start("").await;
    let id = join(&rig).await;
    reply(&rig, &id);
    rig.disturb(StreamTarget::Game(&id), StreamFault::Silence);
    answered(&rig, &id, 1).await;
    exchange(&rig, &id).await;
}

#[tokio::test]
async fn a_game_stream_that_will_not_open_is_tried_until_it_does() {
    let rig = Rig::start("").await;
    for fault in [
        Fault::Page(502),
        Fault::Cut,
        Fault::Hang,
        Fault::TooManyRequests(None),
        Fault::Page(200),
    ] {
        rig.inject(Endpoint::GameStream, fault, 1);
    }
    let id = rig.start_game(guest());
    answered(&rig, &id, 1).await;
    assert!(arrivals(&rig, Endpoint::GameStream, &id).len() >= 6);
}

#[tokio::test]
async fn the_event_stream_backs_off_while_it_fails() {
    let sandbox = sandbox().await;
    sandbox.inject(Endpoint::EventStream, Fault::Page(503), 6);
    let _rig = Rig::on(
        &sandbox,
        "",
        Timings {
            event_retry: millis(40),
            event_retry_max: NEVER,
            ..timings()
        },
    );
    sandbox.online().await;
    let opens: Vec<_> = sandbox.read(|record| {
        record
            .requests_to(Endpoint::EventStream)
            .map(|open| open.at)
            .collect()
    });
    assert!(
        opens[6] - opens[5] > millis(8 * 40),
        "{:?}",
        opens[6] - opens[5]
    );
}

#[tokio::test]
async fn a_stream_that_keeps_ending_stays_inside_the_budget_of_opens() {
    const FASTER: u32 = 200;
    let real = Timings::default();
    let scaled = Timings {
        event_retry: real.event_retry / FASTER,
        event_retry_max: real.event_retry_max / FASTER,
        event_open_interval: real.event_open_interval / FASTER,
        ..timings()
    };
    let event_streams = Quota::new(30, Duration::from_secs(600) / FASTER);
    let sandbox = sandbox_with(Options {
        quotas: Quotas {
            event_streams,
            ..Quotas::default()
        },
        ..options()
    })
    .await;
    let _rig = Rig::on(&sandbox, "", scaled);
    for _ in 0..35 {
        sandbox.online().await;
        sandbox.disturb(StreamTarget::Events, StreamFault::End);
    }
    assert_eq!(
        sandbox.read(|record| record.count(Endpoint::EventStream)),
        35,
        "some were refused"
    );
}

#[tokio::test]
async fn replayed_and_repeated_events_change_nothing() {
    let rig = Rig::timed(
        "",
        Timings {
            game_timeout: NEVER,
            echo_wait: NEVER,
            ..timings()
        },
    )
    .await;
    rig.online().await;
    let id = rig.challenge(guest());
    rig.disturb(StreamTarget::Events, StreamFault::Repeat);
    answered(&rig, &id, 1).await;
    rig.disturb(StreamTarget::Events, StreamFault::Repeat);
    rig.disturb(StreamTarget::Events, StreamFault::End);
    catch_up(&rig).await;
    reply(&rig, &id);
    rig.disturb(StreamTarget::Game(&id), StreamFault::Repeat);
    answered(&rig, &id, 2).await;
    rig.disturb(StreamTarget::Game(&id), StreamFault::Repeat);
    let game = exchange(&rig, &id).await;

    let counts = [Endpoint::Accept, Endpoint::GameStream, Endpoint::Move]
        .map(|endpoint| arrivals(&rig, endpoint, &id).len());
    assert_eq!(counts, [1, 1, 3]);
    assert!(game.bot_chat().filter(|line| line.room == "player").count() <= 1);
    assert_eq!(rig.watch.snapshot().slots.used, 1);
}

#[tokio::test]
async fn a_game_whose_start_was_dropped_is_found() {
    let rig = Rig::timed(
        "",
        Timings {
            reconcile: millis(300),
            ..timings()
        },
    )
    .await;
    rig.online().await;
    rig.disturb(StreamTarget::Events, StreamFault::SkipLine);
    let id = rig.start_game(guest());
    answered(&rig, &id, 1).await;
    assert!(rig.read(|record| record.count(Endpoint::Playing)) > 0);
}

#[tokio::test]
async fn a_server_that_is_down_at_start_up_is_waited_for() {
    let sandbox = sandbox().await;
    sandbox.go_down();
    for fault in [Fault::Page(502), Fault::Cut, Fault::Page(200)] {
        sandbox.inject(Endpoint::Account, fault, 1);
    }
    let rig = Rig::on(&sandbox, "", timings());
    let id = sandbox.challenge(guest());
    // The length of the outage, not a wait for the bot.
    tokio::time::sleep(millis(300)).await;
    assert!(!rig.watch.snapshot().connected);
    sandbox.come_up();
    answered(&sandbox, &id, 1).await;
}

#[tokio::test]
async fn games_survive_a_server_restart() {
    let rig = Rig::start("").await;
    let ids = [join(&rig).await, join(&rig).await];
    rig.sees("the connection", |bot| bot.connected).await;
    rig.go_down();
    rig.sees("the outage", |bot| !bot.connected).await;
    ids.iter().for_each(|id| reply(&rig, id));
    rig.come_up();
    for id in &ids {
        answered(&rig, id, 1).await;
    }
    rig.sees("the connection", |bot| bot.connected && bot.slots.used == 2)
        .await;
}
