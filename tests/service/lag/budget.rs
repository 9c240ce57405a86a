//! One budget pays for every request.

use dropmate::sandbox::{ChallengeStatus, Endpoint, Fault, Opponent, StreamFault, StreamTarget};
use futures::future::join_all;
use tokio::time::sleep;

use super::*;
use crate::harness::{LOCKED, play_until};

#[tokio::test]
async fn four_games_with_3_s_left_against_slow_thinkers_need_few_requests() {
    let (sandbox, _home, _bot) = online("challenge.concurrency = 4").await;
    let mut ids = Vec::new();
    for name in ["Ann", "Bob", "Cy", "Di"] {
        let terms = under_way(name).opponent(Opponent::Random).think(8 * SECOND);
        let id = start(&sandbox, terms).await;
        sandbox.seat(&id).set_bot_clock(3 * SECOND).unwrap();
        ids.push(id);
    }
    let (before, began) = (
        sandbox.read(|record| record.requests.len()),
        std::time::Instant::now(),
    );
    for id in &ids {
        assert_eq!(sandbox.moved(id, 2).await.stream_opens, 1);
    }
    let requests = sandbox.read(|record| record.requests.len()) - before;
    let a_minute = 60.0 * requests as f64 / began.elapsed().as_secs_f64();
    assert!(a_minute <= 135.0, "{a_minute:.0} requests a minute");
    assert_no_429(&sandbox);
}

#[tokio::test]
async fn a_429_for_new_streams_is_not_hammered_whether_the_old_one_lives_or_not() {
    let (sandbox, _home, _bot) = online("").await;
    let id = start(&sandbox, under_way("Ann")).await;
    let opens = || sandbox.read(|record| record.count(Endpoint::GameStream));
    sandbox.inject(Endpoint::GameStream, Fault::TooManyRequests(None), 1000);
    sandbox.seat(&id).set_bot_clock(10 * SECOND).unwrap();
    sleep(8 * SECOND).await;
    sandbox.seat(&id).play("b8c6").unwrap();
    sandbox.moved(&id, 1).await;
    assert_eq!(opens(), 1, "a healthy stream was reopened");

    sandbox.disturb(StreamTarget::Game(&id), StreamFault::End);
    sleep(6 * SECOND).await;
    let retries = opens() - 1;
    assert!(retries <= 8, "{retries} opens in 6 s");
    sandbox.clear_faults();
    sandbox.joined(&id).await;
}

#[tokio::test]
#[ignore = "plays for 40 s"]
async fn two_bullet_games_earn_no_429_and_two_more_have_to_wait() {
    const MOVES: usize = 45;
    let (sandbox, _home, _bot) = online("challenge.concurrency = 4").await;
    sandbox.set_lag(ROUND_TRIP);
    sandbox.set_handshake(2 * ROUND_TRIP);
    let bullet = |name| sandbox.challenge(guest(name).clock(30, 0).fen(LOCKED));
    let playing = ["Ann", "Bob"].map(bullet);
    for id in &playing {
        sandbox.joined(id).await;
    }
    let waiting = ["Cy", "Di"].map(bullet);
    let think = Duration::from_millis(200);
    for game in join_all(
        playing
            .iter()
            .map(|id| play_until(&sandbox, id, MOVES, think)),
    )
    .await
    {
        assert_no_flag(&game);
        assert_eq!(game.bot_moves.len(), MOVES);
    }
    for id in &waiting {
        let challenge = sandbox.read(|record| record.challenges[id].clone());
        let put_off = challenge.decline_reason.as_deref() == Some("later");
        assert!(
            put_off || challenge.status == ChallengeStatus::Pending,
            "{:?}",
            challenge.status
        );
        sandbox.cancel(id);
    }

    // Challenges are accepted again once slots are free.
    for id in &playing {
        sandbox.seat(id).resign().unwrap();
    }
    sandbox.joined(&bullet("Ed")).await;
    assert_no_429(&sandbox);
}

#[tokio::test]
async fn the_greeting_and_answers_arrive_in_fast_play() {
    let (sandbox, _home, _bot) = online("engine.max_move_time = '5ms'").await;
    let endless = |name| guest(name).clock(180, 0).fen(LOCKED);
    let first = start(&sandbox, endless("Ann")).await;
    // Instant moves use up the burst.
    play_until(&sandbox, &first, 20, Duration::ZERO).await;
    let second = start(&sandbox, endless("Bob")).await;
    sandbox.seat(&first).chat("!name").unwrap();

    let said = |id: &str, text: &'static str| {
        let id = id.to_owned();
        move |record: &dropmate::sandbox::Record| {
            record.games[&id]
                .bot_chat()
                .any(|line| line.text.contains(text))
        }
    };
    let (greeted, answered) = (said(&second, "Hi Bob"), said(&first, "dropmate"));
    let fast_play =
        join_all([&first, &second].map(|id| play_until(&sandbox, id, 60, Duration::ZERO)));
    tokio::select! {
        () = sandbox.wait("both lines", |record| greeted(record) && answered(record)) => {}
        _ = fast_play => panic!("greeted, answered: {:?}", sandbox.read(|record| (greeted(record), answered(record)))),
    }
    assert_no_429(&sandbox);
}
