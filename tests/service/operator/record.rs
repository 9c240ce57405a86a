//! The archive through kills, lost events and a broken disk, and the rating that goes with it.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use dropmate::rules::Color;
use dropmate::sandbox::{
    Challenge, Endpoint, Fault, GameRecord, Options, Player, Sandbox, Status, StreamFault,
    StreamTarget,
};

use super::running::{fetch_until, listening};
use super::{assert_ends, from, online, quick_win};
use crate::harness::{Home, Process, Wait, options, poll, sandbox, sandbox_with};

fn files(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}

pub(super) fn archive(home: &Home) -> impl Iterator<Item = PathBuf> {
    (files(home.state("games")).flat_map(files))
        .filter(|path| path.extension().is_some_and(|end| end == "pgn"))
}

/// Waits until the archive has all of a game, and returns its PGN on one line.
pub(super) async fn archived(home: &Home, id: &str) -> String {
    let name = format!("{id}.pgn");
    let is_it = |path: &PathBuf| path.to_string_lossy().ends_with(&name);
    let path = poll("the game's file", || archive(home).find(is_it)).await;
    let is_pending = || files(home.state("journal")).any(|path| is_it(&path));
    poll("its journal entry to go", || (!is_pending()).then_some(())).await;
    fs::read_to_string(path).unwrap().replace('\n', " ")
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part} in\n{text}");
    }
}

pub(super) async fn has_metrics(address: &str, lines: &[&str]) {
    let has = |body: &str, line| body.contains(&format!("\ndropmate_{line}\n"));
    fetch_until(address, "/metrics", |_, body| {
        lines.iter().all(|line| has(body, line))
    })
    .await;
}

fn reply(sandbox: &Sandbox, game: &GameRecord) {
    let mv = game.referee.game().position().legal_moves()[0];
    sandbox.seat(&game.id).play(&mv.lichess_uci()).unwrap();
}

/// Kills the bot after two moves of a rated game. Returns the game's id, and its moves with their
/// comments as the bot had noted them.
pub(super) async fn killed_after_two_moves(
    sandbox: &Sandbox,
    home: &Home,
    bot: Process,
) -> (String, String) {
    let id = sandbox.challenge(from("Ann").rated());
    reply(sandbox, &sandbox.moved(&id, 1).await);
    let game = sandbox.moved(&id, 2).await;
    let noted = poll("both moves in the journal", || {
        let text = fs::read_to_string(home.state(&format!("journal/{id}.pgn"))).ok()?;
        let moves = text.split_once("\n\n")?.1.replace('\n', " ");
        (moves.matches("%clk").count() == 3).then(|| moves.trim_end_matches(['*', ' ']).to_owned())
    })
    .await;
    assert_eq!(noted.matches("%eval").count(), 2, "{noted}");
    drop(bot);
    sandbox
        .wait("the bot to go", |seen| !seen.event_stream_open)
        .await;
    reply(sandbox, &game);
    (id, noted)
}

#[tokio::test]
async fn a_game_whose_flag_falls_while_the_bot_is_dead_is_archived_as_lost() {
    let (sandbox, home, bot) = online("engine.book = false").await;
    let (id, noted) = killed_after_two_moves(&sandbox, &home, bot).await;
    sandbox.seat(&id).set_bot_clock(Duration::ZERO).unwrap();
    assert_eq!(
        sandbox.finished(&id).await.referee.status(),
        Status::OutOfTime
    );
    sandbox.inject(Endpoint::ExportGame, Fault::Page(502), 1);

    let (bot, address) = listening(&home).await;
    let text = archived(&home, &id).await;
    assert_has(
        &text,
        &[
            r#"[Result "0-1"]"#,
            r#"[Termination "Time forfeit"]"#,
            r#"[WhiteElo "2000"] [WhiteRatingDiff "-8"]"#,
            r#"[BlackRatingDiff "+8"]"#,
            &noted,
        ],
    );
    assert_eq!(text.matches("%clk").count(), 4, "{text}");
    bot.line_with("lost against Ann (2000): out of time, 2 moves, rating 1992 (-8)")
        .await;
    has_metrics(
        &address,
        &[
            r#"games_total{result="lost"} 1"#,
            "games_lost_on_time_total 1",
            "games_caught_up_total 1",
            "rating 1992",
            "rating_change -8",
        ],
    )
    .await;
}

#[tokio::test]
async fn a_game_that_is_picked_up_keeps_its_earlier_clocks_and_evaluations() {
    let (sandbox, home, bot) = online("engine.book = false").await;
    let (id, noted) = killed_after_two_moves(&sandbox, &home, bot).await;
    let _bot = home.spawn(&["run"]);
    sandbox.moved(&id, 3).await;
    sandbox.seat(&id).resign().unwrap();
    let text = archived(&home, &id).await;
    assert_has(&text, &[r#"[Result "1-0"]"#, &noted]);
    assert_eq!(text.matches("%clk").count(), 5, "{text}");
}

#[tokio::test]
async fn games_that_began_and_ended_without_the_bot_are_fetched_by_the_page_and_only_once() {
    let request_limit = Options::default().request_limit;
    let sandbox = sandbox_with(Options {
        request_limit,
        ..options()
    })
    .await;
    let home = Home::of(&sandbox).without("DROPMATE_LICHESS__PACE_MOVES");
    let unseen = |terms: Challenge, status, winner| {
        let id = sandbox.start_game(terms);
        sandbox.seat(&id).end(status, winner).unwrap();
        id
    };
    for number in 0..130 {
        unseen(
            from(&format!("Ann{number}")),
            Status::NoStart,
            Some(Color::Black),
        );
    }
    unseen(from("Bob"), Status::Aborted, None);
    unseen(from("Bob").variant("atomic"), Status::Draw, None);
    let terms = Challenge::by(Player::anonymous())
        .color(Color::White)
        .days(3);
    let drawn = unseen(terms.moves("e2e4 d7d5 e4d5 d8d5 P@e4"), Status::Draw, None);

    let (bot, address) = listening(&home).await;
    let figures = [
        "games_caught_up_total 131",
        r#"games_total{result="lost"} 0"#,
        r#"games_total{result="drawn"} 0"#,
    ];
    has_metrics(&address, &figures).await;
    assert_eq!(archive(&home).count(), 131);
    let parts = [r#"[White "Anonymous"]"#, r#""1/259200""#, "@e4 1/2-1/2"];
    assert_has(&archived(&home, &drawn).await, &parts);
    let requests = [Endpoint::ExportGames, Endpoint::ExportGame];
    assert_eq!(
        requests.map(|kind| sandbox.read(|seen| seen.count(kind))),
        [2, 0]
    );
    drop(bot);

    fs::remove_file(archive(&home).min().unwrap()).unwrap();
    let (_bot, address) = listening(&home).await;
    poll("the game to return", || {
        (archive(&home).count() == 131).then_some(())
    })
    .await;
    has_metrics(
        &address,
        &["games_caught_up_total 1", "rate_limited_total 0"],
    )
    .await;
}

#[tokio::test]
async fn a_list_that_fails_part_way_goes_on_from_there() {
    let sandbox = sandbox().await;
    let home = Home::of(&sandbox);
    for number in 0..101 {
        let id = sandbox.start_game(from(&format!("Ann{number}")));
        sandbox.seat(&id).end(Status::Draw, None).unwrap();
    }
    sandbox.inject(Endpoint::ExportGames, Fault::Delay(Duration::ZERO), 1);
    sandbox.inject(Endpoint::ExportGames, Fault::Page(502), 1);
    let (_bot, address) = listening(&home).await;
    has_metrics(&address, &["games_caught_up_total 101"]).await;
    let paths = sandbox.read(|seen| {
        Vec::from_iter((seen.requests_to(Endpoint::ExportGames)).map(|list| list.path.clone()))
    });
    assert!(
        matches!(&paths[..], [first, failed, again] if first != failed && failed == again),
        "{paths:?}"
    );
}

#[tokio::test]
async fn the_first_list_reaches_back_to_the_start_of_an_existing_archive() {
    let sandbox = sandbox().await;
    let home = Home::of(&sandbox);
    fs::create_dir_all(home.state("games/2020-09")).unwrap();
    fs::write(
        home.state("games/2020-09/2020-09-13_122640_abcd1234.pgn"),
        "",
    )
    .unwrap();
    let since = async |run: usize| {
        let _bot = home.spawn(&["run"]);
        let path = sandbox.find("the list", |seen| {
            Some(
                seen.requests_to(Endpoint::ExportGames)
                    .nth(run)?
                    .path
                    .clone(),
            )
        });
        let path = path.await;
        poll("the mark to move", || {
            let marks = fs::read_to_string(home.state("catch-up.json")).ok()?;
            (!marks.contains("1600000000000")).then_some(())
        })
        .await;
        let since = path
            .split(['?', '&'])
            .find_map(|pair| pair.strip_prefix("since="));
        since.unwrap().parse::<u64>().unwrap()
    };
    assert_eq!(since(0).await, 1_600_000_000_000);
    assert!(since(1).await > 1_700_000_000_000);
}

#[tokio::test]
async fn the_rating_change_comes_from_the_event_or_if_that_is_lost_from_the_export() {
    let sandbox = sandbox().await;
    let home = Home::of(&sandbox);
    let (bot, address) = listening(&home).await;
    let first = sandbox.challenge(quick_win("Ann").rated());
    bot.line_with("won against Ann (2000): checkmate, 4 moves, rating 2008 (+8)")
        .await;
    has_metrics(&address, &["rating 2008", "rating_change 8"]).await;
    let parts = [
        r#"[WhiteRatingDiff "+8"]"#,
        r#"[BlackRatingDiff "-8"]"#,
        "[EndTime",
    ];
    assert_has(&archived(&home, &first).await, &parts);

    let second = sandbox.challenge(from("Bob").rated());
    sandbox.moved(&second, 1).await;
    assert!(sandbox.disturb(StreamTarget::Events, StreamFault::SkipLine));
    sandbox
        .seat(&second)
        .end(Status::Resign, Some(Color::Black))
        .unwrap();
    assert!(!bot.line_with("lost against Bob").await.contains("rating"));
    bot.line_with("rating 2000 (-8)").await;
    let parts = [r#"[WhiteElo "2008"] [WhiteRatingDiff "-8"]"#];
    assert_has(&archived(&home, &second).await, &parts);
    has_metrics(
        &address,
        &[r#"games_total{result="lost"} 1"#, "rating_change -8"],
    )
    .await;
}

#[cfg(unix)]
#[tokio::test]
async fn a_stopping_bot_archives_its_last_game_with_the_rating_change() {
    let (sandbox, home, bot) = online("").await;
    let id = sandbox.challenge(
        Challenge::by(Player::human("Ann"))
            .color(Color::White)
            .rated(),
    );
    sandbox.joined(&id).await;
    sandbox.seat(&id).play("e2e4").unwrap();
    sandbox.moved(&id, 1).await;
    bot.signal("TERM");
    bot.line_with("taking no new games").await;
    sandbox.seat(&id).resign().unwrap();
    assert_ends(&bot.exit().await, 0, &["rating 2008 (+8)"]);
    assert_has(&archived(&home, &id).await, &[r#"[BlackRatingDiff "+8"]"#]);
}

#[tokio::test]
async fn a_broken_archive_shows_until_it_is_mended_and_costs_no_game() {
    let sandbox = sandbox().await;
    let home = Home::of(&sandbox);
    fs::create_dir_all(home.state("")).unwrap();
    fs::write(home.state("games"), "a file where the folder should be").unwrap();
    let (_bot, address) = listening(&home).await;
    let monitor = home.clone().env("DROPMATE_STATUS__LISTEN", &address);
    let id = sandbox.challenge(quick_win("Ann"));
    has_metrics(&address, &["archive_failing 1"]).await;
    let phrases = ["archive  CANNOT BE WRITTEN", "/games/"];
    assert_ends(&monitor.run(&["status"]).await, 0, &phrases);
    assert_ends(
        &monitor.run(&["status", "--json"]).await,
        0,
        &[r#""archive_error": "/"#],
    );

    fs::remove_file(home.state("games")).unwrap();
    assert_has(&archived(&home, &id).await, &["4. Qxf7# { [%eval #1"]);
    has_metrics(
        &address,
        &["archive_failing 0", r#"games_total{result="won"} 1"#],
    )
    .await;
    assert!(!monitor.run(&["status"]).await.stdout.contains("archive"));
}
