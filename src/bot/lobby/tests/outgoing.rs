use super::*;

/// A bot that has just challenged `bot1`, and has heard nothing of it yet.
fn seeking() -> Desk {
    let mut desk = Desk::new("[matchmaking]\nenabled = true\nidle_time = 10");
    assert_eq!(desk.wait(), (10 * SECOND, "bots".into()));
    assert_eq!(desk.input(online()), "challenge bot1");
    assert_eq!(desk.used(), 1);
    desk
}

fn online() -> Input {
    let bot = json!({"id": "bot1", "perfs": {"crazyhouse": {"games": 9, "rating": 1500}}});
    Input::Bots(Ok(vec![from_value(bot).unwrap()]))
}

fn created() -> Input {
    Input::Created(Ok(from_value(challenge("a", "me", "bot1")).unwrap()))
}

#[test]
fn reply_echo_and_game_may_come_in_any_order() {
    for order in [
        [0, 1, 2],
        [0, 2, 1],
        [1, 0, 2],
        [1, 2, 0],
        [2, 0, 1],
        [2, 1, 0],
    ] {
        let mut desk = seeking();
        let actions = order.map(|which| match which {
            0 => desk.input(created()),
            1 => desk.event("challenge", challenge("a", "me", "bot1")),
            _ => desk.started("a", "bot1"),
        });
        assert_eq!((actions.concat().as_str(), desk.used()), ("play a", 1));
        assert_eq!(desk.pass(60 * SECOND), "");
    }
}

#[test]
fn an_unanswered_challenge_is_cancelled_and_that_bot_is_left_in_peace() {
    let mut desk = seeking();
    desk.input(created());
    assert_eq!(desk.pass(20 * SECOND), "bots, cancel a");
    assert_eq!((desk.input(online()).as_str(), desk.used()), ("", 0));
}

#[test]
fn a_decline_that_beats_the_reply_frees_the_slot() {
    let mut desk = seeking();
    desk.event("challengeDeclined", challenge("a", "me", "bot1"));
    desk.input(created());
    assert_eq!(desk.used(), 0);
}

#[test]
fn a_challenge_sent_by_another_program_holds_a_slot_and_is_never_answered() {
    let mut desk = Desk::new(ONE_SLOT);
    assert_eq!(desk.event("challenge", challenge("a", "me", "ann")), "");
    assert_eq!(desk.challenged("b", "bob"), "");
    assert_eq!(desk.pass(30 * SECOND), "accept b, cancel a");
}

#[test]
fn a_cancel_that_has_not_gone_out_is_dropped_when_the_game_starts() {
    let mut desk = Desk::new("");
    desk.event("challenge", challenge("a", "me", "ann"));
    desk.paused_until = desk.now + 60 * SECOND;
    desk.pass(40 * SECOND);
    assert_eq!(desk.started("a", "ann") + &desk.pass(60 * SECOND), "play a");
}
