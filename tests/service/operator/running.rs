//! Logs, the status listener, reloads and the archive.

use super::{assert_ends, from, online, quick_win};
use crate::harness::{Home, Process, Wait, poll, sandbox, within};
#[cfg(unix)]
use dropmate::sandbox::{Answer, Player};
use std::fs;
use std::time::Duration;

/// Starts the bot with a listener on a free port, and gives its address.
pub(super) async fn listening(home: &Home) -> (Process, String) {
    let bot = home
        .clone()
        .env("DROPMATE_STATUS__LISTEN", "127.0.0.1:0")
        .spawn(&["run"]);
    let address = address_of(&bot).await;
    (bot, address)
}

pub(super) async fn address_of(bot: &Process) -> String {
    let line = bot.line_with("the status page is at").await;
    let address = line.rsplit("http://").next().unwrap().trim_end_matches('/');
    address.to_owned()
}

/// Asks, under another host's name as a monitor would, until the reply passes `test`.
pub(super) async fn fetch_until(
    address: &str,
    path: &str,
    test: impl Fn(u16, &str) -> bool,
) -> String {
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    within(path, async {
        loop {
            let request = client.get(format!("http://{address}{path}"));
            let reply = request
                .header("Host", "monitor.example")
                .send()
                .await
                .unwrap();
            let (status, body) = (reply.status().as_u16(), reply.text().await.unwrap());
            if test(status, &body) {
                return body;
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    })
    .await
}

#[tokio::test]
async fn health_and_status_follow_the_event_stream() {
    let sandbox = sandbox().await;
    let home = Home::of(&sandbox);
    let (bot, address) = listening(&home).await;
    let home = home.env("DROPMATE_STATUS__LISTEN", &address);
    fetch_until(&address, "/healthz", |status, _| status == 200).await;
    let game = sandbox.challenge(from("Ann"));
    fetch_until(&address, "/metrics", |_, body| {
        body.contains("games_running 1")
    })
    .await;
    assert_ends(
        &home.run(&["status"]).await,
        0,
        &["Dropmate is online", "against Ann"],
    );
    let json = home.run(&["status", "--json"]).await.stdout;
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!(
        (&json["format"], &json["games"][0]["id"]),
        (&1.into(), &game.into())
    );

    sandbox.go_down();
    fetch_until(&address, "/healthz", |status, _| status == 503).await;
    assert_ends(&home.run(&["status"]).await, 1, &["not connected"]);
    sandbox.come_up();
    fetch_until(&address, "/healthz", |status, _| status == 200).await;
    drop(bot);
    assert_ends(
        &Home::new().run(&["status"]).await,
        78,
        &["status.listen is off"],
    );
}

#[cfg(unix)]
#[tokio::test]
async fn challenge_fails_once_the_bot_is_stopping() {
    let sandbox = sandbox().await;
    sandbox.add_user(Player::bot("Asleep"), Answer::Ignore);
    let home = Home::of(&sandbox);
    let (bot, address) = listening(&home).await;
    let home = home.env("DROPMATE_STATUS__LISTEN", &address);
    sandbox.moved(&sandbox.challenge(from("Ann")), 1).await;
    assert_ends(
        &home.run(&["challenge", "Asleep"]).await,
        0,
        &["Challenged"],
    );
    bot.signal("TERM");
    within("the stop to show", async {
        while !home.run(&["status"]).await.stdout.contains("finishing") {}
    })
    .await;
    assert_ends(
        &home.run(&["challenge", "Asleep"]).await,
        1,
        &["is stopping"],
    );
}

#[tokio::test]
async fn metrics_count_what_happened() {
    let sandbox = sandbox().await;
    let (_bot, address) = listening(&Home::of(&sandbox)).await;
    sandbox.challenge(from("Bob").variant("atomic"));
    sandbox.challenge(quick_win("Ann"));
    let expected = [
        "games_total{result=\"won\"} 1\n",
        "challenges_total{action=\"declined\"} 1\n",
        "move_delay_seconds_count 1\n",
    ];
    fetch_until(&address, "/metrics", |_, body| {
        expected.iter().all(|line| body.contains(line))
    })
    .await;
}

#[tokio::test]
async fn a_taken_port_and_an_unwritable_archive_cost_only_warnings() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let sandbox = sandbox().await;
    let home = Home::of(&sandbox).env(
        "DROPMATE_STATUS__LISTEN",
        &taken.local_addr().unwrap().to_string(),
    );
    home.write("state", "a file where the directory should be");
    let bot = home.spawn(&["run"]);
    assert!(bot.line_with("status.listen").await.contains("WARN"));
    sandbox.finished(&sandbox.challenge(quick_win("Ann"))).await;
    assert!(bot.line_with(".pgn").await.contains("WARN"));
    sandbox.moved(&sandbox.challenge(from("Bob")), 1).await;
}

#[tokio::test]
async fn a_finished_game_is_archived_under_the_state_directory() {
    let (sandbox, home, _bot) = online("").await;
    let id = sandbox.challenge(quick_win("Ann"));
    let text = poll("the PGN file", || {
        let month = fs::read_dir(home.state("games")).ok()?.next()?;
        let mut files = fs::read_dir(month.ok()?.path()).ok()?.flatten();
        let file = files.find(|file| {
            file.path()
                .to_string_lossy()
                .ends_with(&format!("{id}.pgn"))
        })?;
        fs::read_to_string(file.path()).ok()
    })
    .await;
    for part in [
        "[Black \"Ann\"]",
        "[Result \"1-0\"]",
        "4. Qxf7#",
        "[%eval #1",
        "[%clk 0:0",
    ] {
        assert!(text.contains(part), "no {part} in\n{text}");
    }
}

#[tokio::test]
async fn json_logs_tell_each_step_and_never_the_token_even_at_trace() {
    let sandbox = sandbox().await;
    let home = Home::of(&sandbox)
        .env("DROPMATE_LOG__FORMAT", "json")
        .env("RUST_LOG", "trace");
    let bot = home.spawn(&["run"]);
    let game = sandbox.finished(&sandbox.challenge(quick_win("Ann"))).await;
    bot.line_with("checkmate").await;
    sandbox.revoke_token();
    sandbox.go_down();
    sandbox.come_up();
    let output = bot.exit().await;
    assert_ends(&output, 78, &["Ann", "Qxf7#"]);
    assert!(!output.text().contains(sandbox.token()) && !output.text().contains(&game.full_id));
    for line in output.text().lines() {
        let entry: serde_json::Value = serde_json::from_str(line).expect(line);
        assert!(entry["level"].is_string(), "{line}");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn sighup_reloads_a_good_file_and_survives_a_bad_one() {
    let (sandbox, home, bot) = online("").await;
    home.write(
        "bot.toml",
        "challenge.block_list = ['Ann']\nlog.level = 'warn'",
    );
    bot.signal("HUP");
    bot.line_with("settings reloaded: challenge.block_list")
        .await;
    bot.line_with("only a restart changes log.level").await;

    home.write("bot.toml", "challenge.blok_list = []");
    bot.signal("HUP");
    assert!(
        bot.line_with("the old settings stay in force")
            .await
            .contains("blok_list")
    );
    let id = sandbox.challenge(from("Ann"));
    assert_eq!(
        super::challenges::decline_reason(&sandbox, &id).await,
        "generic"
    );
}

#[cfg(unix)]
#[tokio::test]
async fn sighup_finds_a_file_written_since_the_start_and_misses_one_that_has_gone() {
    let sandbox = sandbox().await;
    let home = Home::of(&sandbox);
    let bot = home.spawn(&["run"]);
    sandbox.online().await;
    let file = home.write("bot.toml", "challenge.concurrency = 3");
    bot.signal("HUP");
    bot.line_with("settings reloaded: challenge.concurrency")
        .await;
    fs::remove_file(file).unwrap();
    bot.signal("HUP");
    bot.line_with("the old settings stay in force").await;
}
