use super::*;

const WAITING: &str = "e2e4 e7e5 g1f3";

#[test]
fn a_repeated_state_changes_nothing() {
    let mut desk = Desk::at(OPENED, "");
    assert_eq!(desk.state(OPENED), "");
    desk.finds("g1f3", 0);
    assert_eq!(desk.state(OPENED), "");
    assert_eq!(desk.line(json!({"type": "confetti"})), "");
}

#[test]
fn a_stream_that_ends_is_reopened_at_once_and_then_with_a_back_off() {
    let mut desk = Desk::at(WAITING, "");
    assert_eq!(desk.input(Input::StreamLost(None)), "open");
    for expected in [100, 200, 400, 800] {
        assert_eq!(desk.input(Input::OpenFailed(Error::Server(503))), "");
        assert_eq!(desk.wait(false), (expected * MS, "open".into()));
    }
    assert_eq!(desk.open("e2e4 e7e5 g1f3 b8c6"), "think");
}

#[test]
fn a_stream_that_always_ends_at_once_is_not_polled() {
    let mut desk = Desk::at(WAITING, "");
    let start = desk.now;
    for _ in 0..10 {
        if desk.input(Input::StreamLost(None)).is_empty() {
            desk.wait(false);
        }
        desk.open(WAITING);
    }
    assert!(desk.now - start > 10 * SECOND);
}

#[test]
fn silence_is_borne_for_16_s_and_less_on_a_short_clock_even_with_keep_alives() {
    for (clock, alive, wait) in [
        (600_000, false, 16_000),
        (600_000, true, 150_000),
        (4000, true, 1000),
    ] {
        let mut desk = Desk::new("");
        desk.set("wtime", clock);
        desk.open(WAITING);
        assert_eq!(desk.wait(alive), (wait * MS, "open".into()));
    }
}

#[test]
fn a_takeback_cancels_the_search_and_is_believed_from_a_new_stream() {
    let mut desk = Desk::at("e2e4 e7e5 g1f3 b8c6", "");
    let late = Finding::Done(desk.report("d2d4", 0));
    assert_eq!(desk.state(OPENED), "cancel, open");
    assert_eq!(desk.found(late), "");
    assert_eq!(desk.open(OPENED), "think");
    assert_eq!(desk.search.unwrap().1.game.moves().len(), 2);
}

#[test]
fn an_old_state_sent_again_does_not_make_us_move_twice() {
    let mut desk = Desk::posting();
    desk.state(WAITING);
    desk.now += MS;
    assert_eq!(desk.state(OPENED), "open");
    assert_eq!(desk.open(WAITING), "");
}

#[test]
fn a_new_stream_that_the_old_one_has_overtaken_is_not_a_takeback() {
    let mut desk = Desk::posting();
    assert_eq!(desk.wait(true).1, "open");
    desk.state(WAITING);
    desk.now += MS;
    assert!(!desk.open(OPENED).contains("think"));
    assert_eq!(desk.machine.view().unwrap().game.moves().len(), 3);
}

#[test]
fn only_the_server_ends_a_game() {
    let shuffle = "g1f3 g8f6 f3g1 f6g8 ".repeat(2);
    let mut desk = Desk::new("");
    assert_eq!(desk.open(shuffle.trim()), "think", "a threefold repetition");
    desk.set("status", "something new");
    assert_eq!(desk.state("unreadable"), "say, drawn");
}

#[test]
fn a_game_that_is_already_over_gets_no_chat() {
    let mut desk = Desk::new("");
    desk.set("status", "resign");
    desk.set("winner", "white");
    assert_eq!(desk.open(OPENED), "won");
}

#[test]
fn a_game_that_cannot_be_followed_is_given_up_after_half_a_minute() {
    let endless = "g1f3 g8f6 f3g1 f6g8 ".repeat(501);
    for moves in ["e2e5", &endless] {
        let mut desk = Desk::new("");
        let start = desk.now;
        (1..100).find(|_| {
            desk.now += MS;
            let actions = desk.open(moves);
            assert!(!actions.contains("think"));
            actions == "given up" || (actions.is_empty() && desk.wait(true).1 != "open")
        });
        assert_eq!((desk.now - start).as_secs() / 10, 3);
    }
}

#[test]
fn another_variant_is_aborted_or_left_alone_but_never_resigned() {
    for (moves, actions) in [("", "abort, unplayable"), (OPENED, "unplayable")] {
        let mut desk = Desk::new("");
        desk.full["variant"]["key"] = "standard".into();
        assert_eq!(desk.open(moves), actions);
    }
}

#[test]
fn a_burst_of_unplayable_lines_costs_one_look_and_not_the_game() {
    let mut desk = Desk::at(WAITING, "");
    assert_eq!([(); 10].map(|()| desk.state("e2e5")).concat(), "open");
    assert_eq!(desk.open("e2e4 e7e5 g1f3 b8c6"), "think");
}

#[test]
fn a_burst_of_refusals_does_not_end_a_game_that_we_were_playing() {
    let mut desk = Desk::at(WAITING, "");
    let start = desk.now;
    desk.input(Input::StreamLost(None));
    while desk.now - start < 30 * SECOND {
        assert_eq!(desk.input(Input::OpenFailed(refused())), "");
        desk.wait(false);
    }
    assert_eq!(desk.input(Input::OpenFailed(refused())), "given up");
}
