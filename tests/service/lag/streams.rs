//! The races and silences of a game's stream.

use dropmate::sandbox::{Endpoint, Fault, StreamFault, StreamTarget};
use tokio::time::sleep;

use super::*;

#[tokio::test]
async fn a_game_state_that_comes_before_an_older_game_full_is_answered() {
    let (sandbox, _home, _bot) = online("engine.max_move_time = 50").await;
    for reopening in [false, true] {
        let race = || {
            sandbox.inject(
                Endpoint::GameStream,
                Fault::MoveBeforeGameFull("b8c6".into()),
                1,
            )
        };
        if !reopening {
            race();
        }
        let id = start(&sandbox, under_way("Ann")).await;
        if reopening {
            race();
            sandbox.disturb(StreamTarget::Game(&id), StreamFault::End);
        }
        let game = sandbox.moved(&id, 1).await;
        assert_eq!(game.stream_opens, 1 + usize::from(reopening));
    }
}

#[tokio::test]
async fn a_move_that_reaches_neither_stream_is_found_before_the_flag_falls() {
    let (sandbox, _home, _bot) = online("").await;
    let id = start(&sandbox, under_way("Ann")).await;
    sandbox.seat(&id).set_bot_clock(15 * SECOND).unwrap();
    sandbox.inject(Endpoint::GameStream, Fault::MoveInGap("b8c6".into()), 1);
    sandbox.disturb(StreamTarget::Game(&id), StreamFault::End);
    assert_eq!(sandbox.moved(&id, 1).await.blind_moves, [""; 0]);
}

#[tokio::test]
async fn a_countdown_that_stops_is_not_claimed_on_but_one_that_reaches_0_is() {
    let (sandbox, _home, _bot) = online("").await;
    let id = start(&sandbox, under_way("Ann")).await;
    let seat = sandbox.seat(&id);
    seat.leave(8 * SECOND).unwrap();
    seat.come_back().unwrap();
    sleep(11 * SECOND).await;
    assert_eq!(
        sandbox.read(|record| record.count(Endpoint::ClaimVictory)),
        0
    );
    seat.leave(SECOND).unwrap();
    let referee = sandbox.finished(&id).await.referee;
    assert_eq!(
        (referee.status(), referee.winner()),
        (Status::Timeout, Some(Color::White))
    );
}

#[tokio::test]
async fn nothing_is_sent_while_the_opponent_opens_its_stream() {
    let (sandbox, _home, _bot) = online("engine.max_move_time = 10").await;
    let id = sandbox.challenge(guest("Ann").opponent_gap(SECOND / 2));
    let game = sandbox.moved(&id, 1).await;
    assert!(game.first_command_after >= Some(SECOND) && !game.opponent_missed_move);
    sandbox
        .game(&id, "the greeting", |game| !game.chat.is_empty())
        .await;
}

#[tokio::test]
async fn a_running_clock_goes_before_a_hundred_idle_correspondence_games() {
    let sandbox = sandbox_with(Options::default()).await;
    let idle = |n: u32| {
        let terms = under_way(&format!("Penpal{n}"));
        sandbox.start_game(if n.is_multiple_of(2) {
            terms.days(3)
        } else {
            terms.unlimited()
        })
    };
    (0..100).for_each(|n| drop(idle(n)));
    // The sandbox replays games in the order of their ids.
    let running = guest("Ann").clock(600, 0).moves("e2e4 e7e5").id("zzzzzzzz");
    let id = sandbox.start_game(running);
    let home = home(&sandbox, "engine.max_move_time = 10");
    let _bot = home.spawn(&["run"]);
    let opens = || sandbox.read(|record| record.count(Endpoint::GameStream));
    sandbox.moved(&id, 1).await;
    assert!(opens() < 20, "{} streams went before the move", opens());
    assert_no_429(&sandbox);
}
