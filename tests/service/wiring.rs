//! How the running service shares its threads, and what reaches a game from outside it.

use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use dropmate::bot::{GameSetup, Timings};
use dropmate::driver::Bot;
use dropmate::rules::{Color, RuleSet};
use dropmate::sandbox::{Challenge, ChallengeStatus, Endpoint, Fault, Player, Sandbox};
use dropmate::settings::Settings;

use crate::harness::{Rig, Wait, sandbox, settings, timings};

/// The bot has White, and is to move with the clocks running.
fn bots_turn() -> Challenge {
    let guest = Challenge::by(Player::human("Guest")).color(Color::Black);
    guest.clock(600, 0).moves("a2a3 h7h6")
}

fn bot(sandbox: &Sandbox, toml: &str, change: impl FnOnce(&mut Settings)) -> Bot {
    let mut settings = settings(sandbox, &format!("engine.book = false\n{toml}"));
    change(&mut settings);
    Bot::new(settings).unwrap().timings(timings())
}

#[tokio::test]
async fn a_search_on_the_opponents_time_becomes_the_search_for_the_move() {
    let (sandbox, searches) = (sandbox().await, Arc::new(Mutex::new(Vec::new())));
    let log = Arc::clone(&searches);
    let bot = bot(&sandbox, "engine.max_move_time = 400", |all| {
        all.engine.ponder = true
    });
    let bot = bot.before_search(move |game| log.lock().unwrap().push(game.moves().len()));
    let rig = Rig::run(&sandbox, bot);
    let id = rig.start_game(bots_turn());

    let pondering = rig.sees("pondering", |all| {
        (all.games.iter().filter_map(|game| game.thinking.as_ref()))
            .any(|thinking| thinking.pondering)
    });
    let game = Arc::clone(&pondering.await.games[0]);
    let expected = game
        .game
        .position()
        .parse_san(&game.thinking.as_ref().unwrap().line[0]);
    rig.seat(&id).play(&expected.unwrap().to_string()).unwrap();

    rig.moved(&id, 2).await;
    assert_eq!(
        searches
            .lock()
            .unwrap()
            .iter()
            .filter(|&&plies| plies == 4)
            .count(),
        1
    );
}

#[tokio::test]
async fn many_games_take_turns_on_the_thread_budget() {
    let sandbox = sandbox().await;
    let bot = bot(&sandbox, "engine.max_move_time = 300", |all| {
        all.engine.threads = 2
    });
    let rig = Rig::run(&sandbox, bot);
    for _ in 0..8 {
        rig.start_game(bots_turn());
    }
    let mut most = 0;
    rig.sees("a move in every game", |all| {
        most = most.max(all.searches);
        all.games
            .iter()
            .filter(|game| game.game.moves().len() == 3)
            .count()
            == 8
    })
    .await;
    assert!((1..=2).contains(&most), "{most} searches at once");
}

#[tokio::test]
async fn a_search_that_never_returns_costs_no_game_its_move() {
    let (sandbox, (_release, stuck)) = (sandbox().await, mpsc::channel::<()>());
    let stuck = Mutex::new(stuck);
    let hang = move |_: &_| assert!(stuck.lock().unwrap().recv().is_err());
    let rig = Rig::run(&sandbox, bot(&sandbox, "", |_| {}).before_search(hang));
    for id in [(); 2].map(|()| rig.start_game(bots_turn())) {
        assert_eq!(rig.moved(&id, 1).await.illegal_moves, [""; 0]);
    }
}

#[tokio::test]
async fn correspondence_makes_way_for_a_real_time_move_and_then_goes_on() {
    let sandbox = sandbox().await;
    let uncapped = |all: &mut Settings| all.engine.max_move_time = None;
    let toml = "correspondence.move_time = 3600\nengine.first_move_time = 20";
    let rig = Rig::run(&sandbox, bot(&sandbox, toml, uncapped));
    let slow = rig.start_game(bots_turn().days(14));
    rig.sees("the long search", |all| all.searches == 1).await;

    let quick = rig.start_game(bots_turn().moves(""));
    rig.moved(&quick, 1).await;
    let seen = rig.sees("the long search again", |all| {
        all.searches == 1 && all.counters.move_delay.count == 1 && all.counters.nodes > 0
    });
    let slots = seen.await.slots;
    assert_eq!((slots.used, slots.correspondence), (1, 1));
    assert!(rig.read(|record| record.games[&slow].bot_moves.is_empty()));
}

#[tokio::test]
async fn each_game_gets_the_rules_and_the_level_chosen_for_it() {
    let sandbox = sandbox().await;
    let setup = GameSetup {
        rules: RuleSet::Strict,
        level: "2".parse().ok(),
    };
    let rig = Rig::run(
        &sandbox,
        bot(&sandbox, "", |_| {}).game_setup(move |_| setup),
    );
    for (terms, level) in [(bots_turn(), 2), (bots_turn().rated(), 8)] {
        let id = rig
            .start_game(terms.rules(RuleSet::Strict))
            .parse()
            .unwrap();
        let seen = rig.sees("the game", |all| all.game(&id).is_some()).await;
        let game = seen.game(&id).unwrap();
        assert_eq!(
            (game.game.position().rules(), game.level.get()),
            (RuleSet::Strict, level)
        );
    }
}

#[tokio::test]
async fn a_reload_reaches_a_running_game() {
    let rig = Rig::start("").await;
    let id = rig.start_game(bots_turn());
    rig.moved(&id, 1).await;
    rig.handle
        .reload(settings(&rig, "greeting.goodbye = 'So long.'"));
    assert!(rig.handle.ping().await);
    rig.seat(&id).resign().unwrap();
    rig.game(&id, "the new goodbye", |game| {
        game.bot_chat().any(|line| line.text == "So long.")
    })
    .await;
}

#[tokio::test]
async fn the_move_connection_is_kept_warm_while_the_opponent_thinks() {
    let keep_warm = Duration::from_millis(200);
    let rig = Rig::timed(
        "",
        Timings {
            keep_warm,
            ..timings()
        },
    )
    .await;
    let id = rig.start_game(bots_turn());
    rig.moved(&id, 1).await;
    rig.wait("a request on the connection of the move", |record| {
        let sent = record.requests_to(Endpoint::Move).last().unwrap();
        (record.requests_to(Endpoint::UsersStatus))
            .any(|ping| ping.at > sent.at && ping.connection == sent.connection)
    })
    .await;
}

#[tokio::test]
async fn at_the_daily_cap_bots_are_declined_and_people_are_played() {
    let rig = Rig::start("").await;
    let cap =
        r#"{"error":"You played 100 games","ratelimit":{"key":"bot.vsBot.day","seconds":9000}}"#;
    rig.inject(Endpoint::Accept, Fault::Reply(429, cap.into()), 1);
    for name in ["First", "Second"] {
        let id = rig.challenge(Challenge::by(Player::bot(name)));
        rig.wait("the decline", |record| {
            record.challenges[&id].status == ChallengeStatus::Declined
        })
        .await;
    }
    rig.joined(&rig.challenge(bots_turn())).await;
    assert_eq!(rig.read(|record| record.count(Endpoint::Accept)), 2);
}

#[tokio::test]
async fn a_stopping_bot_leaves_the_arena_and_finishes_its_game() {
    let mut rig = Rig::start("").await;
    rig.add_arena("arena001");
    let id = rig.start_game(bots_turn().arena("arena001"));
    rig.moved(&id, 1).await;
    rig.handle.stop();
    rig.wait("the withdrawal", |record| {
        record.count(Endpoint::LeaveArena) == 1
    })
    .await;
    assert!(rig.handle.ping().await, "it is still playing");
    rig.seat(&id).resign().unwrap();
    rig.stopped().await.unwrap();
}
