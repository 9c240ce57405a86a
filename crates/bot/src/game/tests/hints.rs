use super::*;
use dropmate_core::engine::Level;

const LEVEL_THREE: &str = "levels = { default = 3, human_pace = false }";
/// Black, who is the opponent, is to move.
const THEIR_TURN: &str = "e2e4 e7e5 g1f3";

fn searching() -> GameFixture {
    let mut bot = GameFixture::at(THEIR_TURN, LEVEL_THREE);
    assert_eq!(bot.hears("!hint"), "find hint");
    bot
}

#[test]
fn a_hint_is_searched_once_at_full_strength_and_counted_once() {
    let mut bot = searching();
    assert_eq!(bot.search.as_ref().unwrap().1.level, Level::FULL);
    let first = bot.finds("b8c6", 0);
    assert_eq!(
        first,
        "Hint for move 2: Nc6. For the next, type !tip or !clue."
    );
    assert_eq!(
        bot.hears("!tip"),
        "Hint for move 2: Nc6. For the next, type !clue."
    );
    let view = bot.machine.view().unwrap();
    assert_eq!(
        (view.hints, view.hint.unwrap().to_string()),
        (1, "b8c6".into())
    );
    assert_eq!(view.thinking, None);
    bot.state("e2e4 e7e5 g1f3 b8c6");
    assert_eq!(bot.machine.view().unwrap().hint, None);
}

#[test]
fn a_hint_asked_for_during_our_turn_waits_for_our_move() {
    let mut bot = GameFixture::at(OPENED, LEVEL_THREE);
    assert_eq!(bot.hears("!hint"), "");
    assert_eq!(bot.finds("g1f3", 0), "cancel, post g1f3");
    assert!(bot.state(THEIR_TURN).ends_with("find hint"));
}

#[test]
fn a_move_or_full_strength_ends_the_search_for_a_hint() {
    let mut bot = searching();
    let (stale, report) = (bot.search.as_ref().unwrap().0, bot.report("b8c6", 0));
    assert_eq!(bot.state("e2e4 e7e5 g1f3 d7d6"), "cancel, think");
    assert_eq!(
        bot.input(GameInput::Search(stale, SearchEvent::Done(report))),
        ""
    );
    assert_eq!(bot.machine.view().unwrap().hints, 0);

    let mut bot = searching();
    assert_eq!(bot.hears("!level full"), "level 8, say, cancel");
    assert_eq!(bot.finds("b8c6", 0), "");
}

#[test]
fn a_preempted_search_starts_again_and_a_failed_one_is_owned_up_to() {
    let mut bot = searching();
    assert_eq!(bot.found(SearchEvent::Preempted(None)), "find hint");
    assert!(
        bot.found(SearchEvent::Failed)
            .starts_with("I have no hint for move 2.")
    );
    assert_eq!(bot.hears("!tip"), "find hint");
}

#[test]
fn a_hint_leaves_the_last_tokens_to_moves_and_is_dropped_once_stale() {
    let short_of_tokens = || {
        let mut bot = searching();
        let mut alarm = Alarm::new(bot.now);
        while (bot.network.budget).try_spend(RequestKind::Chat, Priority::Low, &mut alarm) {}
        assert_eq!(bot.finds("b8c6", 0), "");
        bot
    };
    assert!(
        short_of_tokens()
            .wait_past_checks()
            .1
            .starts_with("Hint for move 2")
    );

    let mut bot = short_of_tokens();
    assert_eq!(bot.state("e2e4 e7e5 g1f3 d7d6"), "think");
    assert_eq!(bot.finds("d2d4", 0), "cancel, post d2d4");
    bot.now += 2 * SECOND;
    assert!(!bot.state("e2e4 e7e5 g1f3 d7d6 d2d4").contains("int"));
}
