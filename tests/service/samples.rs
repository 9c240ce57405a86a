//! The example payloads of the Lichess API specification, read with the client's types.

use std::path::Path;
use std::time::Duration;
use std::{env, fs};

use dropmate::client::{LineReader, NdjsonLine};
use dropmate::lichess::{
    Account, Challenge, DeclineReason, Event, GameEvent, GameInfo, Room, Side, Speed, Status,
    TimeControl, TokenInfo,
};
use serde::de::DeserializeOwned;
use serde_json::Value;

fn sample(name: &str) -> Vec<u8> {
    let folder = env::var("DROPMATE_TEST_DATA").expect("DROPMATE_TEST_DATA names the data folder");
    fs::read(Path::new(&folder).join("api").join(name)).unwrap()
}

fn json<T: DeserializeOwned>(name: &str) -> T {
    serde_json::from_slice(&sample(name)).unwrap()
}

fn lines<T: DeserializeOwned + std::fmt::Debug>(name: &str) -> Vec<T> {
    let mut reader = LineReader::default();
    reader.push(&sample(name));
    reader.finish();
    let item = |line| match line {
        NdjsonLine::Item(item) => item,
        other => panic!("{name}: {other:?}"),
    };
    std::iter::from_fn(|| reader.next_line())
        .map(item)
        .collect()
}

fn clock(limit: u64, increment: u64) -> TimeControl {
    TimeControl::Clock {
        limit: Duration::from_secs(limit),
        increment: Duration::from_secs(increment),
    }
}

#[test]
#[ignore = "needs the API examples in DROPMATE_TEST_DATA"]
fn events_are_read() {
    let events: Vec<Event> = lines("event-stream.ndjson");
    assert_eq!(events.len(), 7);
    for event in events {
        match event {
            Event::Challenge { challenge } | Event::ChallengeCanceled { challenge } => {
                assert!(challenge.challenger_id().is_some() && challenge.is_correspondence());
                assert_eq!(challenge.variant.key(), "standard");
            }
            Event::ChallengeDeclined { challenge } => {
                assert_eq!(challenge.decline_reason, Some(DeclineReason::Generic));
            }
            Event::GameStart { game } => {
                assert_eq!(game.status, Some(Status::Started));
                assert!(game.color.is_some() && game.speed != Speed::Unknown);
            }
            Event::GameFinish { game } => assert!(!game.status.unwrap().is_live()),
            Event::Unknown => panic!("an event of the specification is unknown"),
        }
    }
}

#[test]
#[ignore = "needs the API examples in DROPMATE_TEST_DATA"]
fn game_lines_are_read() {
    let events: Vec<GameEvent> = lines("game-stream.ndjson");
    let [
        GameEvent::GameFull(full),
        GameEvent::GameState(state),
        GameEvent::ChatLine(chat),
        gone,
    ] = &events[..]
    else {
        panic!("{events:?}");
    };
    assert_eq!(
        (full.time_control(), full.initial_fen()),
        (clock(900, 0), None)
    );
    assert_eq!(
        (full.black.rating, full.state.moves.as_str()),
        (Some(1021), "d2d3")
    );
    assert_eq!(
        (state.wtime.as_millis(), state.binc.as_secs()),
        (7_598_040, 10)
    );
    assert_eq!(
        (chat.room, chat.username.as_str()),
        (Room::Player, "playerh")
    );
    assert_eq!(
        *gone,
        GameEvent::OpponentGone {
            gone: true,
            claim_in_seconds: Some(8)
        }
    );
}

#[test]
#[ignore = "needs the API examples in DROPMATE_TEST_DATA"]
fn replies_are_read() {
    let account: Account = json("account.json");
    assert_eq!(
        (account.crazyhouse().unwrap().rating, account.games_played()),
        (1686, 4841)
    );
    assert!(!account.is_bot());

    let bots: Vec<Account> = lines("bot-online.ndjson");
    assert!(bots[0].is_bot() && bots[0].crazyhouse().is_none());

    let challenge: Challenge = json("challenge-with-clock.json");
    assert_eq!(
        (challenge.time_control, challenge.speed),
        (clock(600, 0), Speed::Rapid)
    );
    assert!(challenge.rated && challenge.is_from_bot());
    assert_eq!(
        json::<Challenge>("challenge-created.json").time_control,
        TimeControl::Unlimited
    );

    let playing = json::<Value>("account-playing.json")["nowPlaying"].take();
    let playing: Vec<GameInfo> = serde_json::from_value(playing).unwrap();
    assert_eq!(
        (playing[0].id.as_str(), playing[0].color),
        ("rCRw1AuO", Some(Side::Black))
    );

    let token = json::<Value>("token-test.json")["example_valid_token"].take();
    let token: TokenInfo = serde_json::from_value(token).unwrap();
    assert!(token.has_scope("bot:play") && !token.has_scope("bot"));
}
