use super::*;

const WAITING: &str = "e2e4 e7e5 g1f3";

#[test]
fn a_repeated_state_changes_nothing() {
    let mut bot = GameFixture::at(OPENED, "");
    assert_eq!(bot.state(OPENED), "");
    bot.finds("g1f3", 0);
    assert_eq!(bot.state(OPENED), "");
    assert_eq!(bot.line(json!({"type": "confetti"})), "");
}

#[test]
fn a_stream_that_ends_is_reopened_at_once_and_then_with_a_back_off() {
    let mut bot = GameFixture::at(WAITING, "");
    assert_eq!(bot.input(GameInput::StreamLost(None)), "open");
    for expected in [100, 200, 400, 800] {
        assert_eq!(bot.input(GameInput::OpenFailed(Error::Server(503))), "");
        assert_eq!(bot.wait_for_open(), expected * MS);
    }
    assert_eq!(bot.open("e2e4 e7e5 g1f3 b8c6"), "think");
}

#[test]
fn a_stream_that_always_ends_at_once_is_not_polled() {
    let mut bot = GameFixture::at(WAITING, "");
    let start = bot.now;
    for _ in 0..10 {
        if bot.input(GameInput::StreamLost(None)).is_empty() {
            bot.wait_for_open();
        }
        bot.open(WAITING);
    }
    assert!(bot.now - start > 10 * SECOND);
}

#[test]
fn a_stream_without_keep_alives_is_reopened_after_16_s() {
    let mut bot = GameFixture::at(WAITING, "");
    assert_eq!(
        bot.wait(false),
        (SECOND, "list".into()),
        "for the gap of opening"
    );
    bot.list(WAITING);
    assert_eq!(bot.wait(false), (15 * SECOND, "open".into()));
}

#[test]
fn a_quiet_stream_is_checked_against_the_list_and_reopened_only_if_it_is_behind() {
    for (clock, interval) in [(60_000, 20_000), (3000, 1500), (1000, 750)] {
        let mut bot = GameFixture::at(OPENED, "");
        bot.set("wtime", clock);
        bot.state(WAITING);
        for _ in 0..3 {
            assert_eq!(bot.wait(true), (interval * MS, "list".into()));
            assert_eq!(bot.list(WAITING), "");
        }
        assert_eq!(bot.list("e2e4 e7e5 g1f3 b8c6"), "");
        let (waited, actions) = bot.wait(true);
        assert!(
            waited <= 500 * MS && actions == "open",
            "{waited:?} {actions}"
        );
    }
}

#[test]
fn a_line_that_is_just_behind_the_list_saves_the_reopening() {
    let mut bot = GameFixture::at(WAITING, "");
    assert_eq!(bot.list("e2e4 e7e5 g1f3 b8c6"), "");
    assert_eq!(bot.state("e2e4 e7e5 g1f3 b8c6"), "think");
    assert_eq!(bot.finds("d2d4", 0), "cancel, post d2d4");
    assert_eq!(bot.wait(false), (16 * SECOND, "open".into()));
}

#[test]
fn a_state_that_overtakes_an_older_game_full_is_kept() {
    for is_first in [true, false] {
        let mut bot = GameFixture::new("");
        if !is_first {
            bot.open(WAITING);
            bot.input(GameInput::StreamLost(None));
        }
        bot.set("moves", "e2e4 e7e5 g1f3 b8c6");
        let newer = GameEvent::GameState(from_value(bot.full["state"].clone()).unwrap());
        bot.set("moves", WAITING);
        assert_eq!(bot.open_after(vec![newer]), "think");
    }
}

#[test]
fn a_takeback_cancels_the_search_and_is_believed_from_a_new_stream() {
    let mut bot = GameFixture::at("e2e4 e7e5 g1f3 b8c6", "");
    let late = SearchEvent::Done(bot.report("d2d4", 0));
    bot.now += MS;
    assert_eq!(bot.state(OPENED), "cancel, open");
    assert_eq!(bot.found(late), "");
    assert_eq!(bot.open(OPENED), "think");
    assert_eq!(bot.search.unwrap().1.game.moves().len(), 2);
}

#[test]
fn an_old_state_sent_again_does_not_make_us_move_twice() {
    let mut bot = GameFixture::posting();
    bot.state(WAITING);
    bot.now += MS;
    assert_eq!(bot.state(OPENED), "open");
    assert_eq!(bot.open(WAITING), "");
}

#[test]
fn a_new_stream_that_the_old_one_has_overtaken_is_not_a_takeback() {
    let mut bot = GameFixture::posting();
    bot.answer(Ok(()));
    assert_eq!(bot.wait(true).1, "open");
    bot.state(WAITING);
    bot.now += MS;
    assert!(!bot.open(OPENED).contains("think"));
    assert_eq!(bot.machine.view().unwrap().game.moves().len(), 3);
}

#[test]
fn only_the_server_ends_a_game() {
    let shuffle = "g1f3 g8f6 f3g1 f6g8 ".repeat(2);
    let mut bot = GameFixture::new("");
    assert_eq!(bot.open(shuffle.trim()), "think", "a threefold repetition");
    bot.set("status", "something new");
    assert_eq!(bot.state("unreadable"), "say, drawn");
}

#[test]
fn a_game_that_is_already_over_gets_no_chat() {
    let mut bot = GameFixture::new("");
    bot.set("status", "resign");
    bot.set("winner", "white");
    assert_eq!(bot.open(OPENED), "won");
}

#[test]
fn a_game_that_cannot_be_followed_is_given_up_after_half_a_minute() {
    let endless = "g1f3 g8f6 f3g1 f6g8 ".repeat(501);
    for moves in ["e2e5", &endless] {
        let mut bot = GameFixture::new("");
        let start = bot.now;
        (1..100).find(|_| {
            bot.now += MS;
            let actions = bot.open(moves);
            assert!(!actions.contains("think"));
            if actions.is_empty() {
                bot.wait_for_open();
            }
            actions == "given up"
        });
        assert_eq!((bot.now - start).as_secs() / 10, 3);
    }
}

#[test]
fn another_variant_is_aborted_or_left_alone_but_never_resigned() {
    for (moves, actions) in [("", "abort, unplayable"), (OPENED, "unplayable")] {
        let mut bot = GameFixture::new("");
        bot.full["variant"]["key"] = "standard".into();
        assert_eq!(bot.open(moves), actions);
    }
}

#[test]
fn a_burst_of_unplayable_lines_costs_one_look_and_not_the_game() {
    let mut bot = GameFixture::at(WAITING, "");
    bot.now += MS;
    assert_eq!([(); 10].map(|()| bot.state("e2e5")).concat(), "open");
    assert_eq!(bot.open("e2e4 e7e5 g1f3 b8c6"), "think");
}

#[test]
fn a_burst_of_refusals_does_not_end_a_game_that_we_were_playing() {
    let mut bot = GameFixture::at(WAITING, "");
    let start = bot.now;
    bot.input(GameInput::StreamLost(None));
    while bot.now - start < 30 * SECOND {
        assert_eq!(bot.input(GameInput::OpenFailed(refused())), "");
        bot.wait_for_open();
    }
    assert_eq!(bot.input(GameInput::OpenFailed(refused())), "given up");
}

#[test]
fn a_first_stream_that_keeps_failing_is_tried_at_most_twice_a_second() {
    let mut bot = GameFixture::new("");
    for attempt in 0..30 {
        let at_once = bot.input(GameInput::OpenFailed(Error::Server(502))) == "open";
        let waited = if at_once {
            Duration::ZERO
        } else {
            bot.wait_for_open()
        };
        assert!(attempt < 5 || waited >= 500 * MS, "{attempt} {waited:?}");
    }
}

#[test]
fn a_token_that_may_not_play_ends_the_game_after_three_attempts() {
    let mut bot = GameFixture::new("");
    let forbidden = || GameInput::OpenFailed(Error::Forbidden(String::new()));
    assert_eq!([(); 2].map(|()| bot.input(forbidden())), ["open", ""]);
    bot.wait_for_open();
    assert_eq!(bot.input(forbidden()), "forbidden");
}

/// How long a game with a running clock waits for its stream, as the last of a replay that begins
/// with `idle` games like `entry`.
fn wait_behind(idle: usize, entry: &Value) -> Duration {
    let mut bot = GameFixture::new("");
    let (start, me) = (bot.now, || "me".parse().unwrap());
    let running = json!({"gameId": "running", "speed": "blitz", "secondsLeft": 170});
    let entries = std::iter::repeat_n(entry, idle).chain([&running]);
    let new = |entry: &Value| from_value(entry.clone()).unwrap();
    let mut waiting: Vec<_> = entries
        .map(|entry| GameMachine::new(new(entry), me(), GameSetup::default(), 1, start))
        .collect();
    loop {
        let (last, mut wakes) = (waiting.len() - 1, Vec::new());
        for (index, machine) in waiting.iter_mut().enumerate() {
            std::mem::swap(&mut bot.machine, machine);
            let opens = bot.input(GameInput::Tick).contains("open");
            std::mem::swap(&mut bot.machine, machine);
            if opens && index == last {
                return bot.now - start;
            }
            wakes.extend(bot.wake);
        }
        bot.now = wakes.into_iter().min().expect("a game that waits");
    }
}

#[test]
fn a_running_clock_never_waits_behind_correspondence_streams() {
    let unlimited = json!({"gameId": "idle", "speed": "correspondence"});
    let by_the_day = json!({"gameId": "idle", "speed": "correspondence", "secondsLeft": 172_800});
    let waits = [&unlimited, &by_the_day].map(|entry| [50, 100].map(|n| wait_behind(n, entry)));
    assert_eq!(waits, [[Duration::ZERO; 2]; 2]);
}

#[test]
fn a_correspondence_game_reopens_its_stream_last_unless_its_flag_is_near() {
    for (millis, waits) in [(172_800_000, true), (60_000, false)] {
        let mut bot = GameFixture::new("");
        (bot.full["clock"], bot.full["daysPerTurn"]) = (Value::Null, 2.into());
        bot.set("wtime", millis);
        bot.open("e2e4 e7e5 g1f3");
        let mut alarm = Alarm::new(bot.now);
        while (bot.network.budget).try_spend(RequestKind::Chat, Priority::Low, &mut alarm) {}
        assert_eq!(bot.input(GameInput::StreamLost(None)).is_empty(), waits);
    }
}

#[test]
fn a_game_whose_stream_will_not_open_keeps_its_slot_until_a_late_attempt_fails() {
    let mut bot = GameFixture::new("");
    for actions in ["open", ""] {
        assert_eq!(
            bot.input(GameInput::OpenFailed(Error::Server(502))),
            actions
        );
    }
    bot.now += 60 * SECOND;
    assert_eq!(bot.input(GameInput::Tick), "open");
    assert_eq!(
        bot.input(GameInput::OpenFailed(Error::Server(502))),
        "dormant"
    );
}
