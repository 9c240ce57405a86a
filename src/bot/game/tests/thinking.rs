use super::*;

#[test]
fn a_forced_move_is_posted_in_the_same_step() {
    let mut desk = Desk::at("f2f3 e7e5 a2a3", "");
    assert_eq!(desk.state("f2f3 e7e5 a2a3 d8h4"), "post g2g3");
}

#[test]
fn a_failed_search_still_yields_a_move_and_a_mate_if_there_is_one() {
    let mut desk = Desk::at("e2e4 e7e5 f1c4 b8c6 d1h5 g8f6", "");
    assert_eq!(desk.found(Finding::Failed), "cancel, post h5f7");
}

#[test]
fn a_search_that_hangs_is_not_waited_for() {
    let mut desk = Desk::new("");
    desk.set("wtime", 3000);
    desk.open(OPENED);
    desk.found(Finding::Progress(desk.report("d2d4", 0)));
    let (waited, actions) = desk.wait(true);
    assert!(waited < SECOND, "{waited:?}");
    assert_eq!(actions, "cancel, post d2d4");
}

#[test]
fn the_first_move_is_greeted_and_made_within_the_expiration() {
    let mut desk = Desk::new("");
    desk.set(
        "expiration",
        json!({"idleMillis": 15_000, "millisToMove": 16_000}),
    );
    assert_eq!(desk.open(""), "say, think");
    let (waited, actions) = desk.wait(true);
    assert!(
        waited < 500 * MS && actions.contains("post"),
        "{waited:?} {actions}"
    );
}

#[test]
fn a_search_that_made_way_resumes_only_while_there_is_time() {
    let mut desk = Desk::at(OPENED, "");
    let cut = Finding::CutShort(Some(desk.report("g1f3", 0)));
    desk.now += 10 * MS;
    assert_eq!(desk.found(cut.clone()), "think");
    desk.now += SECOND;
    assert_eq!(desk.found(cut), "cancel, post g1f3");
}

#[test]
fn pondering_goes_on_after_a_hit_and_starts_over_after_a_miss() {
    for (reply, actions) in [("b8c6", "hit"), ("d7d6", "cancel, think")] {
        let mut desk = Desk::at(OPENED, "");
        desk.finds("g1f3 b8c6", 0);
        assert_eq!(desk.state("e2e4 e7e5 g1f3"), "ponder");
        assert_eq!(desk.state(&format!("e2e4 e7e5 g1f3 {reply}")), actions);
        assert_eq!(desk.finds("d2d4", 0), "cancel, post d2d4");
    }
}

#[test]
fn pondering_that_ends_early_posts_nothing() {
    let mut desk = Desk::at(OPENED, "");
    desk.finds("g1f3 b8c6", 0);
    desk.state("e2e4 e7e5 g1f3");
    assert_eq!(desk.finds("d2d4", 0), "");
    assert_eq!(
        desk.machine.view().unwrap().thinking.as_ref().unwrap().line,
        ["Nc6", "d4"]
    );
    assert_eq!(desk.state("e2e4 e7e5 g1f3 b8c6"), "cancel, think");
}

#[test]
fn correspondence_thinks_in_the_background_and_never_ponders() {
    let mut desk = Desk::new("");
    desk.full["clock"] = Value::Null;
    desk.set("wtime", i32::MAX);
    assert_eq!(desk.open(OPENED), "think in the background");
    desk.finds("g1f3 b8c6", 0);
    assert_eq!(desk.state("e2e4 e7e5 g1f3"), "");
}

#[test]
fn the_deepest_of_several_searches_decides() {
    let mut desk = Desk::at(OPENED, "");
    let shallow = Report {
        depth: 1,
        ..desk.report("a2a3", 0)
    };
    desk.now += SECOND;
    assert_eq!(
        desk.found(Finding::CutShort(Some(shallow.clone()))),
        "think"
    );
    desk.found(Finding::Progress(desk.report("g1f3", 0)));
    assert_eq!(desk.found(Finding::Done(shallow)), "cancel, post g1f3");
}

#[test]
fn a_dormant_game_stops_pondering() {
    let mut desk = Desk::at(OPENED, "");
    desk.finds("g1f3 b8c6", 0);
    desk.state("e2e4 e7e5 g1f3");
    assert_eq!(desk.wait_past_checks().1, "cancel, dormant");
}
