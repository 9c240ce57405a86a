use super::*;

fn listed(ids: &[&str]) -> LobbyInput {
    LobbyInput::GameList(Ok(ids
        .iter()
        .map(|id| from_value(game(id, "ann")).unwrap())
        .collect()))
}

#[test]
fn every_game_is_played_even_above_the_limit() {
    let mut bot = LobbyFixture::new(ONE_SLOT);
    assert_eq!(
        [bot.started("a", "ann"), bot.started("b", "bob")],
        ["play a", "play b"]
    );
    assert_eq!(bot.used(), 2);
}

#[test]
fn a_start_that_the_stream_drops_is_found_in_the_servers_list() {
    let mut bot = LobbyFixture::new("");
    bot.challenged("a", "ann");
    assert_eq!(bot.wait(), (2 * SECOND, "list".into()));
    assert_eq!(bot.input(listed(&["a"])), "play a, reopen");
    assert_eq!(bot.used(), 1);
}

#[test]
fn a_game_missing_from_the_list_is_checked_and_an_old_list_revives_none() {
    let mut bot = LobbyFixture::new("");
    bot.started("a", "ann");
    assert_eq!(bot.wait(), (45 * SECOND, "list".into()));
    assert_eq!(bot.input(listed(&[])), "recheck a");
    bot.ended("a", GameExit::Finished);
    assert_eq!(bot.input(listed(&["a"])), "");
}

#[test]
fn a_game_that_panics_is_started_again_but_not_for_ever() {
    let mut bot = LobbyFixture::new("");
    bot.started("a", "ann");
    let restarts =
        (0..10).take_while(|_| bot.ended("a", GameExit::Panicked) + &bot.pass(SECOND) == "play a");
    assert_eq!(restarts.count(), 5);
    assert_eq!(bot.used(), 0);
    assert!(bot.input(listed(&["a"])).starts_with("play a"));
}

#[test]
fn dormant_and_correspondence_games_hold_no_slot_and_delay_no_stop() {
    let mut bot = LobbyFixture::new("");
    bot.started("a", "ann");
    bot.event(
        "gameStart",
        json!({"gameId": "b", "speed": "correspondence"}),
    );
    bot.input(LobbyInput::Update(
        "a".parse().unwrap(),
        GameUpdate::Dormant(true),
    ));
    assert_eq!(bot.used(), 0);
    assert_eq!(bot.stop(), "exit");
}

#[test]
fn a_stop_takes_nothing_new_and_waits_for_what_has_been_accepted() {
    let mut bot = LobbyFixture::new(ONE_SLOT);
    bot.challenged("a", "ann");
    bot.challenged("b", "bob");
    assert_eq!(bot.stop(), "decline b later");
    assert_eq!(bot.input(LobbyInput::OutboxReply(Ok(()))), "");
    assert_eq!(bot.started("a", "ann"), "play a");
    assert_eq!(bot.challenged("c", "cy"), "decline c later");
    bot.input(LobbyInput::OutboxReply(Ok(())));
    assert_eq!(bot.ended("a", GameExit::Finished), "exit");
}

#[test]
fn a_stop_leaves_the_arena_that_would_pair_us_again() {
    let mut bot = LobbyFixture::new("");
    bot.event("gameStart", json!({"gameId": "a", "tournamentId": "arena"}));
    assert_eq!(bot.stop(), "leave arena");
}

#[test]
fn a_burst_of_starts_that_may_have_overflowed_the_stream_is_checked_soon() {
    let mut bot = LobbyFixture::new("");
    for number in 0..32 {
        bot.started(&format!("game{number}"), "ann");
    }
    assert_eq!(bot.wait(), (2 * SECOND, "list".into()));
}

#[test]
fn without_an_event_stream_games_are_looked_for_whatever_else_is_rate_limited() {
    let mut bot = LobbyFixture::new("");
    bot.limit(RequestKind::Accept);
    bot.input(LobbyInput::Disconnected);
    assert_eq!(bot.wait(), (10 * SECOND, "list".into()));
}

#[test]
fn a_stop_does_not_repeat_an_accept_that_never_arrived() {
    let mut bot = LobbyFixture::new("");
    bot.challenged("a", "ann");
    bot.accept_fails("a", Error::Unreachable(String::new()));
    assert_eq!(bot.stop(), "decline a later");
    assert_eq!(bot.input(LobbyInput::OutboxReply(Ok(()))), "exit");
}

#[test]
fn a_stop_between_two_arena_games_withdraws_however_often_that_fails() {
    let mut bot = LobbyFixture::new("");
    bot.pass(2 * SECOND);
    assert_eq!(bot.input(LobbyInput::Stop), "");
    assert_eq!(
        bot.input(LobbyInput::Arenas(vec!["arena".parse().unwrap()])),
        "leave arena"
    );
    for _ in 0..5 {
        bot.input(LobbyInput::OutboxReply(Err(Error::Server(503))));
        assert_eq!(bot.wait().1, "leave arena");
    }
    assert_eq!(
        bot.input(LobbyInput::OutboxReply(Ok(()))),
        "forget arena, list"
    );
    assert!(
        bot.input(listed(&["a"])).starts_with("play a"),
        "paired just before"
    );
}

#[test]
fn a_stop_just_after_the_start_first_asks_whether_games_are_running() {
    let mut bot = LobbyFixture::new("");
    assert_eq!(bot.input(LobbyInput::Stop), "list");
    assert_eq!(bot.input(LobbyInput::Arenas(Vec::new())), "");
    assert!(bot.input(listed(&["a"])).starts_with("play a"));
    assert_eq!(bot.ended("a", GameExit::Finished), "exit");
}

#[test]
fn one_list_answers_every_game_that_waits_for_it() {
    let mut bot = LobbyFixture::new("");
    let needs = ["a", "b"].map(|id| {
        bot.started(id, id);
        let flag = bot.now + 3 * SECOND;
        bot.input(LobbyInput::Update(
            id.parse().unwrap(),
            GameUpdate::NeedsList { flag },
        ))
    });
    assert_eq!(needs, ["list", ""]);
    assert_eq!(bot.input(listed(&["a", "b"])), "listed a, listed b");
}

#[test]
fn a_stop_sits_out_a_429_on_its_withdrawal_and_remembers_an_arena_that_it_may_not_leave() {
    let mut bot = LobbyFixture::new("");
    bot.pass(2 * SECOND);
    bot.input(LobbyInput::Stop);
    bot.input(LobbyInput::Arenas(vec!["arena".parse().unwrap()]));
    let error = Error::RateLimited {
        message: String::new(),
        wait: None,
        key: None,
    };
    bot.network
        .budget
        .record(RequestKind::Withdrawal, Some(&error), bot.now);
    bot.input(LobbyInput::OutboxReply(Err(error)));
    assert_eq!(bot.wait(), (2 * SECOND, "leave arena".into()));
    let forbidden = Error::Forbidden(String::new());
    assert_eq!(bot.input(LobbyInput::OutboxReply(Err(forbidden))), "exit");
}

#[test]
fn a_stop_just_after_the_start_outlasts_a_list_that_fails() {
    let mut bot = LobbyFixture::new("");
    bot.input(LobbyInput::Stop);
    bot.input(LobbyInput::Arenas(Vec::new()));
    for _ in 0..5 {
        bot.input(LobbyInput::GameList(Err(Error::Server(502))));
        assert_eq!(bot.wait().1, "list");
    }
}

#[test]
fn the_rating_follows_each_crazyhouse_finish_once_and_then_the_account() {
    let account = |rating: i32| {
        let account = json!({"id": "me", "perfs": {"crazyhouse": {"rating": rating}}});
        LobbyInput::Account(Ok(from_value(account).unwrap()))
    };
    let mut bot = LobbyFixture::new("");
    bot.input(account(2000));
    for (id, variant, diff, rating) in [
        ("a", "crazyhouse", -9, 1991),
        ("a", "crazyhouse", -9, 1991),
        ("b", "standard", 50, 1991),
        ("c", "crazyhouse", 6, 1997),
    ] {
        let game = json!({"gameId": id, "variant": variant, "ratingDiff": diff});
        bot.event("gameFinish", game);
        assert_eq!(bot.lobby.rating(), Some(rating));
    }
    bot.input(account(2000));
    assert_eq!(bot.lobby.rating(), Some(1997), "that read was overtaken");
    bot.pass(120 * SECOND);
    bot.input(account(1995));
    assert_eq!(bot.lobby.rating(), Some(1995));
}
