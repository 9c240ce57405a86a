use super::*;

const WAITING: &str = "e2e4 e7e5 g1f3";
const LOSING: &str =
    "[draw_or_resign]\nresign_enabled = true\nresign_to_humans = true\nresign_moves = 1";

fn gone(seconds: u32) -> Value {
    json!({"type": "opponentGone", "gone": true, "claimWinInSeconds": seconds})
}

#[test]
fn a_no_show_is_aborted_after_30_s_or_60_for_a_human_who_is_told_first() {
    for (title, warned_after, seconds) in [(json!("BOT"), None, 30), (Value::Null, Some(40), 20)] {
        let mut bot = GameFixture::new("");
        bot.full["black"]["title"] = title;
        bot.open("e2e4");
        if let Some(seconds) = warned_after {
            let (waited, said) = bot.wait_past_checks();
            assert!(
                waited == seconds * SECOND && said.starts_with("say"),
                "{said}"
            );
        }
        assert_eq!(bot.wait_past_checks(), (seconds * SECOND, "abort".into()));
        assert_eq!(
            bot.wait_past_checks(),
            (2 * SECOND, "abort".into()),
            "a 200 proves nothing"
        );
    }
}

#[test]
fn a_game_that_cannot_be_aborted_frees_its_slot_and_is_still_played() {
    let mut bot = GameFixture::at("e2e4", "");
    while bot.wait_past_checks().1 != "abort" {}
    assert_eq!(
        bot.input(GameInput::CommandFailed(Command::Abort, refused())),
        "dormant"
    );
    assert_eq!(bot.state(OPENED), "think, awake");
}

#[test]
fn a_game_whose_abort_finds_the_server_away_keeps_its_slot_for_two_minutes() {
    let mut bot = GameFixture::at("e2e4", "");
    while bot.wait_past_checks().1 != "abort" {}
    let first_try = bot.now;
    bot.input(GameInput::CommandFailed(Command::Abort, Error::TimedOut));
    while bot.wait_past_checks().1 != "dormant" {}
    assert_eq!(bot.now - first_try, 120 * SECOND);
}

#[test]
fn a_game_that_outlives_both_clocks_frees_its_slot() {
    let mut bot = GameFixture::at(WAITING, "");
    assert_eq!(bot.wait_past_checks(), (90 * SECOND, "dormant".into()));
}

#[test]
fn the_win_is_claimed_on_their_turn_unless_they_come_back() {
    let mut bot = GameFixture::posting();
    assert_eq!(bot.line(gone(0)), "");
    assert_eq!(bot.state(WAITING), "claim-victory");

    let mut bot = GameFixture::at(WAITING, "");
    assert_eq!(bot.line(gone(3)), "");
    assert_eq!(bot.line(gone(0)), "claim-victory");
    bot.line(json!({"type": "opponentGone", "gone": false}));
    assert_eq!(bot.wait_past_checks().1, "dormant");
}

#[test]
fn a_countdown_that_just_stops_brings_no_claim() {
    let mut bot = GameFixture::at(WAITING, "");
    assert_eq!(bot.line(gone(8)), "");
    assert_eq!(bot.wait_past_checks().1, "dormant");
}

#[test]
fn a_429_on_commands_holds_back_a_claim_but_not_a_move() {
    let mut bot = GameFixture::at(OPENED, "");
    bot.limit(RequestKind::GameCommand);
    assert_eq!(bot.finds("g1f3", 0), "cancel, post g1f3");
    bot.state(WAITING);
    assert_eq!(bot.line(gone(0)), "");
    bot.now += 60 * SECOND;
    assert_eq!(bot.line(gone(0)), "claim-victory, list");
}

#[test]
fn a_stale_draw_flag_gets_no_answer_and_a_fresh_offer_gets_one() {
    let mut bot = GameFixture::posting();
    bot.set("bdraw", true);
    assert_eq!(bot.state(WAITING), "");
    assert_eq!(bot.state(WAITING), "");

    let mut bot = GameFixture::at(WAITING, "");
    bot.set("bdraw", true);
    assert_eq!(bot.state(WAITING), "draw/no");
    assert_eq!(bot.state(WAITING), "");
}

#[test]
fn a_draw_is_accepted_with_the_move_when_we_are_losing() {
    let mut bot = GameFixture::at(OPENED, "");
    bot.finds("g1f3", -900);
    bot.set("bdraw", true);
    bot.state("e2e4 e7e5 g1f3 b8c6");
    assert_eq!(bot.finds("d2d4", -900), "cancel, post d2d4 with draw");
}

#[test]
fn a_resignation_that_does_not_arrive_is_followed_by_the_move() {
    let mut bot = GameFixture::at(OPENED, LOSING);
    assert_eq!(bot.finds("g1f3", -9000), "cancel, resign");
    assert_eq!(bot.wait(true).1, "post g1f3");
}

#[test]
fn takebacks_are_granted_up_to_the_allowance_and_nothing_is_played_meanwhile() {
    let later = "e2e4 e7e5 g1f3 b8c6";
    let mut bot = GameFixture::at(later, "game.max_takebacks_accepted = 1");
    bot.set("btakeback", true);
    assert_eq!(bot.state(later), "takeback/yes, cancel");
    bot.set("btakeback", false);
    bot.now += MS;
    assert_eq!(bot.state(WAITING), "open");
    assert_eq!(bot.open(WAITING), "");
    bot.set("btakeback", true);
    assert_eq!(bot.state(WAITING), "takeback/no");
}

#[test]
fn a_chosen_level_applies_at_once_but_never_in_a_rated_game() {
    for (rated, actions, level) in [(false, "level 3, say, cancel, think", 3), (true, "say", 8)] {
        let mut bot = GameFixture::new("");
        bot.full["rated"] = rated.into();
        bot.open(OPENED);
        let line =
            json!({"type": "chatLine", "room": "player", "username": "Ann", "text": "!level 3"});
        assert_eq!(bot.line(line), actions);
        assert_eq!(bot.search.unwrap().1.level.get(), level);
    }
}

#[test]
fn a_game_counts_as_full_strength_only_if_no_move_was_played_below_it() {
    for (moves_at_three, expected) in [(false, true), (true, false)] {
        let mut bot = GameFixture::at(OPENED, "levels.human_pace = false");
        bot.hears("!level 3");
        if moves_at_three {
            assert_eq!(bot.finds("g1f3", 0), "cancel, post g1f3");
        }
        bot.hears("!level 8");
        let end = json!({"type": "gameState", "moves": OPENED, "wtime": 1, "btime": 1, "status": "resign", "winner": "black"});
        let actions = bot.step(GameInput::Line(Some(from_value(end).unwrap())));
        let found = actions.iter().find_map(|action| match action {
            GameAction::End(GameEnd::Over(game)) => Some(game.view.lowest_level.get() == 8),
            _ => None,
        });
        assert_eq!(found, Some(expected));
    }
}

#[test]
fn a_bot_whose_title_the_game_stream_lacks_is_still_a_bot() {
    for (username, is_bot) in [("BOT Ann", true), ("Ann", false)] {
        let mut bot = GameFixture::new("");
        let info = json!({"gameId": "game0001", "opponent": {"id": "ann", "username": username}});
        let (info, me) = (from_value(info).unwrap(), "me".parse().unwrap());
        bot.machine = GameMachine::new(info, me, GameSetup::default(), 1, bot.now);
        bot.input(GameInput::Tick);
        let (full, early) = (from_value(bot.full.clone()).unwrap(), Vec::new());
        let actions = bot.step(GameInput::Opened { full, early });
        let found = actions.iter().find_map(|action| match action {
            GameAction::Update(GameUpdate::Identified { against_bot, .. }) => Some(*against_bot),
            _ => None,
        });
        assert_eq!(found, Some(is_bot));
    }
}

#[test]
fn nothing_is_said_to_the_opponent_in_an_arena() {
    for (arena, speaks) in [(Value::Null, true), (json!("arena001"), false)] {
        let mut bot = GameFixture::new("");
        bot.full["tournamentId"] = arena;
        let mut actions = bot.open("") + &bot.state("e2e4");
        actions += &bot.wait_past_checks().1;
        assert_eq!(actions.contains("say"), speaks, "{actions}");
    }
}
