//! The HTTP client without HTTP: the bot's requests as the server's calls, and the server's JSON as
//! the bot's values.

use dropmate_lichess::{
    Command, Error, ErrorReply, GamePage, Reply, Request, StreamItem, Token, chat_line,
};
use dropmate_sandbox::Endpoint;
use dropmate_sandbox::{self as model, Call};
use serde_json::Value;

pub(super) const TOKEN: &str = "lip_simulation";

pub(super) fn call(request: &Request) -> Call {
    let to = |endpoint, subject: &str| Call {
        token: Some(TOKEN.to_owned()),
        ..Call::new(endpoint, subject)
    };
    let with_argument = |endpoint, subject: &str, argument: String| Call {
        argument,
        ..to(endpoint, subject)
    };
    let export = |endpoint, subject: &str, accept: &str| {
        let accept = accept.to_owned();
        Call {
            accept,
            ..to(endpoint, subject)
        }
        .with_query("clocks", Some(true))
    };
    match request {
        Request::Account => to(Endpoint::Account, ""),
        Request::TokenInfo => Call {
            body: TOKEN.to_owned(),
            ..to(Endpoint::TokenTest, "")
        },
        Request::Ping(user) => to(Endpoint::UsersStatus, "").with_query("ids", Some(user)),
        Request::Users(users) => {
            let ids = Vec::from_iter(users.iter().map(|user| user.as_str())).join(",");
            to(Endpoint::UsersStatus, "").with_query("ids", Some(ids))
        }
        Request::Playing => to(Endpoint::Playing, "").with_query("nb", Some(usize::MAX)),
        Request::OnlineBots => to(Endpoint::OnlineBots, ""),
        Request::ExportGame(id) => export(Endpoint::ExportGame, id.as_str(), "application/json"),
        Request::ExportGames {
            user,
            since,
            until,
            max,
        } => export(Endpoint::ExportGames, user.as_str(), "application/x-ndjson")
            .with_query("since", Some(since))
            .with_query("until", *until)
            .with_query("max", Some(max)),
        Request::EventStream => to(Endpoint::EventStream, ""),
        Request::GameStream(id) => to(Endpoint::GameStream, id.as_str()),
        Request::Move { game, mv, draw } => {
            with_argument(Endpoint::Move, game.as_str(), mv.to_string())
                .with_query("offeringDraw", draw.then_some(true))
        }
        Request::Command(id, command) => match command {
            Command::Abort => to(Endpoint::Abort, id.as_str()),
            Command::Resign => to(Endpoint::Resign, id.as_str()),
            Command::Draw(yes) => with_argument(Endpoint::Draw, id.as_str(), yes.to_string()),
            Command::Takeback(yes) => {
                with_argument(Endpoint::Takeback, id.as_str(), yes.to_string())
            }
            Command::ClaimVictory => to(Endpoint::ClaimVictory, id.as_str()),
        },
        Request::Chat(id, room, text) => to(Endpoint::Chat, id.as_str())
            .with_field("room", Some(room.key()))
            .with_field("text", Some(chat_line(text))),
        Request::ReadChat(id) => to(Endpoint::ReadChat, id.as_str()),
        Request::Accept(id) => to(Endpoint::Accept, id.as_str()),
        Request::Decline(id, reason) => {
            to(Endpoint::Decline, id.as_str()).with_field("reason", Some(reason.key()))
        }
        Request::Cancel(id) => to(Endpoint::Cancel, id.as_str()),
        Request::CreateChallenge(user, terms) => terms.form().into_iter().fold(
            to(Endpoint::CreateChallenge, user.as_str()),
            |call, (key, value)| call.with_field(key, Some(value)),
        ),
        Request::Arena(id) => to(Endpoint::ShowArena, id.as_str()),
        Request::JoinArena(entry) => to(Endpoint::JoinArena, entry.arena.as_str())
            .with_field("password", entry.password.as_ref())
            .with_field("team", entry.team.as_ref()),
        Request::WithdrawArena(id) => to(Endpoint::LeaveArena, id.as_str()),
        Request::JoinTeam(entry) => to(Endpoint::JoinTeam, entry.team.as_str())
            .with_field("password", entry.password.as_ref())
            .with_field("message", entry.message.as_ref()),
    }
}

/// Reads the server's JSON. A value that the bot cannot read is a fault of one of the two.
macro_rules! read {
    ($json:expr) => {
        serde_json::from_value($json).expect("the bot can read what the server sends")
    };
}

/// A reply that opens no stream.
pub(super) fn reply(request: &Request, reply: model::Reply) -> Result<Reply, Error> {
    let mut json = match reply {
        model::Reply::Json(200, json) => json,
        model::Reply::List { items, .. } => Value::Array(items),
        model::Reply::Json(status, json) => return Err(error(status, &json.to_string())),
        model::Reply::Page(status) => return Err(error(status, "")),
        model::Reply::Stream(_) | model::Reply::Snapshot(_) => unreachable!("{request:?}"),
    };
    Ok(match request {
        Request::Account => Reply::Account(read!(json)),
        Request::TokenInfo => Reply::TokenInfo(read!(json[TOKEN].take())),
        Request::ReadChat(_) => Reply::Chat(read!(json)),
        Request::Users(_) => Reply::Users(read!(json)),
        Request::Playing => Reply::Playing(read!(json["nowPlaying"].take())),
        Request::OnlineBots => Reply::OnlineBots(read!(json)),
        Request::ExportGame(_) => Reply::Game(read!(json)),
        Request::ExportGames { .. } => {
            let lines: Vec<Value> = read!(json);
            Reply::Games(GamePage::read(
                lines.into_iter().map(Ok).collect(),
                &token(),
            ))
        }
        Request::CreateChallenge(..) => Reply::Challenge(read!(json)),
        Request::Arena(_) => Reply::Arena(read!(json)),
        _ => Reply::Done,
    })
}

pub(super) fn line(json: Value, is_event: bool) -> StreamItem {
    if is_event {
        StreamItem::Event(read!(json))
    } else {
        StreamItem::Game(read!(json))
    }
}

pub(super) fn token() -> Token {
    Token::new(TOKEN).expect("a token")
}

fn error(status: u16, body: &str) -> Error {
    let reply = ErrorReply {
        status,
        content_type: None,
        retry_after: None,
        body: body.as_bytes(),
    };
    Error::from_reply(&reply, &token())
}
