use super::*;

fn starting(white: &str, black: &str) -> GameFixture {
    let mut bot = GameFixture::new("");
    bot.timings = Timings::default();
    bot.full["white"] = json!({"id": white});
    bot.full["black"] = json!({"id": black});
    bot
}

#[test]
fn the_search_starts_at_once_but_the_greeting_and_the_move_wait_a_second() {
    let mut bot = starting("me", "ann");
    assert_eq!(bot.open(""), "think");
    assert_eq!(bot.finds("e2e4", 0), "cancel");
    let help = json!({"type": "chatLine", "room": "player", "username": "ann", "text": "!help"});
    assert_eq!(bot.line(help), "");
    assert_eq!(bot.wait(true), (SECOND, "say, say, post e2e4".into()));
}

#[test]
fn a_move_by_the_opponent_ends_the_wait() {
    let mut bot = starting("ann", "me");
    assert_eq!(bot.open(""), "");
    assert_eq!(bot.state("e2e4"), "say, think");
    assert_eq!(bot.finds("e7e5", 0), "cancel, post e7e5");
    assert_eq!(starting("ann", "me").open("e2e4"), "say, think");
}

#[test]
fn the_wait_leaves_most_of_a_deadline_for_the_first_move() {
    let mut bot = starting("me", "ann");
    bot.set(
        "expiration",
        json!({"idleMillis": 15_200, "millisToMove": 16_000}),
    );
    bot.open("");
    bot.finds("e2e4", 0);
    assert_eq!(bot.wait(true), (200 * MS, "say, post e2e4".into()));
}

#[test]
fn the_abort_of_another_variant_waits_too() {
    let mut bot = starting("me", "ann");
    bot.full["variant"] = json!({"key": "atomic"});
    assert_eq!(bot.open(""), "");
    assert_eq!(bot.wait(true), (SECOND, "abort, unplayable".into()));
}
