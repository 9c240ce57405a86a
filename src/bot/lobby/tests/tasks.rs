use super::*;

fn listed(ids: &[&str]) -> Input {
    Input::Playing(Ok(ids
        .iter()
        .map(|id| from_value(game(id, "ann")).unwrap())
        .collect()))
}

#[test]
fn every_game_is_played_even_above_the_limit() {
    let mut desk = Desk::new(ONE_SLOT);
    assert_eq!(
        [desk.started("a", "ann"), desk.started("b", "bob")],
        ["play a", "play b"]
    );
    assert_eq!(desk.used(), 2);
}

#[test]
fn a_start_that_the_stream_drops_is_found_in_the_servers_list() {
    let mut desk = Desk::new("");
    desk.challenged("a", "ann");
    assert_eq!(desk.wait(), (2 * SECOND, "list".into()));
    assert_eq!(desk.input(listed(&["a"])), "play a, reopen");
    assert_eq!(desk.used(), 1);
}

#[test]
fn a_game_missing_from_the_list_is_checked_and_an_old_list_revives_none() {
    let mut desk = Desk::new("");
    desk.started("a", "ann");
    assert_eq!(desk.wait(), (60 * SECOND, "list".into()));
    assert_eq!(desk.input(listed(&[])), "recheck a");
    desk.ended("a", Exit::ForGood);
    assert_eq!(desk.input(listed(&["a"])), "");
}

#[test]
fn a_task_that_panics_is_started_again_but_not_for_ever() {
    let mut desk = Desk::new("");
    desk.started("a", "ann");
    let restarts =
        (0..10).take_while(|_| desk.ended("a", Exit::Panicked) + &desk.pass(SECOND) == "play a");
    assert_eq!(restarts.count(), 5);
    assert_eq!(desk.used(), 0);
    assert!(desk.input(listed(&["a"])).starts_with("play a"));
}

#[test]
fn dormant_and_correspondence_games_hold_no_slot_and_delay_no_stop() {
    let mut desk = Desk::new("");
    desk.started("a", "ann");
    desk.event(
        "gameStart",
        json!({"gameId": "b", "speed": "correspondence"}),
    );
    desk.input(Input::News("a".parse().unwrap(), News::Dormant(true)));
    assert_eq!(desk.used(), 0);
    assert_eq!(desk.input(Input::Stop), "exit");
}

#[test]
fn a_stop_takes_nothing_new_and_waits_for_what_has_been_accepted() {
    let mut desk = Desk::new(ONE_SLOT);
    desk.challenged("a", "ann");
    desk.challenged("b", "bob");
    assert_eq!(desk.input(Input::Stop), "decline b later");
    assert_eq!(desk.input(Input::ErrandDone(Ok(()))), "");
    assert_eq!(desk.started("a", "ann"), "play a");
    assert_eq!(desk.challenged("c", "cy"), "decline c later");
    desk.input(Input::ErrandDone(Ok(())));
    assert_eq!(desk.ended("a", Exit::ForGood), "exit");
}

#[test]
fn a_stop_leaves_the_arena_that_would_pair_us_again() {
    let mut desk = Desk::new("");
    desk.event("gameStart", json!({"gameId": "a", "tournamentId": "arena"}));
    assert_eq!(desk.input(Input::Stop), "leave arena");
}

#[test]
fn a_burst_of_starts_that_may_have_overflowed_the_stream_is_checked_soon() {
    let mut desk = Desk::new("");
    for number in 0..32 {
        desk.started(&format!("game{number}"), "ann");
    }
    assert_eq!(desk.wait(), (2 * SECOND, "list".into()));
}

#[test]
fn without_an_event_stream_games_are_looked_for_even_during_a_pause() {
    let mut desk = Desk::new("");
    desk.paused_until = desk.now + 60 * SECOND;
    desk.input(Input::Disconnected);
    assert_eq!(desk.wait(), (10 * SECOND, "list".into()));
}

#[test]
fn a_stop_does_not_repeat_an_accept_that_never_arrived() {
    let mut desk = Desk::new("");
    desk.challenged("a", "ann");
    desk.accept_fails("a", Error::Unreachable(String::new()));
    assert_eq!(desk.input(Input::Stop), "exit");
}
