use super::*;
use crate::engine::Level;

#[test]
fn an_accepted_challenge_holds_its_slot_and_the_queue_serves_humans_first() {
    let mut desk = Desk::new(ONE_SLOT);
    assert_eq!(desk.challenged("a", "ann"), "accept a");
    assert_eq!(
        desk.challenged("b", "bot1") + &desk.challenged("c", "cy"),
        ""
    );
    assert_eq!(desk.started("a", "ann"), "play a");
    assert_eq!(desk.used(), 1);
    assert_eq!(desk.ended("a", Exit::ForGood), "accept c");
}

#[test]
fn repeated_events_change_nothing() {
    let mut desk = Desk::new("challenge.accept_bot = false");
    assert_eq!(desk.challenged("a", "ann"), "accept a");
    assert_eq!(desk.challenged("b", "bot1"), "decline b noBot");
    desk.input(Input::ErrandDone(Ok(())));
    assert_eq!(
        desk.challenged("a", "ann") + &desk.challenged("b", "bot1"),
        ""
    );
    assert_eq!(
        desk.started("a", "ann") + &desk.started("a", "ann"),
        "play a"
    );
    desk.ended("a", Exit::ForGood);
    desk.input(Input::Connected);
    assert_eq!(desk.started("a", "ann") + &desk.challenged("a", "ann"), "");
    assert_eq!(desk.used(), 0);
}

#[test]
fn a_challenge_that_comes_to_nothing_frees_its_slot_within_30_s() {
    let mut desk = Desk::new(ONE_SLOT);
    desk.challenged("a", "ann");
    desk.challenged("b", "bob");
    assert_eq!(desk.pass(30 * SECOND), "accept b");
}

#[test]
fn a_game_under_another_id_takes_over_the_slot() {
    let mut desk = Desk::new("");
    desk.challenged("a", "ann");
    desk.started("other", "ann");
    assert_eq!(desk.used(), 1);
}

#[test]
fn an_accept_in_doubt_is_repeated_and_keeps_its_slot() {
    let mut desk = Desk::new("");
    desk.challenged("a", "ann");
    desk.accept_fails("a", Error::TimedOut);
    assert_eq!(desk.pass(2 * SECOND), "accept a");
    desk.accept_fails("a", Error::NotFound(String::new()));
    assert_eq!(desk.used(), 1, "the first one may have started the game");

    desk.challenged("b", "bob");
    desk.accept_fails("b", Error::NotFound(String::new()));
    assert_eq!(desk.used(), 1);
}

#[test]
fn after_a_429_challenges_wait_out_the_pause() {
    let mut desk = Desk::new("");
    desk.challenged("a", "ann");
    desk.paused_until = desk.now + 60 * SECOND;
    assert_eq!(desk.accept_fails("a", rate_limited(None)), "");
    assert_eq!(desk.challenged("b", "bob") + &desk.pass(59 * SECOND), "");
    assert_eq!(desk.pass(SECOND), "accept a, accept b");
}

#[test]
fn the_daily_cap_turns_bots_away_and_no_one_else() {
    let mut desk = Desk::new("");
    desk.challenged("a", "bot1");
    assert_eq!(
        desk.accept_fails("a", rate_limited(Some("bot.vsBot.day"))),
        "decline a later"
    );
    desk.input(Input::ErrandDone(Ok(())));
    assert_eq!(desk.challenged("b", "bot2"), "decline b later");
    assert_eq!(desk.challenged("c", "cy"), "accept c");
    desk.pass(600 * SECOND);
    assert_eq!(desk.challenged("d", "bot2"), "accept d");
}

#[test]
fn a_new_stream_drops_queued_challenges_that_it_does_not_replay() {
    let mut desk = Desk::new(ONE_SLOT);
    desk.started("g", "gil");
    desk.challenged("a", "ann");
    desk.challenged("b", "bob");
    desk.input(Input::Disconnected);
    assert_eq!(
        desk.ended("g", Exit::ForGood) + &desk.input(Input::Connected),
        ""
    );
    assert_eq!(desk.challenged("b", "bob"), "accept b");
    desk.pass(2 * SECOND);
    assert_eq!(desk.lobby.queued(), []);
}

#[test]
fn new_settings_apply_to_the_queue() {
    let mut desk = Desk::new(ONE_SLOT);
    desk.started("g", "gil");
    desk.challenged("a", "ann");
    desk.challenged("b", "bob");
    desk.settings = Settings::with("challenge.concurrency = 3\nchallenge.block_list = ['ann']");
    assert_eq!(desk.input(Input::Reloaded), "accept b, decline a generic");
}

#[test]
fn declines_go_one_at_a_time_and_a_failed_one_is_repeated() {
    let mut desk = Desk::new("challenge.accept_bot = false");
    assert_eq!(
        desk.challenged("a", "bot1") + &desk.challenged("b", "bot2"),
        "decline a noBot"
    );
    desk.input(Input::ErrandDone(Err(Error::Server(503))));
    assert_eq!(desk.wait().1, "decline b noBot");
    assert_eq!(desk.input(Input::ErrandDone(Ok(()))), "decline a noBot");
}

#[test]
fn a_level_outlasts_a_rematch_but_not_a_fresh_challenge() {
    for (rematch_of, level) in [(json!("g"), 3), (Value::Null, 8)] {
        let mut desk = Desk::new("");
        let chosen = News::LevelChosen("ann".parse().unwrap(), Level::new(3).unwrap());
        desk.input(Input::News("g".parse().unwrap(), chosen));
        let mut again = challenge("a", "ann", "me");
        again["rematchOf"] = rematch_of;
        desk.event("challenge", again);
        let start = (desk.lobby.levels).at_start(&desk.settings.levels, false, true, Some("ann"));
        assert_eq!(start.get(), level);
    }
}
