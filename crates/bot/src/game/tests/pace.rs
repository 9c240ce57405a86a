use super::*;

const LOW_LEVEL: &str = "levels.default = 3\ngame.max_takebacks_accepted = 1";

/// A game in which `g1f3` has been found, and waits.
fn pausing(toml: &str) -> GameFixture {
    let mut bot = GameFixture::new(&format!("{LOW_LEVEL}\n{toml}"));
    bot.set("wtime", 300_000);
    bot.set("winc", 3_000);
    bot.open(OPENED);
    assert_eq!(bot.finds("g1f3", 0), "cancel");
    bot
}

#[test]
fn a_lower_level_takes_a_persons_time_within_the_cap() {
    let (time, actions) = pausing("").wait(true);
    assert!((500 * MS..2 * SECOND).contains(&time), "{time:?}");
    assert_eq!(actions, "post g1f3");
    let capped = pausing("engine.max_move_time = 100").wait(true);
    assert_eq!(capped, (100 * MS, "post g1f3".into()));
}

#[test]
fn there_is_no_pause_if_it_is_turned_off_or_at_full_strength_or_short_of_time() {
    let off = format!("{LOW_LEVEL}\nlevels.human_pace = false");
    for (toml, clock) in [(&*off, 300_000), ("", 300_000), (LOW_LEVEL, 9_000)] {
        let mut bot = GameFixture::new(toml);
        bot.set("wtime", clock);
        bot.open(OPENED);
        assert_eq!(bot.finds("g1f3", 0), "cancel, post g1f3", "{toml}");
    }
}

#[test]
fn a_takeback_is_granted_during_the_pause_and_the_move_is_dropped() {
    let mut bot = pausing("");
    bot.set("btakeback", true);
    assert_eq!(bot.state(OPENED), "takeback/yes");
    assert_eq!(bot.wait(true).1, "open");
}

#[test]
fn a_new_level_chooses_the_waiting_move_again() {
    let mut bot = pausing("");
    let line = json!({"type": "chatLine", "room": "player", "username": "Ann", "text": "!level 8"});
    assert_eq!(bot.line(line), "level 8, say, think");
    assert_eq!(bot.finds("b1c3", 0), "cancel, post b1c3");
}
