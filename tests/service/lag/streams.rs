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
        assert!(game.bot_moves[0].delay < 5 * SECOND, "{:?}", game.bot_moves);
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
