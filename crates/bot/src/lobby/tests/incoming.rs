use super::*;

#[test]
fn an_accepted_challenge_holds_its_slot_and_the_queue_serves_humans_first() {
    let mut bot = LobbyFixture::new(ONE_SLOT);
    assert_eq!(bot.challenged("a", "ann"), "accept a");
    assert_eq!(bot.challenged("b", "bot1") + &bot.challenged("c", "cy"), "");
    assert_eq!(bot.started("a", "ann"), "play a");
    assert_eq!(bot.used(), 1);
    assert_eq!(bot.ended("a", GameExit::Finished), "accept c");
}

#[test]
fn one_bot_may_challenge_only_so_often_within_the_period() {
    let limit = "max_recent_bot_challenges = 2, recent_bot_challenge_age = 100";
    let mut bot = LobbyFixture::new(&format!("challenge = {{ {limit} }}"));
    let mut answer = |id: &str, from: &str, seconds: u32| {
        bot.now += seconds * SECOND;
        let actions = bot.challenged(id, from);
        bot.event("challengeCanceled", challenge(id, from, "me"));
        bot.input(LobbyInput::OutboxReply(Ok(())));
        actions.replace("list, ", "").replace(", list", "")
    };
    assert_eq!(answer("a", "bot1", 0), "accept a");
    assert_eq!(answer("b", "bot1", 50), "accept b");
    assert_eq!(answer("c", "bot1", 0), "decline c later");
    for (id, from) in [("d", "bot2"), ("e", "ann"), ("f", "ann"), ("g", "ann")] {
        assert_eq!(answer(id, from, 1), format!("accept {id}"));
    }
    assert_eq!(answer("h", "bot1", 46), "accept h");
    assert_eq!(answer("i", "bot1", 1), "decline i later");
}

#[test]
fn repeated_events_change_nothing() {
    let mut bot = LobbyFixture::new("challenge.accept_bot = false");
    assert_eq!(bot.challenged("a", "ann"), "accept a");
    assert_eq!(bot.challenged("b", "bot1"), "decline b noBot");
    bot.input(LobbyInput::OutboxReply(Ok(())));
    assert_eq!(
        bot.challenged("a", "ann") + &bot.challenged("b", "bot1"),
        ""
    );
    assert_eq!(bot.started("a", "ann") + &bot.started("a", "ann"), "play a");
    bot.ended("a", GameExit::Finished);
    bot.input(LobbyInput::Connected);
    assert_eq!(bot.started("a", "ann") + &bot.challenged("a", "ann"), "");
    assert_eq!(bot.used(), 0);
}

#[test]
fn a_challenge_that_comes_to_nothing_frees_its_slot_within_30_s() {
    let mut bot = LobbyFixture::new(ONE_SLOT);
    bot.challenged("a", "ann");
    bot.challenged("b", "bob");
    assert_eq!(bot.pass(30 * SECOND), "decline a later");
    assert_eq!(bot.input(LobbyInput::OutboxReply(Ok(()))), "accept b");
}

#[test]
fn an_accept_that_lands_as_it_is_given_up_still_has_its_slot() {
    for has_landed in [true, false] {
        let mut bot = LobbyFixture::new(ONE_SLOT);
        bot.challenged("a", "ann");
        bot.challenged("b", "bob");
        bot.pass(25 * SECOND);
        bot.accept_fails("a", Error::TimedOut);
        assert_eq!(bot.pass(3 * SECOND), "accept a, decline a later");
        let refused = LobbyInput::OutboxReply(Err(Error::NotFound(String::new())));
        assert_eq!(bot.input(refused), "");
        // This list was asked for before the refusal, and so settles nothing.
        assert_eq!(bot.input(LobbyInput::GameList(Ok(Vec::new()))), "list");
        let games = has_landed.then(|| from_value(game("a", "ann")).unwrap());
        let actions = bot.input(LobbyInput::GameList(Ok(Vec::from_iter(games))));
        let expected = if has_landed {
            "play a, reopen"
        } else {
            "accept b"
        };
        assert_eq!((actions.as_str(), bot.used()), (expected, 1));
    }
}

#[test]
fn a_game_under_another_id_takes_over_the_slot() {
    let mut bot = LobbyFixture::new("");
    bot.challenged("a", "ann");
    bot.started("other", "ann");
    assert_eq!(bot.used(), 1);
}

#[test]
fn an_unconfirmed_accept_is_repeated_and_keeps_its_slot() {
    let mut bot = LobbyFixture::new("");
    bot.challenged("a", "ann");
    bot.accept_fails("a", Error::TimedOut);
    assert_eq!(bot.pass(2 * SECOND), "accept a");
    bot.accept_fails("a", Error::NotFound(String::new()));
    assert_eq!(bot.used(), 1, "the first one may have started the game");

    bot.challenged("b", "bob");
    bot.accept_fails("b", Error::NotFound(String::new()));
    assert_eq!(bot.used(), 1);
}

#[test]
fn after_a_429_on_an_accept_challenges_wait_out_the_back_off() {
    let mut bot = LobbyFixture::new("");
    bot.challenged("a", "ann");
    bot.limit(RequestKind::Accept);
    assert_eq!(bot.accept_fails("a", rate_limited(None)), "");
    assert_eq!(bot.challenged("b", "bob") + &bot.pass(59 * SECOND), "");
    assert_eq!(bot.pass(SECOND), "accept a, accept b");
}

#[test]
fn the_daily_cap_turns_bots_away_and_no_one_else() {
    let mut bot = LobbyFixture::new("");
    bot.challenged("a", "bot1");
    assert_eq!(
        bot.accept_fails("a", rate_limited(Some("bot.vsBot.day"))),
        "decline a later"
    );
    bot.input(LobbyInput::OutboxReply(Ok(())));
    assert_eq!(bot.challenged("b", "bot2"), "decline b later");
    assert_eq!(bot.challenged("c", "cy"), "accept c");
    bot.pass(600 * SECOND);
    assert_eq!(bot.challenged("d", "bot2"), "accept d");
}

#[test]
fn a_new_stream_drops_queued_challenges_that_it_does_not_replay() {
    let mut bot = LobbyFixture::new(ONE_SLOT);
    bot.started("g", "gil");
    bot.challenged("a", "ann");
    bot.challenged("b", "bob");
    bot.input(LobbyInput::Disconnected);
    assert_eq!(
        bot.ended("g", GameExit::Finished) + &bot.input(LobbyInput::Connected),
        ""
    );
    assert_eq!(bot.challenged("b", "bob"), "accept b");
    bot.pass(2 * SECOND);
    assert_eq!(bot.lobby.queued(), []);
}

#[test]
fn new_settings_apply_to_the_queue() {
    let mut bot = LobbyFixture::new(ONE_SLOT);
    bot.started("g", "gil");
    bot.challenged("a", "ann");
    bot.challenged("b", "bob");
    bot.settings = Settings::with("challenge.concurrency = 3\nchallenge.block_list = ['ann']");
    assert_eq!(
        bot.input(LobbyInput::Reloaded),
        "accept b, decline a generic"
    );
}

#[test]
fn declines_go_one_at_a_time_and_a_failed_one_is_repeated() {
    let mut bot = LobbyFixture::new("challenge.accept_bot = false");
    assert_eq!(
        bot.challenged("a", "bot1") + &bot.challenged("b", "bot2"),
        "decline a noBot"
    );
    bot.input(LobbyInput::OutboxReply(Err(Error::Server(503))));
    assert_eq!(bot.wait().1, "decline b noBot");
    assert_eq!(
        bot.input(LobbyInput::OutboxReply(Ok(()))),
        "decline a noBot"
    );
}

#[test]
fn a_429_on_moves_delays_an_accept_by_seconds_at_most() {
    let mut bot = LobbyFixture::new("");
    bot.limit(RequestKind::Move);
    assert_eq!(
        bot.challenged("a", "ann") + &bot.pass(3 * SECOND),
        "accept a"
    );
}

#[test]
fn a_game_is_admitted_only_if_the_budget_can_carry_its_moves() {
    let bullet = |bot: &mut LobbyFixture, id: &str| {
        let mut challenge = challenge(id, id, "me");
        challenge["timeControl"] = json!({"type": "clock", "limit": 30, "increment": 0});
        bot.event("challenge", challenge)
    };
    let mut bot = LobbyFixture::new("challenge.concurrency = 4");
    assert_eq!(
        ["a", "b", "c"].map(|id| bullet(&mut bot, id)),
        ["accept a", "accept b", ""]
    );
    bot.started("a", "a");
    assert_eq!(bot.ended("a", GameExit::Finished), "accept c");

    // After a restart, the clocks of running games are known only once their streams are open.
    let mut bot = LobbyFixture::new("challenge.concurrency = 4");
    for id in ["a", "b"] {
        bot.event("gameStart", json!({"gameId": id, "speed": "bullet"}));
    }
    assert_eq!(bullet(&mut bot, "c"), "");
    let identified = GameUpdate::Identified {
        time_control: "2+1"
            .parse::<dropmate_settings::ClockSetting>()
            .unwrap()
            .into(),
        against_bot: false,
    };
    let update = |id: &str| LobbyInput::Update(id.parse().unwrap(), identified.clone());
    assert_eq!(["a", "b"].map(|id| bot.input(update(id))), ["", "accept c"]);

    let mut bot = LobbyFixture::new("lichess.requests_per_minute = 60");
    assert_eq!(bullet(&mut bot, "a"), "decline a tooFast");
    assert_eq!(bot.challenged("b", "bob"), "accept b");
}

#[test]
fn a_challenge_whose_sender_has_left_is_declined() {
    let mut bot = LobbyFixture::new("");
    let mut left = challenge("a", "ann", "me");
    left["status"] = "offline".into();
    assert_eq!(bot.event("challenge", left), "decline a later");
}

const ONE_EACH: &str = "challenge = { concurrency = 1, max_simultaneous_games_per_user = 1 }";

#[test]
fn a_second_challenge_from_a_player_takes_the_place_of_the_first() {
    for toml in [ONE_SLOT, ONE_EACH] {
        let mut bot = LobbyFixture::new(toml);
        bot.started("g", "gil");
        bot.challenged("a", "ann");
        bot.challenged("b", "bob");
        for id in ["a1", "a2", "a3", "a4", "a5", "a6", "a"] {
            assert_eq!(bot.challenged(id, "ann"), "");
        }
        assert_eq!(bot.lobby.queued().len(), 2);
        assert_eq!(bot.ended("g", GameExit::Finished), "accept a6");
    }
}

#[test]
fn a_declined_challenge_replaces_a_queued_one_too_but_a_rematch_or_a_stranger_does_not() {
    let mut bot = LobbyFixture::new(ONE_SLOT);
    bot.started("g", "gil");
    bot.challenged("a", "ann");
    for (id, key, value, queued) in [
        ("b", "rematchOf", json!("g"), 2),
        ("c", "challenger", Value::Null, 3),
        ("d", "challenger", Value::Null, 4),
        ("e", "variant", json!("standard"), 3),
    ] {
        let mut next = challenge(id, "ann", "me");
        next[key] = value;
        bot.event("challenge", next);
        assert_eq!(bot.lobby.queued().len(), queued, "{id}");
    }
}

#[test]
fn a_challenge_that_overtakes_our_accept_gets_the_slot_of_the_one_it_replaced() {
    for toml in [ONE_SLOT, ONE_EACH] {
        let mut bot = LobbyFixture::new(toml);
        bot.challenged("a", "ann");
        assert_eq!(bot.challenged("b", "bob") + &bot.challenged("c", "ann"), "");
        let (message, limit) = ("The challenge has been canceled.".to_owned(), None);
        let refused = Error::Refused { message, limit };
        assert_eq!(bot.accept_fails("a", refused), "accept c");
    }
}

#[test]
fn a_game_in_a_scramble_keeps_out_fast_games_but_not_slow_ones() {
    let mut bot = LobbyFixture::new("challenge.concurrency = 4");
    let rate = |rate| LobbyInput::Update("g".parse().unwrap(), GameUpdate::MoveRate(rate));
    bot.started("g", "gil");
    bot.input(rate(2.0));
    let mut bullet = challenge("a", "ann", "me");
    bullet["timeControl"] = json!({"type": "clock", "limit": 60, "increment": 0});
    assert_eq!(bot.event("challenge", bullet), "");
    assert_eq!(bot.challenged("b", "bob"), "accept b");
    assert_eq!(bot.input(rate(1.0)), "accept a");
}

#[test]
fn a_queued_challenger_who_came_with_an_id_for_a_name_is_looked_up_once() {
    let mut bot = LobbyFixture::new(ONE_SLOT);
    bot.started("g", "gil");
    for (id, name, actions) in [("rival", "rival", "name rival"), ("ann", "Ann", "")] {
        let mut next = challenge(id, id, "me");
        next["challenger"]["name"] = name.into();
        assert_eq!(bot.event("challenge", next), actions);
    }
    let rival = json!([{"name": "Rival", "title": "BOT", "id": "rival", "online": true}]);
    assert_eq!(
        bot.input(LobbyInput::Users(Ok(from_value(rival).unwrap()))),
        ""
    );
    let shown = (bot.lobby.queued().into_iter()).map(|queued| queued.challenger.to_string());
    assert_eq!(Vec::from_iter(shown), ["Ann", "BOT Rival"]);
}
