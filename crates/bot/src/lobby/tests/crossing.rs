//! Our challenge `a` and the other bot's challenge `b` are open at the same time.

use super::*;

const LADDER: &str = "challenge = { concurrency = 1, max_simultaneous_games_per_user = 1 }";
const SETTINGS: [&str; 3] = ["", LADDER, "challenge.queue_size = 0"];

/// One rival's id sorts before ours, and the other's after it.
const RIVALS: [&str; 2] = ["bot1", "zbot"];

fn online(rival: &str) -> LobbyInput {
    let bot = json!({"id": rival, "perfs": {"crazyhouse": {"games": 9, "rating": 1500}}});
    LobbyInput::Bots(Ok(vec![from_value(bot).unwrap()]))
}

/// For each of the settings and rivals, a bot that has just challenged the rival.
fn cases() -> impl Iterator<Item = (LobbyFixture, &'static str)> {
    let seeking = |toml: &str, rival| {
        let matchmaking = "matchmaking = { enabled = true, idle_time = 10, answer_time = 1 }";
        let mut bot = LobbyFixture::new(&format!("{toml}\n{matchmaking}"));
        assert_eq!(bot.wait().1, "bots");
        bot.input(online(rival));
        bot.event("challenge", challenge("a", "me", rival));
        (bot, rival)
    };
    (SETTINGS.into_iter()).flat_map(move |toml| RIVALS.map(|rival| seeking(toml, rival)))
}

fn declines_later(bot: &mut LobbyFixture, rival: &str) -> String {
    let mut declined = challenge("a", "me", rival);
    declined["declineReasonKey"] = "later".into();
    bot.event("challengeDeclined", declined)
}

#[track_caller]
fn assert_asks_again(bot: &mut LobbyFixture, rival: &str) {
    assert_eq!(bot.pass(20 * SECOND), "bots");
    assert_eq!(bot.input(online(rival)), format!("challenge {rival}"));
}

#[test]
fn if_they_accept_ours_theirs_is_declined_whichever_we_hear_of_first() {
    for (mut bot, rival) in cases() {
        assert_eq!(bot.challenged("b", rival), "");
        assert_eq!(bot.started("a", rival), "play a, decline b later");
    }
    for (mut bot, rival) in cases() {
        bot.started("a", rival);
        assert_eq!(bot.challenged("b", rival), "decline b later");
    }
}

#[test]
fn if_they_decline_ours_theirs_is_accepted_and_they_are_asked_again() {
    for decline_comes_first in [false, true] {
        for (mut bot, rival) in cases() {
            let actions = if decline_comes_first {
                declines_later(&mut bot, rival) + &bot.challenged("b", rival)
            } else {
                bot.challenged("b", rival) + &declines_later(&mut bot, rival)
            };
            assert_eq!(actions, "accept b");
            bot.started("b", rival);
            bot.ended("b", GameExit::Finished);
            assert_asks_again(&mut bot, rival);
        }
    }
}

#[test]
fn if_they_wait_too_the_first_id_declines_and_neither_cancels() {
    for (mut bot, rival) in cases() {
        bot.challenged("b", rival);
        let expected = if "me" < rival { "decline b later" } else { "" };
        assert_eq!(bot.pass(10 * SECOND), expected);
    }
}

#[test]
fn if_they_never_answer_theirs_is_accepted_only_once_ours_is_cancelled() {
    for (mut bot, rival) in cases().filter(|(_, rival)| *rival < "me") {
        bot.challenged("b", rival);
        assert_eq!(bot.pass(20 * SECOND), "cancel a");
        assert_eq!(bot.input(LobbyInput::OutboxReply(Ok(()))), "accept b");
        bot.event("challengeCanceled", challenge("b", rival, "me"));
        assert_asks_again(&mut bot, rival);
    }
}

#[test]
fn ours_is_cancelled_in_time_for_theirs_however_long_we_would_wait_for_an_answer() {
    let mut bot =
        LobbyFixture::new("matchmaking = { enabled = true, idle_time = 10, answer_time = 25 }");
    assert_eq!(bot.wait().1, "bots");
    bot.input(online("bot1"));
    bot.event("challenge", challenge("a", "me", "bot1"));
    bot.challenged("b", "bot1");
    assert_eq!(bot.pass(15 * SECOND), "cancel a");
}

#[test]
fn a_crossed_challenge_that_is_withdrawn_is_not_accepted() {
    for (mut bot, rival) in cases() {
        bot.challenged("b", rival);
        bot.event("challengeCanceled", challenge("b", rival, "me"));
        assert_eq!(declines_later(&mut bot, rival), "");
    }
}
