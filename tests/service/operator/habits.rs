//! What an operator sees of the habits that were recorded from Lichess's own server.

use dropmate::rules::Color;
use dropmate::sandbox::{Arena, Endpoint, FinishedGame, Options, Restriction, Sandbox, Status};

use super::record::{archive, archived, has_metrics};
use super::running::{fetch_until, listening};
use super::{assert_ends, from, online, quick_win};
use crate::harness::{Home, Wait, options, poll, sandbox_with};

const MINUTE: u64 = 60_000;
const DAY: i64 = 86_400_000;

#[tokio::test]
async fn a_bot_without_a_biography_is_told_where_to_write_one() {
    let sandbox = sandbox_with(Options {
        is_bot: false,
        bio: None,
        ..options()
    })
    .await;
    let home = Home::of(&sandbox);
    let link = format!("{}/account/profile", sandbox.url());
    for command in [&["upgrade", "--yes"][..], &["upgrade"], &["check"]] {
        assert_ends(&home.run(command).await, 0, &[&link, "I play crazyhouse"]);
    }
    let (bot, address) = listening(&home).await;
    assert!(bot.line_with(&link).await.contains("WARN"));
    fetch_until(&address, "/healthz", |status, _| status == 200).await;
    let mut page = reqwest::get(format!("http://{address}/events"))
        .await
        .unwrap();
    let mut text = String::new();
    while !text.contains(&link) {
        let chunk = crate::harness::within("the link", page.chunk()).await;
        text += &String::from_utf8_lossy(&chunk.unwrap().unwrap());
    }

    sandbox.set_bio(Some("Hello"));
    assert!(!home.run(&["check"]).await.text().contains(&link));
}

#[tokio::test]
async fn a_revoked_token_ends_a_bot_whose_streams_live_on() {
    let (sandbox, _home, bot) = online("").await;
    sandbox.revoke_token();
    sandbox.challenge(from("Ann"));
    assert_ends(&bot.exit().await, 78, &["does not accept the token"]);
    assert_eq!(sandbox.read(|seen| seen.count(Endpoint::EventStream)), 1);
}

#[tokio::test]
async fn a_second_level_gets_through_by_its_name() {
    let sandbox = sandbox_with(Options {
        flood_check: true,
        ..options()
    })
    .await;
    let _bot = Home::of(&sandbox).spawn(&["run"]);
    sandbox.online().await;
    let id = sandbox.challenge(from("Ann"));
    sandbox.moved(&id, 1).await;
    for line in ["!level 3", "!level 4", "!level club", "!level hard"] {
        sandbox.seat(&id).chat(line).unwrap();
    }
    let game = sandbox.game(&id, "three answers", |game| {
        game.bot_chat()
            .filter(|line| line.text.contains(" it is"))
            .count()
            == 3
    });
    assert_eq!(game.await.flooded_chat, ["!level 4"]);
}

#[tokio::test]
async fn requests_name_the_account_and_castle_as_every_server_takes_it() {
    let (sandbox, _home, _bot) = online("").await;
    // Castling is the only mate in one.
    let id = sandbox.start_game(from("Ann").fen("8/8/8/5N2/1R6/3B1k2/8/4K2R[] w K - 0 9"));
    sandbox.moved(&id, 1).await;
    let sent = sandbox.read(|seen| seen.requests_to(Endpoint::Move).next().cloned().unwrap());
    assert!(sent.user_agent.unwrap().ends_with(" user:Dropmate"));
    assert!(sent.path.ends_with("/e1g1"), "{}", sent.path);
}

#[tokio::test]
async fn each_refusal_of_join_and_challenge_names_its_cause_and_what_to_do() {
    let (sandbox, home, _bot) = online("").await;
    sandbox.set_arena(
        "NoBots12",
        Arena {
            bots_allowed: false,
            ..Arena::default()
        },
    );
    sandbox.set_arena(
        "Private1",
        Arena {
            password: Some("sesame".into()),
            ..Arena::default()
        },
    );
    sandbox.set_arena(
        "Battle12",
        Arena {
            teams: vec!["team".into()],
            ..Arena::default()
        },
    );
    let open_challenge = format!("{}/abcd1234", sandbox.url());
    for (command, code, advice) in [
        (&["join", "Unknown1"][..], 1, "no such arena"),
        (&["join", "Unknown1", "--leave"], 1, "no such arena"),
        (&["join", "NoBots12"], 1, "does not admit bots"),
        (&["join", "Private1"], 1, "--password"),
        (&["join", "Battle12"], 1, "--team"),
        (&["challenge", "nobody"], 1, "Check the spelling"),
        (&["challenge", "Dropmate"], 1, "another player"),
        (&["challenge", &open_challenge], 2, "open challenges"),
    ] {
        assert_ends(&home.run(command).await, code, &[advice]);
    }
    for (restriction, advice) in [
        (Restriction::PlayBan { minutes: 15 }, "Try again in 15 min"),
        (Restriction::Marked, "marked accounts"),
    ] {
        sandbox.restrict(Some(restriction));
        let output = home
            .run(&["join", "Private1", "--password", "sesame"])
            .await;
        assert_ends(&output, 1, &[advice]);
        assert!(!output.text().contains("new token"));
    }
}

/// A drawn game that began so many minutes ago, and lasted until a minute ago or for a second.
fn past_game(sandbox: &Sandbox, minutes_ago: u64, variant: &str, is_slow: bool) -> FinishedGame {
    let (now, terms) = (
        sandbox.epoch_millis(),
        from("Ann").variant(variant).moves("e2e4 e7e5"),
    );
    let created_at = now - minutes_ago * MINUTE;
    FinishedGame {
        terms: if is_slow { terms.days(3) } else { terms },
        created_at,
        last_move_at: if is_slow {
            now - MINUTE
        } else {
            created_at + 1000
        },
        status: Status::Resign,
        winner: Some(Color::White),
    }
}

#[tokio::test]
async fn catch_up_fetches_every_game_that_a_mark_of_version_1_had_passed_over() {
    let sandbox = sandbox_with(options()).await;
    let home = Home::of(&sandbox);
    let blitz = (20..320).map(|minutes| past_game(&sandbox, minutes, "crazyhouse", false));
    let others = [
        past_game(&sandbox, 400, "crazyhouse", true),
        past_game(&sandbox, 100, "atomic", false),
        past_game(&sandbox, 9000, "crazyhouse", false),
    ];
    sandbox.add_finished_games(blitz.chain(others));
    // The archive begins after the oldest game, and the mark claims that it is complete.
    let first =
        jiff::Timestamp::from_millisecond((sandbox.epoch_millis() - 500 * MINUTE) as i64).unwrap();
    let file = home.state(
        &first
            .strftime("games/%Y-%m/%Y-%m-%d_%H%M%S_abcd1234.pgn")
            .to_string(),
    );
    std::fs::create_dir_all(file.parent().unwrap()).unwrap();
    std::fs::write(file, "").unwrap();
    let (key, now) = (
        format!("{}/@/dropmate", sandbox.url()),
        sandbox.epoch_millis(),
    );
    let mark = format!(r#"{{"version":1,"state":{{"{key}":{now}}}}}"#);
    std::fs::write(home.state("catch-up.json"), mark).unwrap();

    let (_bot, address) = listening(&home).await;
    has_metrics(&address, &["games_caught_up_total 301"]).await;
    assert_eq!(archive(&home).count(), 302);
}

#[tokio::test]
async fn a_wrong_clock_neither_misses_games_nor_imports_old_ones() {
    for clock_offset_millis in [-DAY, 20_000 * DAY] {
        let sandbox = sandbox_with(Options {
            clock_offset_millis,
            ..options()
        })
        .await;
        let home = Home::of(&sandbox);
        sandbox.add_finished_games([past_game(&sandbox, 60, "crazyhouse", false)]);
        let bot = home.spawn(&["run"]);
        let played = sandbox.challenge(quick_win("Ann"));
        let text = archived(&home, &played).await;
        let today = jiff::Timestamp::from_millisecond(sandbox.epoch_millis() as i64).unwrap();
        assert!(
            text.contains(&today.strftime("[EndDate \"%Y.%m.%d\"]").to_string()),
            "{text}"
        );
        sandbox
            .wait("the list", |seen| seen.count(Endpoint::ExportGames) > 0)
            .await;
        drop(bot);

        let missed = sandbox.add_finished_games([past_game(&sandbox, 1, "crazyhouse", false)]);
        let _bot = home.spawn(&["run"]);
        archived(&home, &missed[0]).await;
        assert_eq!(archive(&home).count(), 2);
    }
}

#[tokio::test]
async fn a_games_level_lasts_through_a_restart_after_its_player_has_begun_another() {
    let (sandbox, home, bot) = online("").await;
    let easy = sandbox.challenge(from("Ann"));
    sandbox.moved(&easy, 1).await;
    sandbox.seat(&easy).chat("!level easy").unwrap();
    let entry = home.state(&format!("journal/{easy}.pgn"));
    let has_level = || {
        std::fs::read_to_string(&entry)
            .ok()?
            .find("[DropmateLevel \"2\"]")
    };
    poll("the level in the journal", has_level).await;
    let other = sandbox.challenge(from("Ann"));
    sandbox.moved(&other, 1).await;
    sandbox.seat(&other).chat("!level hard").unwrap();
    let levels = home.state("levels.json");
    poll("the new choice", || {
        std::fs::read_to_string(&levels).ok()?.find(r#"["ann",5]"#)
    })
    .await;
    drop(bot);

    let _bot = home.spawn(&["run"]);
    sandbox
        .wait("both games again", |seen| {
            seen.count(Endpoint::GameStream) == 4
        })
        .await;
    sandbox.joined(&easy).await;
    sandbox.seat(&easy).chat("!level").unwrap();
    (sandbox.game(&easy, "its level", |game| {
        game.bot_chat().any(|line| line.text.contains("at level 2"))
    }))
    .await;
}
