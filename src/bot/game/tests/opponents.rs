use super::*;

const WAITING: &str = "e2e4 e7e5 g1f3";
const LOSING: &str =
    "[draw_or_resign]\nresign_enabled = true\nresign_to_humans = true\nresign_moves = 1";

fn gone(seconds: u32) -> Value {
    json!({"type": "opponentGone", "gone": true, "claimWinInSeconds": seconds})
}

#[test]
fn a_no_show_is_aborted_after_30_s_or_60_for_a_human() {
    for (title, seconds) in [(json!("BOT"), 30), (Value::Null, 60)] {
        let mut desk = Desk::new("");
        desk.full["black"]["title"] = title;
        desk.open("e2e4");
        assert_eq!(desk.wait_past_checks(), (seconds * SECOND, "abort".into()));
        assert_eq!(
            desk.wait_past_checks(),
            (2 * SECOND, "abort".into()),
            "a 200 proves nothing"
        );
    }
}

#[test]
fn a_game_that_cannot_be_aborted_frees_its_slot_and_is_still_played() {
    let mut desk = Desk::at("e2e4", "");
    desk.wait_past_checks();
    assert_eq!(
        desk.input(Input::CommandFailed(Command::Abort, refused())),
        "dormant"
    );
    assert_eq!(desk.state(OPENED), "think, awake");
}

#[test]
fn a_game_that_outlives_both_clocks_frees_its_slot() {
    let mut desk = Desk::at(WAITING, "");
    assert_eq!(desk.wait_past_checks(), (90 * SECOND, "dormant".into()));
}

#[test]
fn the_win_is_claimed_on_their_turn_unless_they_come_back() {
    let mut desk = Desk::posting();
    assert_eq!(desk.line(gone(0)), "");
    assert_eq!(desk.state(WAITING), "claim-victory");

    let mut desk = Desk::at(WAITING, "");
    desk.line(gone(8));
    assert_eq!(
        desk.wait_past_checks(),
        (8 * SECOND, "claim-victory".into())
    );
    desk.line(json!({"type": "opponentGone", "gone": false}));
    assert_eq!(desk.wait_past_checks().1, "dormant");
}

#[test]
fn a_pause_holds_back_a_claim_but_not_a_move() {
    let mut desk = Desk::at(OPENED, "");
    desk.paused_until = desk.now + 40 * SECOND;
    assert_eq!(desk.finds("g1f3", 0), "cancel, post g1f3");
    desk.state(WAITING);
    desk.line(gone(0));
    assert_eq!(
        desk.wait_past_checks(),
        (40 * SECOND, "claim-victory".into())
    );
}

#[test]
fn a_stale_draw_flag_gets_no_answer_and_a_fresh_offer_gets_one() {
    let mut desk = Desk::posting();
    desk.set("bdraw", true);
    assert_eq!(desk.state(WAITING), "");
    assert_eq!(desk.state(WAITING), "");

    let mut desk = Desk::at(WAITING, "");
    desk.set("bdraw", true);
    assert_eq!(desk.state(WAITING), "draw/no");
    assert_eq!(desk.state(WAITING), "");
}

#[test]
fn a_draw_is_accepted_with_the_move_when_we_are_losing() {
    let mut desk = Desk::at(OPENED, "");
    desk.finds("g1f3", -900);
    desk.set("bdraw", true);
    desk.state("e2e4 e7e5 g1f3 b8c6");
    assert_eq!(desk.finds("d2d4", -900), "cancel, post d2d4 with draw");
}

#[test]
fn a_resignation_that_does_not_arrive_is_followed_by_the_move() {
    let mut desk = Desk::at(OPENED, LOSING);
    assert_eq!(desk.finds("g1f3", -9000), "cancel, resign");
    assert_eq!(desk.wait(true).1, "post g1f3");
}

#[test]
fn takebacks_are_granted_up_to_the_allowance_and_nothing_is_played_meanwhile() {
    let later = "e2e4 e7e5 g1f3 b8c6";
    let mut desk = Desk::at(later, "game.max_takebacks_accepted = 1");
    desk.set("btakeback", true);
    assert_eq!(desk.state(later), "takeback/yes, cancel");
    desk.set("btakeback", false);
    assert_eq!(desk.state(WAITING), "open");
    assert_eq!(desk.open(WAITING), "");
    desk.set("btakeback", true);
    assert_eq!(desk.state(WAITING), "takeback/no");
}

#[test]
fn a_chosen_level_applies_at_once_but_never_in_a_rated_game() {
    for (rated, actions, level) in [(false, "level 3, say, cancel, think", 3), (true, "say", 8)] {
        let mut desk = Desk::new("");
        desk.full["rated"] = rated.into();
        desk.open(OPENED);
        let line =
            json!({"type": "chatLine", "room": "player", "username": "Ann", "text": "!level 3"});
        assert_eq!(desk.line(line), actions);
        assert_eq!(desk.search.unwrap().1.level.get(), level);
    }
}
