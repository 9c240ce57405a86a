use super::*;

/// A bot that has just challenged `bot1`, and has heard nothing of it yet.
pub(super) fn seeking() -> LobbyFixture {
    let mut bot = LobbyFixture::new("[matchmaking]\nenabled = true\nidle_time = 10");
    let (wait, actions) = bot.wait();
    assert!(actions == "bots" && wait > 10 * SECOND && wait < 13 * SECOND);
    assert_eq!(bot.input(online()), "challenge bot1");
    assert_eq!(bot.used(), 1);
    bot
}

pub(super) fn online() -> LobbyInput {
    let bot = json!({"id": "bot1", "perfs": {"crazyhouse": {"games": 9, "rating": 1500}}});
    LobbyInput::Bots(Ok(vec![from_value(bot).unwrap()]))
}

pub(super) fn created() -> LobbyInput {
    LobbyInput::Created(Ok(from_value(challenge("a", "me", "bot1")).unwrap()))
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
        let mut bot = seeking();
        let actions = order.map(|which| match which {
            0 => bot.input(created()),
            1 => bot.event("challenge", challenge("a", "me", "bot1")),
            _ => bot.started("a", "bot1"),
        });
        assert_eq!((actions.concat().as_str(), bot.used()), ("play a", 1));
        assert_eq!(bot.pass(60 * SECOND), "");
    }
}

#[test]
fn an_unanswered_challenge_is_cancelled_and_that_bot_is_left_in_peace() {
    let mut bot = seeking();
    bot.input(created());
    assert_eq!(bot.pass(20 * SECOND), "cancel a");
    bot.input(LobbyInput::OutboxReply(Ok(())));
    assert_eq!(bot.pass(3 * SECOND), "bots");
    assert_eq!((bot.input(online()).as_str(), bot.used()), ("", 0));
}

#[test]
fn a_decline_that_beats_the_reply_frees_the_slot() {
    let mut bot = seeking();
    bot.event("challengeDeclined", challenge("a", "me", "bot1"));
    bot.input(created());
    assert_eq!(bot.used(), 0);
}

#[test]
fn a_challenge_sent_by_another_program_holds_a_slot_and_is_never_answered() {
    let mut bot = LobbyFixture::new(ONE_SLOT);
    assert_eq!(bot.event("challenge", challenge("a", "me", "ann")), "");
    assert_eq!(bot.challenged("b", "bob"), "");
    assert_eq!(bot.pass(30 * SECOND), "cancel a");
    assert_eq!(bot.input(LobbyInput::OutboxReply(Ok(()))), "accept b");
}

#[test]
fn a_cancel_that_has_not_gone_out_is_dropped_when_the_game_starts() {
    let mut bot = LobbyFixture::new("");
    bot.event("challenge", challenge("a", "me", "ann"));
    bot.limit(RequestKind::Withdrawal);
    bot.pass(40 * SECOND);
    assert_eq!(bot.started("a", "ann") + &bot.pass(60 * SECOND), "play a");
}

#[test]
fn a_cancel_outlives_an_outage_and_holds_its_slot_until_it_has_arrived() {
    let mut bot = LobbyFixture::new("");
    bot.event("challenge", challenge("a", "me", "ann"));
    assert_eq!(bot.pass(28 * SECOND), "cancel a");
    for _ in 0..50 {
        bot.input(LobbyInput::OutboxReply(Err(Error::Unreachable(
            String::new(),
        ))));
        assert_eq!(
            (bot.pass(16 * SECOND).as_str(), bot.used()),
            ("cancel a", 1)
        );
    }
    bot.input(LobbyInput::OutboxReply(Ok(())));
    assert_eq!(bot.used(), 0);
}

#[test]
fn a_cancel_that_came_too_late_holds_its_slot_until_the_list_has_been_read() {
    let mut bot = LobbyFixture::new("");
    bot.event("challenge", challenge("a", "me", "ann"));
    bot.pass(28 * SECOND);
    bot.input(LobbyInput::OutboxReply(Err(Error::NotFound(String::new()))));
    let asked_before = bot.input(LobbyInput::GameList(Ok(Vec::new())));
    assert_eq!((asked_before.as_str(), bot.used()), ("list", 1));
    bot.input(LobbyInput::GameList(Ok(Vec::new())));
    assert_eq!(bot.used(), 0);
}

#[test]
fn our_second_challenge_to_a_player_takes_the_slot_of_the_first() {
    let mut bot = seeking();
    bot.input(created());
    bot.event("challenge", challenge("b", "me", "bot1"));
    bot.event("challenge", challenge("c", "me", "bot1"));
    assert_eq!(bot.used(), 1);
    assert_eq!(bot.pass(28 * SECOND), "cancel c");
    bot.input(LobbyInput::OutboxReply(Ok(())));
    assert_eq!(bot.pass(3 * SECOND), "bots");
    assert_eq!(bot.input(online()), "challenge bot1");
}

#[test]
fn a_game_from_the_first_of_two_challenges_leaves_the_second_its_slot() {
    let mut bot = LobbyFixture::new("");
    bot.event("challenge", challenge("a", "me", "ann"));
    bot.event("challenge", challenge("b", "me", "ann"));
    bot.started("a", "ann");
    assert_eq!(
        (bot.used(), bot.pass(28 * SECOND).as_str()),
        (2, "cancel b")
    );
}
