use super::outgoing::{created, online, seeking};
use super::*;
use crate::policy::controls::Controls;

pub(super) fn controls(paused: bool, blocked: &[&str]) -> LobbyInput {
    let blocked = blocked.iter().map(|name| name.parse().unwrap()).collect();
    LobbyInput::Controls(Controls {
        paused,
        blocked,
        ..Controls::default()
    })
}

fn done() -> LobbyInput {
    LobbyInput::OutboxReply(Ok(()))
}

#[test]
fn a_pause_declines_the_queue_and_newcomers_with_later_and_keeps_the_running_game() {
    let mut bot = LobbyFixture::new(ONE_SLOT);
    bot.started("g", "gil");
    bot.challenged("a", "ann");
    assert_eq!(bot.input(controls(true, &[])), "decline a later");
    assert_eq!((bot.input(done()).as_str(), bot.used()), ("", 1));
    assert_eq!(bot.ended("g", GameExit::Finished), "");
    assert_eq!(bot.challenged("b", "bob"), "decline b later");
    bot.input(controls(false, &[]));
    assert_eq!(bot.challenged("c", "bob"), "accept c");
}

#[test]
fn a_block_declines_that_user_alone_whatever_the_terms() {
    let mut bot = LobbyFixture::new("challenge = { concurrency = 1, accept_bot = false }");
    bot.started("g", "gil");
    bot.challenged("a", "ann");
    bot.challenged("b", "bob");
    assert_eq!(
        bot.input(controls(false, &["ann", "bot1"])),
        "decline a generic"
    );
    assert_eq!(bot.input(done()), "");
    assert_eq!(bot.challenged("c", "bot1"), "decline c generic");
    assert_eq!(bot.ended("g", GameExit::Finished), "accept b");
}

#[test]
fn an_accept_that_did_not_arrive_is_not_repeated_after_a_pause_or_a_block() {
    for error in [|| rate_limited(None), || Error::Unreachable(String::new())] {
        for (paused, decline) in [(true, "decline a later"), (false, "decline a generic")] {
            let mut bot = LobbyFixture::new("");
            assert_eq!(bot.challenged("a", "ann"), "accept a");
            bot.input(controls(paused, &[if paused { "bob" } else { "ann" }]));
            assert_eq!(bot.accept_fails("a", error()), decline);
            assert_eq!(bot.input(done()), "");
            assert_eq!((bot.pass(60 * SECOND).as_str(), bot.used()), ("", 0));
        }
    }
}

#[test]
fn a_pause_cancels_matchmakings_challenge_and_holds_nothing_against_its_recipient() {
    let mut bot = seeking();
    assert_eq!(
        bot.input(controls(true, &[])),
        "",
        "its id is not known yet"
    );
    assert_eq!(bot.input(created()), "cancel a");
    assert_eq!(bot.input(done()) + &bot.pass(600 * SECOND), "");
    assert_eq!(
        bot.input(controls(false, &[])) + &bot.pass(3 * SECOND),
        "bots"
    );
    assert_eq!(bot.input(online()), "challenge bot1");
}

#[test]
fn matchmaking_drops_and_then_avoids_a_blocked_bot() {
    let mut bot = seeking();
    bot.input(created());
    assert_eq!(bot.input(controls(false, &["bot2"])), "");
    assert_eq!(bot.input(controls(false, &["bot1"])), "cancel a");
    assert_eq!(bot.input(done()) + &bot.pass(60 * SECOND), "bots");
    assert_eq!(bot.input(online()), "");
}

#[test]
fn a_challenge_sent_by_hand_is_played_during_a_pause() {
    let mut bot = LobbyFixture::new("");
    bot.input(controls(true, &["ann"]));
    assert_eq!(bot.event("challenge", challenge("a", "me", "ann")), "");
    assert_eq!(bot.started("a", "ann"), "play a");
}

#[test]
fn a_pause_leaves_the_arenas_and_after_it_they_may_be_joined_again() {
    let mut bot = LobbyFixture::new("");
    let paired = |id| json!({"gameId": id, "tournamentId": "seen"});
    let stored = || LobbyInput::Arenas(vec!["joined".parse().unwrap()]);
    bot.event("gameStart", paired("a"));
    assert_eq!(bot.input(controls(true, &[])), "leave seen");
    assert_eq!(bot.input(done()), "forget seen");
    assert_eq!(bot.input(stored()), "leave joined");
    assert_eq!(bot.input(done()), "forget joined");
    bot.input(controls(false, &[]));
    assert_eq!(bot.input(stored()), "");
    assert_eq!(bot.event("gameStart", paired("b")), "play b");
    assert_eq!(bot.stop(), "leave seen");
}

#[test]
fn resuming_does_not_undo_a_stop() {
    let mut bot = LobbyFixture::new("");
    bot.started("g", "gil");
    bot.input(controls(true, &[]));
    bot.stop();
    bot.input(controls(false, &[]));
    let paired = json!({"gameId": "b", "tournamentId": "arena"});
    assert_eq!(bot.event("gameStart", paired), "play b, leave arena");
    bot.input(done());
    assert_eq!(bot.challenged("a", "ann"), "decline a later");
}
