use super::*;

const PLAYED: &str = "e2e4 e7e5 g1f3";

#[test]
fn a_move_that_may_have_landed_is_sent_again_only_after_a_look() {
    let cut = Error::Interrupted(String::new());
    for error in [Error::TimedOut, Error::Server(502), cut, refused()] {
        let mut bot = GameFixture::posting();
        bot.now += MS;
        assert_eq!(bot.fails(error), "open");
        assert_eq!(bot.state(OPENED), "", "the old stream proves nothing");
        assert_eq!(bot.open(OPENED), "post g1f3");
    }
}

#[test]
fn while_no_stream_opens_the_list_clears_a_move() {
    let mut bot = GameFixture::posting();
    bot.fails(Error::Server(502));
    bot.limit(RequestKind::GameStream);
    assert_eq!(bot.input(GameInput::OpenFailed(rate_limited())), "list");
    assert_eq!(bot.list(OPENED), "post g1f3");
}

#[test]
fn a_move_that_did_land_never_goes_into_the_next_position() {
    let mut bot = GameFixture::posting();
    bot.fails(Error::TimedOut);
    assert_eq!(bot.open("e2e4 e7e5 g1f3 b8c6"), "think");
    assert_eq!(bot.answer(Err(Error::Unreachable(String::new()))), "");
}

#[test]
fn a_stream_opened_before_the_failure_does_not_clear_a_move() {
    let mut bot = GameFixture::posting();
    assert_eq!(bot.input(GameInput::StreamLost(None)), "open");
    bot.now += 2 * SECOND;
    bot.answer(Err(Error::TimedOut));
    assert_eq!(bot.open(OPENED), "");
    assert_eq!(bot.wait(true).1, "open");
    assert_eq!(bot.open(OPENED), "post g1f3");
}

#[test]
fn a_200_without_an_echo_is_not_trusted() {
    let mut bot = GameFixture::posting();
    bot.answer(Ok(()));
    assert_eq!(bot.wait(true), (2 * SECOND, "open".into()));
    assert_eq!(bot.open(OPENED), "post g1f3");
}

#[test]
fn after_a_429_the_move_is_retried_as_the_clock_demands() {
    for (clock, wait) in [
        (3_600_000, 60_000..60_001),
        (8000, 800..1001),
        (900, 400..500),
    ] {
        let mut bot = GameFixture::new("");
        bot.set("wtime", clock);
        bot.set("btime", clock);
        bot.open(OPENED);
        bot.finds("g1f3", 0);
        bot.limit(RequestKind::Move);
        bot.answer(Err(rate_limited()));
        let (waited, actions) = bot.wait(true);
        assert!(wait.contains(&waited.as_millis()), "{waited:?}");
        assert_eq!(actions, "post g1f3");
    }
}

#[test]
fn a_move_that_the_server_keeps_refusing_gives_way_to_another() {
    let mut bot = GameFixture::posting();
    let retries = [(); 3].map(|()| {
        bot.fails(refused());
        bot.open(OPENED)
    });
    assert_eq!(retries[..2], ["post g1f3"; 2]);
    assert!(retries[2].starts_with("post") && retries[2] != "post g1f3");
}

#[test]
fn the_echo_gives_the_lag_and_keeps_the_evaluation() {
    let mut bot = GameFixture::posting();
    bot.now += 700 * MS;
    bot.set("wtime", 59_300);
    bot.state(PLAYED);
    let note = bot.machine.view().unwrap().notes[2];
    assert_eq!((note.clock, note.depth), (Some(59_300 * MS), Some(5)));
    assert_eq!(bot.network.lag.worst(bot.now), 700 * MS);
}

#[test]
fn castling_is_recognised_in_either_spelling() {
    let before = "e2e4 e7e5 g1f3 b8c6 f1c4 g8f6";
    for echo in ["e1h1", "e1g1"] {
        let mut bot = GameFixture::at(before, "");
        bot.finds("e1g1 f8c5", 0);
        assert_eq!(bot.state(&format!("{before} {echo}")), "ponder");
    }
}

#[test]
fn a_move_waits_for_the_budget_and_less_so_in_time_trouble() {
    let waits = [60_000, 1500].map(|clock| {
        let mut bot = GameFixture::new("");
        bot.set("wtime", clock);
        bot.open(OPENED);
        let (urgent, mut alarm) = (Priority::deadline(Duration::ZERO), Alarm::new(bot.now));
        while bot
            .network
            .budget
            .try_spend(RequestKind::Move, urgent, &mut alarm)
        {}
        assert_eq!(bot.finds("g1f3", 0), "cancel");
        let (waited, actions) = bot.wait(true);
        assert_eq!(actions, "post g1f3");
        waited
    });
    assert!(waits[1] < 500 * MS && waits[0] > 2 * waits[1], "{waits:?}");
}

#[test]
fn a_resent_move_gets_a_longer_time_out_a_warm_connection_and_gives_the_lag() {
    let mut bot = GameFixture::new("");
    bot.set("wtime", 5400);
    bot.open(OPENED);
    bot.finds("g1f3", 0);
    assert_eq!((bot.timeout, bot.pings), (1800 * MS, 0));
    bot.now += bot.timeout;
    bot.fails(Error::TimedOut);
    assert_eq!(bot.open(OPENED), "post g1f3");
    assert_eq!((bot.timeout, bot.pings), (3 * SECOND, 1));
    bot.now += 2 * SECOND;
    bot.set("wtime", 3600);
    bot.state(PLAYED);
    bot.state("e2e4 e7e5 g1f3 b8c6");
    bot.finds("d2d4", 0);
    assert!(bot.timeout > 2 * SECOND, "{:?}", bot.timeout);
}

#[test]
fn a_freeze_between_a_move_and_its_echo_is_not_lag() {
    let mut bot = GameFixture::posting();
    bot.now += 30 * SECOND;
    bot.state(PLAYED);
    assert_eq!(bot.network.lag.worst(bot.now), 20 * MS);
}

#[test]
fn a_reply_that_was_held_up_on_the_way_has_cost_our_clock() {
    let mut bot = GameFixture::posting();
    bot.state(PLAYED);
    bot.now += 30 * SECOND;
    bot.set("btime", 58_000);
    bot.state("e2e4 e7e5 g1f3 b8c6");
    let ours = bot.machine.view().unwrap().clocks.unwrap().white;
    assert_eq!(ours.as_secs(), 32);
}

#[test]
fn a_second_attempt_is_cut_off_when_the_first_lands_late() {
    let mut bot = GameFixture::posting();
    bot.fails(Error::TimedOut);
    assert_eq!(bot.open(OPENED), "post g1f3");
    assert_eq!(bot.state(PLAYED), "cut off");
}

#[test]
fn a_move_gets_time_for_a_slow_link_until_the_lag_is_known() {
    for (is_known, timeout) in [(true, 3000 * MS), (false, 7500 * MS)] {
        let mut bot = GameFixture::at(OPENED, "engine.ponder = false");
        if !is_known {
            bot.network.lag = Default::default();
        }
        bot.finds("g1f3", 0);
        assert_eq!(bot.timeout, timeout);
    }
}

#[test]
fn a_first_move_with_a_deadline_gets_the_time_that_a_new_connection_has_needed() {
    let mut bot = GameFixture::new("");
    bot.network.lag = Default::default();
    bot.now += 6 * SECOND;
    bot.set(
        "expiration",
        json!({"idleMillis": 7000, "millisToMove": 16_000}),
    );
    bot.open("");
    assert_eq!(bot.finds("e2e4", 0), "cancel, post e2e4");
    assert_eq!(bot.timeout, 9 * SECOND);
}
