use super::*;

const PLAYED: &str = "e2e4 e7e5 g1f3";

#[test]
fn a_move_that_may_have_landed_is_sent_again_only_after_a_look() {
    let cut = Error::Interrupted(String::new());
    for error in [Error::TimedOut, Error::Server(502), cut, refused()] {
        let mut desk = Desk::posting();
        assert_eq!(desk.answer(Err(error)), "");
        assert_eq!(desk.wait(true).1, "open");
        assert_eq!(desk.state(OPENED), "", "the old stream proves nothing");
        assert_eq!(desk.open(OPENED), "post g1f3");
    }
}

#[test]
fn a_move_that_did_land_never_goes_into_the_next_position() {
    let mut desk = Desk::posting();
    desk.answer(Err(Error::TimedOut));
    desk.wait(true);
    assert_eq!(desk.open("e2e4 e7e5 g1f3 b8c6"), "think");
    assert_eq!(desk.answer(Err(Error::Unreachable(String::new()))), "");
}

#[test]
fn a_stream_opened_before_the_failure_does_not_clear_a_move() {
    let mut desk = Desk::posting();
    assert_eq!(desk.wait(true).1, "open", "there is no echo");
    desk.now += MS;
    desk.answer(Err(Error::TimedOut));
    assert_eq!(desk.open(OPENED), "");
    assert_eq!(desk.wait(true).1, "open");
    assert_eq!(desk.open(OPENED), "post g1f3");
}

#[test]
fn a_200_without_an_echo_is_not_trusted() {
    let mut desk = Desk::posting();
    desk.answer(Ok(()));
    assert_eq!(desk.wait(true), (2 * SECOND, "open".into()));
    assert_eq!(desk.open(OPENED), "post g1f3");
}

#[test]
fn after_a_429_the_move_is_retried_as_the_clock_demands() {
    for (clock, wait) in [(3_600_000, 60 * SECOND), (8000, SECOND), (400, 100 * MS)] {
        let mut desk = Desk::new("");
        desk.set("wtime", clock);
        desk.set("btime", clock);
        desk.open(OPENED);
        desk.finds("g1f3", 0);
        desk.answer(Err(rate_limited()));
        assert_eq!(desk.wait(true), (wait, "post g1f3".into()));
    }
}

#[test]
fn a_move_that_the_server_keeps_refusing_gives_way_to_another() {
    let mut desk = Desk::posting();
    let retries = [(); 3].map(|()| {
        desk.answer(Err(refused()));
        desk.wait(true);
        desk.open(OPENED)
    });
    assert_eq!(retries[..2], ["post g1f3"; 2]);
    assert!(retries[2].starts_with("post") && retries[2] != "post g1f3");
}

#[test]
fn the_echo_gives_the_lag_and_keeps_the_evaluation() {
    let mut desk = Desk::posting();
    desk.now += 700 * MS;
    desk.set("wtime", 59_300);
    desk.state(PLAYED);
    let note = desk.machine.view().unwrap().notes[2];
    assert_eq!((note.clock, note.depth), (Some(59_300 * MS), Some(5)));
    desk.state("e2e4 e7e5 g1f3 b8c6");
    let spare = desk.search.unwrap().1.clock.unwrap().remaining;
    assert!(
        spare < 20 * SECOND,
        "time is kept back for the lag: {spare:?}"
    );
}

#[test]
fn castling_is_recognised_in_either_spelling() {
    let before = "e2e4 e7e5 g1f3 b8c6 f1c4 g8f6";
    for echo in ["e1h1", "e1g1"] {
        let mut desk = Desk::at(before, "");
        desk.finds("e1g1 f8c5", 0);
        assert_eq!(desk.state(&format!("{before} {echo}")), "ponder");
    }
}

#[test]
fn pacing_holds_a_run_of_moves_but_no_isolated_one_and_none_in_time_trouble() {
    for (pause, clock, held) in [(0, 60_000, true), (500, 60_000, false), (0, 600, false)] {
        let mut desk = Desk::posting();
        desk.move_gap = 400 * MS;
        desk.state(PLAYED);
        desk.now += pause * MS;
        desk.set("wtime", clock);
        desk.state("e2e4 e7e5 g1f3 b8c6");
        assert_eq!(desk.finds("d2d4", 0) == "cancel", held);
        assert!(!held || desk.wait(true) == (400 * MS, "post d2d4".into()));
    }
}

#[test]
fn a_second_attempt_is_withdrawn_when_the_first_lands_late() {
    let mut desk = Desk::posting();
    desk.answer(Err(Error::TimedOut));
    desk.wait(true);
    assert_eq!(desk.open(OPENED), "post g1f3");
    assert_eq!(desk.state(PLAYED), "withdraw");
}
