//! 429s, and not causing them.

use dropmate::bot::Timings;
use dropmate::sandbox::{Fault, Opponent, Options, RequestLimit};

use super::*;
use crate::harness::{LOCKED, Rig, options, sandbox_with, timings};

#[tokio::test]
async fn a_429_on_chat_slows_chat_and_nothing_else() {
    let rig = Rig::timed(
        "",
        Timings {
            rate_limit_pause: NEVER,
            ..timings()
        },
    )
    .await;
    rig.inject(Endpoint::Chat, Fault::TooManyRequests(None), 1);
    let id = rig.start_game(guest());
    rig.sees("the 429", |bot| bot.counters.rate_limited > 0)
        .await;
    answered(&rig, &id, 1).await;
    let before = rig.read(|record| record.requests.len());
    rig.seat(&id).chat("!name").unwrap();
    let atomic = rig.challenge(guest().variant("atomic"));
    assert_ne!(verdict(&rig, &atomic).await, ChallengeStatus::Accepted);
    for _ in 0..3 {
        exchange(&rig, &id).await;
    }
    let since: Vec<_> = rig.read(|record| {
        record.requests[before..]
            .iter()
            .map(|request| request.endpoint)
            .collect()
    });
    assert!(!since.contains(&Endpoint::Chat), "{since:?}");
}

#[tokio::test]
async fn the_pause_lasts_as_long_as_the_reply_says() {
    let rig = Rig::timed(
        "",
        Timings {
            rate_limit_pause: millis(10),
            ..timings()
        },
    )
    .await;
    rig.inject(Endpoint::Accept, Fault::TooManyRequests(Some(2)), 1);
    let id = rig.challenge(guest());
    assert_eq!(verdict(&rig, &id).await, ChallengeStatus::Accepted);
    let tries = arrivals(&rig, Endpoint::Accept, &id);
    assert!(
        tries[1] - tries[0] >= millis(2000),
        "{:?}",
        tries[1] - tries[0]
    );
}

#[tokio::test]
async fn a_move_refused_with_429_is_retried_without_waiting_out_the_pause() {
    let rig = Rig::timed(
        "",
        Timings {
            rate_limit_pause: NEVER,
            ..timings()
        },
    )
    .await;
    let id = join(&rig).await;
    rig.inject(Endpoint::Move, Fault::TooManyRequests(None), 3);
    exchange(&rig, &id).await;
    let tries = arrivals(&rig, Endpoint::Move, &id);
    assert!(tries[3] - tries[2] >= timings().game_retry, "no back-off");
}

#[tokio::test]
async fn a_short_clock_outranks_retry_after() {
    let rig = Rig::start("").await;
    let id = rig.start_game(under_way().clock(30, 0));
    rig.inject(Endpoint::Move, Fault::TooManyRequests(Some(60)), 1);
    exchange(&rig, &id).await;
}

#[tokio::test]
async fn a_429_on_the_event_stream_is_waited_out() {
    let sandbox = sandbox_with(options()).await;
    sandbox.inject(Endpoint::EventStream, Fault::TooManyRequests(None), 1);
    let _rig = Rig::on(
        &sandbox,
        "",
        Timings {
            rate_limit_pause: millis(1000),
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
    assert!(opens[1] - opens[0] >= millis(1000));
}

/// Plays more instant moves than the proxy's burst allows.
#[tokio::test]
async fn a_run_of_instant_moves_is_paced_below_the_limit() {
    let request_limit = Some(RequestLimit::new(180, 20));
    let sandbox = sandbox_with(Options {
        request_limit,
        ..options()
    })
    .await;
    let _rig = Rig::on(
        &sandbox,
        "engine.max_move_time = '1ms'",
        Timings {
            request_limit: true,
            ..timings()
        },
    );
    let terms = guest().fen(LOCKED).opponent(Opponent::Random);
    let mut made = 0;
    while made < 30 {
        let id = sandbox.start_game(terms.clone());
        let done = |game: &GameRecord| !game.referee.is_live() || made + game.bot_moves.len() >= 30;
        made += sandbox
            .game(&id, "a run of moves", done)
            .await
            .bot_moves
            .len();
    }
    let refused = sandbox.read(|record| {
        record
            .requests_to(Endpoint::Move)
            .filter(|request| request.status == Some(429))
            .count()
    });
    assert_eq!(refused, 0);
}
