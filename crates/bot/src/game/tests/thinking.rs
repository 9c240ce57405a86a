use super::*;

#[test]
fn a_forced_move_is_posted_in_the_same_step() {
    let mut bot = GameFixture::at("f2f3 e7e5 a2a3", "");
    assert_eq!(bot.state("f2f3 e7e5 a2a3 d8h4"), "post g2g3");
}

#[test]
fn a_failed_search_still_yields_a_move_and_a_mate_if_there_is_one() {
    let mut bot = GameFixture::at("e2e4 e7e5 f1c4 b8c6 d1h5 g8f6", "");
    assert_eq!(bot.found(SearchEvent::Failed), "think");
    assert_eq!(bot.found(SearchEvent::Failed), "cancel, post h5f7");
}

#[test]
fn a_search_that_hangs_is_not_waited_for() {
    let mut bot = GameFixture::new("");
    bot.set("wtime", 3000);
    bot.open(OPENED);
    bot.found(SearchEvent::Progress(bot.report("d2d4", 0)));
    let (waited, actions) = bot.wait(true);
    assert!(waited < SECOND, "{waited:?}");
    assert_eq!(actions, "cancel, post d2d4");
}

#[test]
fn the_first_move_is_greeted_and_made_within_the_expiration() {
    let mut bot = GameFixture::new("");
    bot.set(
        "expiration",
        json!({"idleMillis": 15_000, "millisToMove": 16_000}),
    );
    assert_eq!(bot.open(""), "say, think");
    let ((first, _), (second, actions)) = (bot.wait(true), bot.wait(true));
    assert!(first + second < 600 * MS, "{first:?} {second:?}");
    assert!(actions.contains("post"), "{actions}");
}

#[test]
fn a_search_that_made_way_resumes_only_while_there_is_time() {
    let mut bot = GameFixture::at(OPENED, "");
    let cut = SearchEvent::Preempted(Some(bot.report("g1f3", 0)));
    bot.now += 10 * MS;
    assert_eq!(bot.found(cut.clone()), "think");
    bot.now += 1450 * MS;
    assert_eq!(bot.found(cut), "cancel, post g1f3");
}

#[test]
fn pondering_goes_on_after_a_hit_and_starts_over_after_a_miss() {
    for (reply, actions) in [("b8c6", "hit"), ("d7d6", "cancel, think")] {
        let mut bot = GameFixture::at(OPENED, "");
        bot.finds("g1f3 b8c6", 0);
        assert_eq!(bot.state("e2e4 e7e5 g1f3"), "ponder");
        assert_eq!(bot.state(&format!("e2e4 e7e5 g1f3 {reply}")), actions);
        assert_eq!(bot.finds("d2d4", 0), "cancel, post d2d4");
    }
}

#[test]
fn pondering_that_ends_early_posts_nothing() {
    let mut bot = GameFixture::at(OPENED, "");
    bot.finds("g1f3 b8c6", 0);
    bot.state("e2e4 e7e5 g1f3");
    assert_eq!(bot.finds("d2d4", 0), "");
    assert_eq!(
        bot.machine.view().unwrap().thinking.as_ref().unwrap().line,
        ["Nc6", "d4"]
    );
    assert_eq!(bot.state("e2e4 e7e5 g1f3 b8c6"), "cancel, think");
}

#[test]
fn correspondence_thinks_in_the_background_and_never_ponders() {
    let mut bot = GameFixture::new("");
    bot.full["clock"] = Value::Null;
    bot.set("wtime", i32::MAX);
    assert_eq!(bot.open(OPENED), "think in the background");
    bot.finds("g1f3 b8c6", 0);
    assert_eq!(bot.state("e2e4 e7e5 g1f3"), "");
}

#[test]
fn the_deepest_of_several_searches_decides() {
    let mut bot = GameFixture::at(OPENED, "");
    let mut shallow = bot.report("a2a3", 0);
    shallow.depth = 1;
    bot.now += SECOND;
    assert_eq!(
        bot.found(SearchEvent::Preempted(Some(shallow.clone()))),
        "think"
    );
    bot.found(SearchEvent::Progress(bot.report("g1f3", 0)));
    assert_eq!(bot.found(SearchEvent::Done(shallow)), "cancel, post g1f3");
}

#[test]
fn a_search_that_got_nowhere_is_followed_by_one_to_the_minimum_depth() {
    let mut bot = GameFixture::new("");
    bot.set("wtime", 3000);
    bot.open(OPENED);
    let mut shallow = bot.report("d1h5", 0);
    shallow.depth = 1;
    assert_eq!(bot.found(SearchEvent::Done(shallow)), "think");
    let search = &bot.search.as_ref().unwrap().1;
    assert!(search.depth == Some(4) && search.time.hard > 500 * MS);
    assert_eq!(bot.finds("g1f3", 0), "cancel, post g1f3");
}

#[test]
fn the_choice_of_book_moves_is_wide_only_in_casual_games_with_people() {
    use dropmate_core::engine::book::Variety::{Tight, Wide};
    for (rated, title, variety) in [
        (false, None, Wide),
        (true, None, Tight),
        (false, Some("BOT"), Tight),
    ] {
        let mut bot = GameFixture::new("");
        bot.full["rated"] = rated.into();
        bot.full["black"]["title"] = title.into();
        bot.open(OPENED);
        assert_eq!(bot.search.unwrap().1.book, Some(variety));
    }
}

#[test]
fn a_book_move_is_played_at_once() {
    let mut bot = GameFixture::at(OPENED, "");
    let mut book = bot.report("g1f3", 0);
    book.depth = 0;
    book.is_book = true;
    assert_eq!(bot.found(SearchEvent::Done(book)), "cancel, post g1f3");
}

#[test]
fn after_a_freeze_the_turn_starts_over_with_the_time_that_is_left() {
    let mut bot = GameFixture::new("");
    bot.set("wtime", 180_000);
    bot.open(OPENED);
    bot.now += 30 * SECOND;
    let cut_short = bot.report("d1h5", 0);
    assert_eq!(bot.input(GameInput::Line(None)), "think");
    let late = GameInput::Search(
        bot.search.as_ref().unwrap().0 - 2,
        SearchEvent::Done(cut_short),
    );
    assert_eq!(bot.input(late), "");
    assert!(bot.search.as_ref().unwrap().1.time.soft > 5 * SECOND);
    assert_eq!(bot.finds("g1f3", 0), "cancel, post g1f3");
}

#[test]
fn a_dormant_game_stops_pondering() {
    let mut bot = GameFixture::at(OPENED, "");
    bot.finds("g1f3 b8c6", 0);
    bot.state("e2e4 e7e5 g1f3");
    assert_eq!(bot.wait_past_checks().1, "cancel, dormant");
}

/// The worst case for the budget: every move costs a token, and the opponent's time earns none.
#[test]
fn half_a_minute_under_lag_and_the_limit_has_12_s_of_thought_by_move_45_and_lasts_90() {
    let lag = 150 * MS;
    let mut bot = GameFixture::new("engine.ponder = false");
    (0..9).for_each(|_| bot.network.lag.record(lag, bot.now));
    bot.full["clock"]["initial"] = 30_000.into();
    bot.set("btime", 30_000);
    let (mut clock, mut thought, mut moves) = (30 * SECOND, Duration::ZERO, OPENED.to_owned());
    bot.set("wtime", 30_000);
    // The opening's round trips have refilled the bucket.
    bot.now += SECOND;
    bot.open(&moves);
    for (number, (ours, theirs)) in
        (2..=90).zip([("g1f3", "g8f6"), ("f3g1", "f6g8")].iter().cycle())
    {
        let (began, time) = (bot.now, bot.search.as_ref().unwrap().1.time.soft);
        bot.now += time;
        if !bot.finds(ours, 0).contains("post") {
            bot.wait(true);
        }
        bot.now += lag;
        clock = clock
            .checked_sub(bot.now - began)
            .unwrap_or_else(|| panic!("flag at move {number}"));
        thought += time * u32::from(number <= 45);
        bot.set("wtime", clock.as_millis() as u64);
        for mv in [ours, theirs] {
            moves = format!("{moves} {mv}");
            bot.state(&moves);
        }
    }
    assert!(thought >= 12 * SECOND, "{thought:?}");
}

#[test]
fn a_lag_spike_longer_than_the_clock_still_leaves_time_for_the_minimum_depth() {
    let mut bot = GameFixture::new("");
    bot.network.lag.record(3800 * MS, bot.now);
    bot.set("wtime", 3000);
    bot.open(OPENED);
    assert_eq!(bot.found(SearchEvent::Failed), "think");
    assert_eq!(bot.search.unwrap().1.time.hard, 50 * MS);
}
