use super::*;
use crate::policy::level::GameLevel;

const LONG_GAME: &str = "e2e4 e7e5 g1f3 b8c6 f1c4 f8c5 d2d3 d7d6 b1c3 g8f6 c1g5";

/// Ends the game, and returns the opponent's level afterwards.
fn level_after(bot: &mut GameFixture, status: &str, winner: Option<&str>) -> f64 {
    let moves = bot.full["state"]["moves"].as_str().unwrap().to_owned();
    bot.set("status", status);
    bot.set("winner", winner);
    bot.state(&moves);
    bot.levels.remembered(Some("ann")).unwrap().level.into()
}

/// A game at the automatic level 3, with the opponent to move.
fn automatic() -> GameFixture {
    let mut bot = GameFixture::at("e2e4 e7e5 g1f3", "");
    assert_eq!(bot.hears("!level auto"), "level 3, say");
    bot
}

#[test]
fn an_automatic_level_moves_with_the_result_and_says_so() {
    for (status, winner, level, said) in [
        (
            "resign",
            Some("black"),
            4.0,
            "Your next game is at level 4.",
        ),
        ("mate", Some("white"), 2.0, "Your next game is at level 2."),
        ("draw", None, 3.0, "This game does not change your level."),
    ] {
        let mut bot = automatic();
        assert_eq!(
            (level_after(&mut bot, status, winner), &*bot.said),
            (level, said)
        );
    }
}

#[test]
fn a_fixed_level_and_one_that_is_chosen_late_stay() {
    let mut bot = automatic();
    bot.hears("!level 3");
    assert_eq!(level_after(&mut bot, "resign", Some("black")), 3.0);

    let mut bot = GameFixture::at(LONG_GAME, "");
    bot.hears("!level auto");
    assert_eq!(level_after(&mut bot, "mate", Some("white")), 3.0);

    let mut bot = automatic();
    bot.state(LONG_GAME);
    bot.hears("!level auto");
    assert_eq!(level_after(&mut bot, "mate", Some("white")), 2.0);
}

#[test]
fn hints_from_before_a_restart_keep_a_game_from_counting() {
    for (earlier_hints, level) in [(1, 4.0), (2, 3.0)] {
        let before = automatic();
        let mut earlier = (*before.machine.view().unwrap().sheet).clone();
        earlier.hints = earlier_hints;
        let mut bot = GameFixture::new("");
        bot.levels = before.levels;
        bot.input(GameInput::Resumed(earlier.into()));
        bot.open("e2e4 e7e5 g1f3");
        bot.hears("!hint");
        bot.finds("b8c6", 0);
        assert_eq!(level_after(&mut bot, "resign", Some("black")), level);
    }
}

#[test]
fn a_person_who_comes_back_is_told_their_level() {
    let mut bot = GameFixture::new("");
    let chosen = LevelEvent::Chose(GameLevel::fixed("2.5".parse().unwrap()));
    bot.levels.apply(&bot.settings.levels, "ann", chosen);
    bot.open("");
    assert!(
        bot.said.starts_with("I play at level 2.5 of 8."),
        "{}",
        bot.said
    );
    assert_eq!(bot.search.unwrap().1.level.to_string(), "2.5");
}

#[test]
fn a_casual_rematch_takes_a_level_from_the_last_games_chat_unless_a_newer_one_has_come() {
    let rematch = |rated: bool| {
        let mut bot = GameFixture::new("");
        bot.full["rated"] = rated.into();
        bot.input(GameInput::RematchOf("earlier1".parse().unwrap()));
        assert_eq!(bot.open(OPENED).contains("read earlier1"), !rated);
        bot
    };
    let chat = || {
        let lines = json!([{"user": "Ann", "text": "!level 2.5"}]);
        GameInput::EarlierChat(Ok(from_value(lines).unwrap()))
    };
    rematch(true);
    assert_eq!(
        rematch(false).input(chat()),
        "level 2.5, say, cancel, think"
    );
    let mut bot = rematch(false);
    bot.hears("!level 5");
    assert_eq!(bot.input(chat()), "");
}

#[test]
fn a_nudge_moves_an_automatic_level_and_leaves_it_automatic() {
    let mut bot = automatic();
    assert_eq!(bot.hears("!level harder"), "level 3.2, say");
    assert_eq!(level_after(&mut bot, "mate", Some("white")), 2.2);
}

#[test]
fn a_level_that_was_chosen_late_stays_through_a_restart() {
    let mut before = GameFixture::at(LONG_GAME, "");
    before.hears("!level auto");
    let mut bot = GameFixture::new("");
    bot.input(GameInput::Resumed(before.machine.view().unwrap().sheet));
    bot.levels = before.levels;
    bot.open(LONG_GAME);
    assert_eq!(level_after(&mut bot, "mate", Some("white")), 3.0);
}

#[test]
fn a_newcomer_is_told_an_automatic_level_and_not_a_fixed_default() {
    let said = |toml| GameFixture::at("", toml).said;
    assert!(said("levels.default = 'auto'").starts_with("I play at level 3 of 8 (auto)."));
    assert!(said("levels.default = 3").starts_with("Hi Ann"));
}

/// A rematch that has just asked for the last game's chat.
fn rematch(mut bot: GameFixture) -> GameFixture {
    bot.input(GameInput::RematchOf("earlier1".parse().unwrap()));
    assert_eq!(bot.open(""), "say, think, read earlier1");
    bot
}

#[test]
fn a_rematch_neither_names_nor_records_a_level_that_the_last_games_chat_replaces() {
    let mut bot = GameFixture::new("");
    let chosen = LevelEvent::Chose(GameLevel::fixed("2".parse().unwrap()));
    bot.levels.apply(&bot.settings.levels, "ann", chosen);
    let mut bot = rematch(bot);
    let lines = from_value(json!([{"user": "Ann", "text": "!level full"}])).unwrap();
    assert_eq!(
        bot.input(GameInput::EarlierChat(Ok(lines))),
        "level 8, say, cancel, think"
    );
    assert_eq!(bot.machine.view().unwrap().lowest_level.to_string(), "8");
}

#[test]
fn the_last_games_chat_is_asked_for_three_times_and_then_the_level_is_named() {
    let mut bot = rematch(GameFixture::new(""));
    for _ in 0..2 {
        assert_eq!(bot.input(GameInput::EarlierChat(Err(Error::TimedOut))), "");
        bot.now += bot.timings.command_retry;
        assert!(bot.input(GameInput::Tick).contains("read earlier1"));
    }
    assert_eq!(
        bot.input(GameInput::EarlierChat(Err(Error::TimedOut))),
        "say"
    );
    assert!(
        bot.said.starts_with("I play at level 8 of 8."),
        "{}",
        bot.said
    );
}
