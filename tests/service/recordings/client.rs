//! Serving each recorded reply to the real client, through the method that would have asked for it.

use std::time::Duration;

use dropmate::client::{Client, Stream};
use dropmate::lichess::{
    Command, DeclineReason, Error, NewChallenge, Room, TeamEntry, TimeControl, Token,
};
use dropmate::sandbox::{Endpoint, Fault, Sandbox};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::conversation::{Exchange, text};
use super::values;
use crate::harness::PATIENCE;

/// The endpoint of a request that the client can make.
pub fn endpoint(exchange: &Exchange) -> Option<Endpoint> {
    Some(match (exchange.method.as_str(), &exchange.route()[..]) {
        ("GET", ["account"]) => Endpoint::Account,
        ("GET", ["account", "playing"]) => Endpoint::Playing,
        ("GET", ["bot", "online"]) => Endpoint::OnlineBots,
        ("GET", ["users", "status"]) => Endpoint::UsersStatus,
        ("GET", ["stream", "event"]) => Endpoint::EventStream,
        ("GET", ["bot", "game", "stream", _]) => Endpoint::GameStream,
        ("GET", ["game", "export", _]) if exchange.json.is_object() => Endpoint::ExportGame,
        ("GET", ["bot", "game", _, "chat"]) => Endpoint::ReadChat,
        ("GET", ["games", "user", _]) => Endpoint::ExportGames,
        ("GET", ["tournament", _]) => Endpoint::ShowArena,
        ("POST", ["token", "test"]) => Endpoint::TokenTest,
        ("POST", ["bot", "account", "upgrade"]) => Endpoint::Upgrade,
        ("POST", ["bot", "game", _, "move", _]) => Endpoint::Move,
        ("POST", ["bot", "game", _, "chat"]) => Endpoint::Chat,
        ("POST", ["bot", "game", _, "abort"]) => Endpoint::Abort,
        ("POST", ["bot", "game", _, "resign"]) => Endpoint::Resign,
        ("POST", ["bot", "game", _, "draw", _]) => Endpoint::Draw,
        ("POST", ["bot", "game", _, "takeback", _]) => Endpoint::Takeback,
        ("POST", ["bot", "game", _, "claim-victory"]) => Endpoint::ClaimVictory,
        ("POST", ["challenge", user]) if *user != "ai" => Endpoint::CreateChallenge,
        ("POST", ["challenge", _, "accept"]) => Endpoint::Accept,
        ("POST", ["challenge", _, "decline"]) => Endpoint::Decline,
        ("POST", ["challenge", _, "cancel"]) => Endpoint::Cancel,
        ("POST", ["team", _, "join"]) => Endpoint::JoinTeam,
        ("POST", ["tournament", _, "join"]) => Endpoint::JoinArena,
        ("POST", ["tournament", _, "withdraw"]) => Endpoint::LeaveArena,
        _ => return None,
    })
}

/// Panics unless the client reads the reply as it was meant. The sandbox only carries it.
pub async fn check(sandbox: &Sandbox, client: &Client, endpoint: Endpoint, exchange: &Exchange) {
    let reply = match exchange.content_type.as_str() {
        "text/html" => Fault::Page(exchange.status),
        "application/x-ndjson" => {
            let lines: Vec<_> = exchange.lines.iter().map(Value::to_string).collect();
            Fault::Reply(exchange.status, lines.join("\n"))
        }
        _ => Fault::Reply(exchange.status, exchange.json.to_string()),
    };
    if endpoint == Endpoint::TokenTest {
        for (token, json) in exchange.json.as_object().unwrap() {
            sandbox.inject(endpoint, reply.clone(), 1);
            let client = Client::new(sandbox.url(), Token::new(token).unwrap()).unwrap();
            values::token(client.token_info().await.unwrap().as_ref(), json);
        }
        return;
    }
    sandbox.inject(endpoint, reply, 1);
    match call(client, endpoint, exchange).await {
        Ok(()) => assert_eq!(exchange.status, 200),
        Err(error) => refusal(&error, endpoint, exchange),
    }
}

async fn call(client: &Client, endpoint: Endpoint, exchange: &Exchange) -> Result<(), Error> {
    let (json, lines) = (&exchange.json, &exchange.lines);
    let (game, challenge) = ("abcd1234".parse().unwrap(), "abcd1234".parse().unwrap());
    let (arena, user) = ("abcd1234".parse().unwrap(), "somebody".parse().unwrap());
    match endpoint {
        Endpoint::Account => values::account(&client.account().await?, json),
        Endpoint::Playing => {
            let games = client.playing().await?;
            each(
                &games,
                json["nowPlaying"].as_array().unwrap(),
                values::game_info,
            );
        }
        Endpoint::OnlineBots => each(&client.online_bots().await?, lines, values::account),
        Endpoint::UsersStatus => _ = client.ping(&user).await?,
        Endpoint::EventStream => each(&drain(client.events().await?).await, lines, values::event),
        Endpoint::GameStream => {
            let events = drain(client.game(&game, PATIENCE).await?).await;
            each(&events, lines, values::game_event);
        }
        Endpoint::ExportGame => values::export(&client.export_game(&game).await?, json),
        Endpoint::ExportGames => {
            let page = client.export_games(&user, 0, None, 100).await?;
            let starts = lines.iter().filter_map(|game| game["createdAt"].as_u64());
            assert_eq!(page.oldest, starts.min());
            each(&page.games, lines, |game, json| {
                values::export(game.as_ref().unwrap(), json)
            });
        }
        Endpoint::ShowArena => values::arena(client.arena(&arena).await?.as_ref(), json),
        Endpoint::CreateChallenge => {
            let terms = NewChallenge {
                time_control: TimeControl::Unlimited,
                rated: false,
                color: None,
            };
            values::challenge(&client.create_challenge(&user, &terms).await?, json);
        }
        Endpoint::Upgrade => client.upgrade().await?,
        Endpoint::Move => client.play(&game, "e2e4", false, PATIENCE).await?,
        Endpoint::Chat => client.chat(&game, Room::Player, "Hello").await?,
        Endpoint::ReadChat => {
            let lines = client.read_chat(&game).await?;
            each(&lines, json.as_array().unwrap(), |line, json| {
                assert_eq!(
                    (line.room, &*line.username),
                    (Room::Player, json["user"].as_str().unwrap())
                );
                assert!(!line.text.is_empty());
            });
        }
        Endpoint::Abort => client.command(&game, Command::Abort).await?,
        Endpoint::Resign => client.command(&game, Command::Resign).await?,
        Endpoint::Draw => client.command(&game, Command::Draw(true)).await?,
        Endpoint::Takeback => client.command(&game, Command::Takeback(true)).await?,
        Endpoint::ClaimVictory => client.command(&game, Command::ClaimVictory).await?,
        Endpoint::Accept => client.accept(&challenge).await?,
        Endpoint::Decline => client.decline(&challenge, DeclineReason::Later).await?,
        Endpoint::Cancel => client.cancel(&challenge).await?,
        Endpoint::JoinArena => client.join_arena(&arena, None, None).await?,
        Endpoint::JoinTeam => {
            let entry = TeamEntry {
                team: "team".parse().unwrap(),
                password: None,
                message: None,
            };
            client.join_team(&entry).await?
        }
        Endpoint::LeaveArena => client.withdraw_arena(&arena).await?,
        _ => unreachable!("the client has no method for {endpoint:?}"),
    }
    Ok(())
}

fn each<T>(read: &[T], recorded: &[Value], check: impl Fn(&T, &Value)) {
    assert_eq!(read.len(), recorded.len());
    for (item, json) in read.iter().zip(recorded) {
        check(item, json);
    }
}

async fn drain<T: DeserializeOwned>(mut stream: Stream<T>) -> Vec<T> {
    let mut items = Vec::new();
    while let Some(item) = stream.next().await {
        items.extend(item.unwrap());
    }
    items
}

fn refusal(error: &Error, endpoint: Endpoint, exchange: &Exchange) {
    let json = &exchange.json;
    let message = match json["error"].as_object() {
        Some(form) => (form.iter())
            .map(|(field, texts)| format!("{field}: {}", text(&texts[0])))
            .collect(),
        None => text(&json["error"]).to_owned(),
    };
    let wait = (json["ratelimit"]["seconds"].as_u64()).map(Duration::from_secs);
    let key = json["ratelimit"]["key"].as_str().map(str::to_owned);
    let expected = match exchange.status {
        400 => Error::Refused {
            message,
            limit: wait,
        },
        401 => Error::Unauthorized(message),
        403 => Error::Forbidden(message),
        404 => Error::NotFound(message),
        429 => Error::RateLimited { message, wait, key },
        status => Error::Server(status),
    };
    assert_eq!(*error, expected);
    assert_eq!(error.daily_cap(), wait.filter(|_| exchange.status == 429));
    let is_by_an_operator = matches!(
        endpoint,
        Endpoint::Upgrade | Endpoint::CreateChallenge | Endpoint::Accept | Endpoint::JoinArena
    );
    if is_by_an_operator && matches!(exchange.status, 400 | 429) {
        assert!(error.advice().is_some(), "no advice for: {error}");
    }
}
