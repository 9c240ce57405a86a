//! Limits on file size and open files, and searches that fail.

use std::time::Duration;

use dropmate::driver::Bot;
use dropmate::http::StatusServer;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::harness::{Home, LOCKED, Rig, Wait, sandbox, settings, timings};
use crate::operator::running::{address_of, fetch_until};
use crate::operator::{assert_ends, from, quick_win};

fn with_listener(home: Home) -> Home {
    home.env("DROPMATE_STATUS__LISTEN", "127.0.0.1:0")
}

#[tokio::test]
async fn a_file_size_limit_fails_the_write_and_not_the_bot() {
    let sandbox = sandbox().await;
    // One block: less than a game, and room for the log's first lines.
    let bot = with_listener(Home::of(&sandbox)).spawn_limited("-f 1", &["run"]);
    let address = address_of(&bot).await;
    sandbox.challenge(quick_win("Ann").rated());
    fetch_until(&address, "/metrics", |_, body| {
        body.contains("\ndropmate_archive_failing 1")
    })
    .await;
    sandbox.moved(&sandbox.challenge(from("Bob")), 1).await;
}

#[tokio::test]
async fn output_that_is_cut_short_fails_the_command() {
    let check = Home::new().spawn_limited("-f 1", &["check", "--offline"]);
    assert_ends(&check.exit().await, 1, &["cannot write the output"]);
}

#[tokio::test]
async fn with_few_open_files_a_crowd_on_the_page_leaves_room_for_play_and_health() {
    let sandbox = sandbox().await;
    let bot = with_listener(Home::of(&sandbox)).spawn_limited("-n 128", &["run"]);
    let address = address_of(&bot).await;
    sandbox.online().await;
    let (mut crowd, mut admitted) = (Vec::new(), 0);
    for _ in 0..64 {
        let mut viewer = TcpStream::connect(&address).await.unwrap();
        let request = format!("GET /events HTTP/1.1\r\nHost: {address}\r\n\r\n");
        viewer.write_all(request.as_bytes()).await.unwrap();
        let mut status = [0; 12];
        viewer.read_exact(&mut status).await.unwrap();
        admitted += usize::from(status.ends_with(b"200"));
        crowd.push(viewer);
    }
    for _ in 0..130 {
        crowd.push(TcpStream::connect(&address).await.unwrap());
    }
    let served = async {
        fetch_until(&address, "/healthz", |status, _| status == 200).await;
        sandbox.moved(&sandbox.challenge(from("Ann")), 1).await;
    };
    // Shorter than the listener's patience with a connection that it cannot write to.
    let served = tokio::time::timeout(Duration::from_secs(45), served).await;
    assert!(served.is_ok() && !bot.text().contains("open files"));
    assert!(admitted >= 16, "{admitted}");
}

#[tokio::test]
async fn a_bot_whose_searches_keep_failing_is_not_healthy() {
    let sandbox = sandbox().await;
    let mut settings = settings(&sandbox, "status.listen = '127.0.0.1:0'");
    settings.engine.book = false;
    let bot = Bot::new(settings.clone()).unwrap().timings(timings());
    let bot = bot.before_search(|game| assert!(game.moves().len() > 4, "a test's panic"));
    let server = StatusServer::start(&settings, bot.watch(), |_, routes| routes);
    let server = server.unwrap().unwrap();
    let address = server.address().to_string();
    let rig = Rig::run(&sandbox, bot);
    let id = rig.start_game(from("Ann").fen(LOCKED));
    for (count, reply) in [(1, "e8d8"), (2, "d8c8")] {
        rig.moved(&id, count).await;
        rig.seat(&id).play(reply).unwrap();
    }
    let reason = fetch_until(&address, "/healthz", |status, body| {
        status == 503 && !body.contains("event stream")
    });
    assert!(reason.await.contains("searches have failed"));
    let home = Home::of(&sandbox).env("DROPMATE_STATUS__LISTEN", &address);
    assert_ends(
        &home.run(&["status", "--account", "Dropmate"]).await,
        1,
        &["cannot search"],
    );

    rig.moved(&id, 3).await;
    rig.seat(&id).play("c8b8").unwrap();
    fetch_until(&address, "/healthz", |status, _| status == 200).await;
}
