//! Colours, matches, block lists from a URL and notifications.

use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, StatusCode};
use dropmate::rules::Color;
use dropmate::sandbox::{Answer, ChallengeStatus, Opponent, Player, Sandbox, Status};
use serde_json::Value;

use super::{assert_ends, from, online};
use crate::harness::{Home, Wait, poll, sandbox};

/// A web server that gives every request one reply, and keeps the requests.
#[derive(Clone)]
struct WebServer {
    url: String,
    reply: Arc<Mutex<(StatusCode, Vec<u8>)>>,
    requests: Arc<Mutex<Vec<(HeaderMap, String)>>>,
}

impl WebServer {
    async fn start(body: impl Into<Vec<u8>>) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let server = Self {
            url: format!("http://{}/hush", listener.local_addr().unwrap()),
            reply: Arc::new(Mutex::new((StatusCode::OK, body.into()))),
            requests: Arc::default(),
        };
        let state = server.clone();
        let routes = axum::Router::new().fallback(move |headers, body| async move {
            state.requests.lock().unwrap().push((headers, body));
            state.reply.lock().unwrap().clone()
        });
        tokio::spawn(async { axum::serve(listener, routes).await });
        server
    }

    fn reply_with(&self, status: StatusCode, body: impl Into<Vec<u8>>) {
        *self.reply.lock().unwrap() = (status, body.into());
    }

    async fn message_with(&self, text: &str) -> Value {
        let find = || {
            let requests = self.requests.lock().unwrap();
            let (_, body) = requests.iter().find(|(_, body)| body.contains(text))?;
            serde_json::from_str(body).ok()
        };
        poll(text, find).await
    }

    fn has_seen_a_token(&self) -> bool {
        (self.requests.lock().unwrap().iter())
            .any(|(headers, _)| headers.contains_key("authorization"))
    }
}

async fn answer(
    sandbox: &Sandbox,
    challenge: dropmate::sandbox::Challenge,
) -> (String, ChallengeStatus) {
    let id = sandbox.challenge(challenge);
    let status = sandbox.find("the answer", |seen| {
        let status = seen.challenges.get(&id)?.status;
        (status != ChallengeStatus::Pending).then_some(status)
    });
    let status = status.await;
    (id, status)
}

#[tokio::test]
async fn a_second_choice_of_white_is_declined_even_after_a_restart() {
    let (sandbox, home, bot) = online("").await;
    let white = || from("Ann").rated().color(Color::White);
    let (id, status) = answer(&sandbox, white()).await;
    assert_eq!(status, ChallengeStatus::Accepted);
    poll("the stored choice", || {
        home.state("colors.json").exists().then_some(())
    })
    .await;
    drop(bot);
    (sandbox.wait("the bot to go", |seen| !seen.event_stream_open)).await;
    sandbox
        .seat(&id)
        .end(Status::Resign, Some(Color::Black))
        .unwrap();
    let bot = home.spawn(&["run"]);
    assert_eq!(answer(&sandbox, white()).await.1, ChallengeStatus::Declined);
    assert!(
        bot.line_with("challenge.balance_colors")
            .await
            .contains("White 1, Black 0")
    );
    assert_eq!(
        answer(&sandbox, from("Ann").rated()).await.1,
        ChallengeStatus::Accepted
    );
}

#[tokio::test]
async fn a_match_alternates_colours_one_game_at_a_time_and_prints_the_score() {
    let (sandbox, home, _bot) = online("").await;
    sandbox.add_user(Player::bot("Rival"), Answer::Accept(Opponent::Manual));
    let command = home.spawn(&[
        "challenge",
        "Rival",
        "1+0",
        "--games",
        "3",
        "--color",
        "black",
    ]);
    for (color, status, winner) in [
        (Color::Black, Status::Resign, Some(Color::Black)),
        (Color::White, Status::Draw, None),
        (Color::Black, Status::Resign, Some(Color::Black)),
    ] {
        let game = sandbox.find("a game", |seen| {
            seen.live_games().find(|game| game.stream_open).cloned()
        });
        let game = game.await;
        assert_eq!(
            (
                game.bot_color,
                sandbox.read(|seen| seen.live_games().count())
            ),
            (color, 1)
        );
        sandbox.seat(&game.id).end(status, winner).unwrap();
    }
    let phrases = ["Game 2, as white: drawn", "Score against rival: 2.5-0.5"];
    assert_ends(&command.exit().await, 0, &phrases);
    assert_eq!(sandbox.read(|seen| seen.challenges.len()), 3);

    sandbox.add_user(Player::bot("Shy"), Answer::Decline("tooFast".into()));
    let output = home.run(&["challenge", "Shy", "--games", "2"]).await;
    assert_ends(&output, 1, &["declined with `tooFast`", "0-0"]);
}

#[tokio::test]
async fn a_block_list_from_a_url_holds_through_a_restart_while_its_server_fails() {
    let utf16 = "\u{feff}# Spam\r\nAnn\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes);
    let server = WebServer::start(Vec::from_iter(utf16)).await;
    let (sandbox, home, bot) =
        online(&format!("challenge.block_list_urls = ['{}']", server.url)).await;
    poll("the stored copy", || {
        home.state("block-lists.json").exists().then_some(())
    })
    .await;
    assert_eq!(
        answer(&sandbox, from("Ann")).await.1,
        ChallengeStatus::Declined
    );
    drop(bot);
    (sandbox.wait("the bot to go", |seen| !seen.event_stream_open)).await;

    server.reply_with(StatusCode::OK, "bob\n".repeat(300_000));
    assert_ends(
        &home.run(&["check"]).await,
        78,
        &["list 1 of", "longer than"],
    );
    let bot = home.spawn(&["run"]);
    bot.line_with("cannot read list 1 of challenge.block_list_urls")
        .await;
    assert_eq!(
        answer(&sandbox, from("Ann")).await.1,
        ChallengeStatus::Declined
    );
    assert_eq!(
        answer(&sandbox, from("Bob")).await.1,
        ChallengeStatus::Accepted
    );
    assert!(!server.has_seen_a_token() && !bot.text().contains("hush"));
}

#[tokio::test]
async fn the_webhook_hears_of_a_flag_a_failing_archive_and_a_revoked_token_and_is_never_shown() {
    let (sandbox, server) = (sandbox().await, WebServer::start("ok").await);
    let home = Home::of(&sandbox).env("DROPMATE_NOTIFY__URL", &server.url);
    let mut shown = home.run(&["check", "--offline"]).await.text();
    assert_ends(
        &home.run(&["check", "--notify"]).await,
        0,
        &["has taken a test"],
    );
    server.message_with("this is a test").await;
    server.reply_with(StatusCode::NOT_FOUND, server.url.clone());
    let refused = home.run(&["check", "--notify"]).await;
    assert_ends(&refused, 78, &["status 404"]);
    server.reply_with(StatusCode::NO_CONTENT, "");

    let bot = home.spawn(&["-vv", "run"]);
    sandbox.online().await;
    std::fs::write(home.state("games"), "a file in the way").unwrap();
    let id = sandbox.start_game(from("_Ann_").moves("e2e4 e7e5"));
    sandbox.moved(&id, 1).await;
    sandbox
        .seat(&id)
        .end(Status::OutOfTime, Some(Color::Black))
        .unwrap();
    let message = server.message_with("lost on time").await;
    assert!(message["content"].as_str().unwrap().contains(r"\_Ann\_"));
    assert!(bot.line_with("lost on time against").await.contains("WARN"));
    server.message_with("cannot write the archive").await;

    sandbox.revoke_token();
    sandbox.challenge(from("Bob"));
    let output = bot.exit().await;
    assert_ends(&output, 78, &[]);
    server.message_with("does not accept the token").await;
    shown += &(refused.text() + &output.text());
    assert!(
        !shown.contains("hush") && !server.has_seen_a_token(),
        "{shown}"
    );
}

#[cfg(unix)]
#[tokio::test]
async fn check_fails_for_a_webhook_that_every_user_can_read() {
    use std::os::unix::fs::PermissionsExt;

    let home = Home::new();
    let file = home.write("bot.toml", "notify.url = 'http://127.0.0.1:1/hush'");
    std::fs::set_permissions(file, PermissionsExt::from_mode(0o644)).unwrap();
    assert_ends(
        &home.run(&["check", "--offline"]).await,
        78,
        &["holds notify.url", "chmod"],
    );
}
