//! Lines and replies that are strange, broken or too big.

use dropmate::bot::Timings;
use dropmate::client::MAX_LINE_BYTES;
use dropmate::sandbox::{Status, StreamFault, StreamTarget};

use super::*;
use crate::harness::{Rig, timings};

fn send_line(rig: &Rig, stream: StreamTarget, line: impl AsRef<[u8]>) {
    assert!(rig.disturb(stream, StreamFault::Raw([line.as_ref(), b"\n"].concat())));
}

#[tokio::test]
async fn nonsense_on_either_stream_is_passed_over() {
    let rig = Rig::start("").await;
    let lines: [&[u8]; 9] = [
        br#"{"type":"somethingNew","payload":{"deep":[1,2,3]}}"#,
        br#"{"type":"gameState"}"#,
        br#"{"type":"challenge","challenge":null}"#,
        br#"{"type":"gameStart","game":7}"#,
        b"<html><body>502 Bad Gateway</body></html>",
        b"[]",
        b"\xff\xfe\x00",
        &[b'['; 10_000],
        &vec![b'x'; 2 * MAX_LINE_BYTES],
    ];
    for line in lines {
        let id = join(&rig).await;
        rig.online().await;
        send_line(&rig, StreamTarget::Events, line);
        send_line(&rig, StreamTarget::Game(&id), line);
        exchange(&rig, &id).await;
        catch_up(&rig).await;
    }
}

#[tokio::test]
async fn unknown_fields_are_ignored() {
    let rig = Rig::start("").await;
    let id = join(&rig).await;
    rig.disturb(StreamTarget::Game(&id), StreamFault::SkipLine);
    rig.seat(&id).play("b8c6").unwrap();
    let state = r#"{"novelty":{"a":[null]},"type":"gameState","moves":"e2e4 e7e5 g1f3 b8c6","wtime":600000,"btime":600000,"winc":0,"binc":0,"wdraw":false,"status":"started"}"#;
    send_line(&rig, StreamTarget::Game(&id), state);
    rig.moved(&id, 1).await;
}

#[tokio::test]
async fn a_move_list_that_cannot_be_played_is_read_again() {
    let rig = Rig::start("").await;
    for moves in [
        "e2e4 e7e5 g1f3 e8e1".to_owned(),
        "g1f3 g8f6 f3g1 f6g8 ".repeat(10_000),
    ] {
        let id = join(&rig).await;
        let state = format!(
            r#"{{"type":"gameState","moves":"{moves}","wtime":600000,"btime":600000,"winc":0,"binc":0,"status":"started"}}"#
        );
        send_line(&rig, StreamTarget::Game(&id), state);
        rig.wait("a second look", |record| {
            record
                .requests_to(Endpoint::GameStream)
                .filter(|open| open.subject.as_ref() == Some(&id))
                .count()
                > 1
        })
        .await;
        exchange(&rig, &id).await;
    }
}

#[tokio::test]
async fn lines_may_be_split_anywhere() {
    let rig = Rig::timed(
        "",
        Timings {
            game_timeout: NEVER,
            echo_wait: NEVER,
            ..timings()
        },
    )
    .await;
    rig.split_lines(true);
    let id = rig.challenge(Challenge {
        player: Player::human("Zoë♞"),
        ..guest()
    });
    answered(&rig, &id, 1).await;
    for _ in 0..3 {
        exchange(&rig, &id).await;
    }
    assert_eq!(arrivals(&rig, Endpoint::GameStream, &id).len(), 1);
    assert_eq!(rig.watch.snapshot().games[0].black.name, "Zoë♞");
}

#[tokio::test]
async fn null_and_empty_players_are_played() {
    let rig = Rig::start("").await;
    let anonymous = rig.challenge(Challenge {
        player: Player::anonymous(),
        ..guest()
    });
    answered(&rig, &anonymous, 1).await;
    let computer = rig.start_game(
        Challenge::by(Player::ai(3))
            .color(Color::White)
            .moves("e2e4"),
    );
    answered(&rig, &computer, 1).await;
}

#[tokio::test]
async fn an_unknown_status_ends_the_game() {
    let rig = Rig::start("").await;
    let id = join(&rig).await;
    rig.seat(&id)
        .end(Status::Other("meteorStrike"), None)
        .unwrap();
    rig.sees("the end", |bot| {
        bot.finished.len() == 1 && bot.slots.used == 0
    })
    .await;
}

#[tokio::test]
async fn play_goes_on_through_a_threefold_that_the_server_does_not_claim() {
    let rig = Rig::start("").await;
    let repeated = "a1a4 h8h5 a4a1 h5h8 N@h5 N@a4 ".repeat(2);
    let id = rig.start_game(
        guest()
            .fen("4k2r/8/8/7N/n7/8/8/R3K3[] w - - 0 1")
            .moves(&repeated),
    );
    answered(&rig, &id, 1).await;
}

#[tokio::test]
async fn an_id_cannot_escape_its_place_in_a_path() {
    let rig = Rig::start("").await;
    rig.online().await;
    for id in [
        "../../bot/account/upgrade?",
        "..",
        "a/b",
        "a%2Fb",
        "a#b",
        "a b",
        "",
    ] {
        rig.challenge(guest().id(id));
        rig.start_game(guest().id(id));
    }
    catch_up(&rig).await;
    let strays: Vec<_> = rig.read(|record| {
        let strays = record.requests.iter().filter(|request| {
            matches!(
                request.endpoint,
                Endpoint::Unknown
                    | Endpoint::Upgrade
                    | Endpoint::Accept
                    | Endpoint::GameStream
                    | Endpoint::CreateChallenge
            )
        });
        strays.map(|request| request.path.clone()).collect()
    });
    assert_eq!(strays, [""; 0]);
}

#[tokio::test]
async fn a_flood_of_challenges_overflows_the_queue_and_is_declined() {
    let rig = Rig::start("challenge = { concurrency = 1, queue_size = 3 }").await;
    let id = join(&rig).await;
    rig.sees("the game", |bot| bot.slots.used == 1).await;
    for number in 0..30 {
        rig.challenge(Challenge::by(Player::human(&format!("Fan{number}"))));
    }
    exchange(&rig, &id).await;
    rig.wait("the declines", |record| {
        let declined = record
            .challenges
            .values()
            .filter(|challenge| challenge.decline_reason.as_deref() == Some("later"));
        declined.count() == 27
    })
    .await;
    assert_eq!(rig.watch.snapshot().queue.len(), 3);
}
