//! Reading an HTTP request as a call.

use std::collections::HashMap;

use axum::http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, USER_AGENT};
use axum::http::request::Parts;
use percent_encoding::percent_decode_str;

use crate::{Call, Endpoint};

pub(super) fn read(head: &Parts, body: &[u8]) -> Call {
    let header = |name| head.headers.get(name).and_then(|value| value.to_str().ok());
    let is_form = header(CONTENT_TYPE)
        .is_some_and(|kind| kind.starts_with("application/x-www-form-urlencoded"));
    let parts: Vec<_> = head
        .uri
        .path()
        .split('/')
        .skip(1)
        .map(|part| percent_decode_str(part).decode_utf8_lossy())
        .collect();
    let parts: Vec<&str> = parts.iter().map(AsRef::as_ref).collect();
    let (endpoint, subject) = route(head.method.as_str(), &parts);
    Call {
        endpoint,
        path: head
            .uri
            .path_and_query()
            .map(ToString::to_string)
            .unwrap_or_default(),
        subject: subject.to_owned(),
        argument: parts.last().copied().unwrap_or_default().to_owned(),
        token: header(AUTHORIZATION)
            .and_then(|value| value.strip_prefix("Bearer "))
            .map(str::to_owned),
        body: String::from_utf8_lossy(body).into_owned(),
        accept: header(ACCEPT).unwrap_or_default().to_owned(),
        user_agent: header(USER_AGENT).map(str::to_owned),
        query: fields(head.uri.query().unwrap_or_default().as_bytes()),
        form: if is_form {
            fields(body)
        } else {
            HashMap::new()
        },
    }
}

fn fields(encoded: &[u8]) -> HashMap<String, String> {
    form_urlencoded::parse(encoded).into_owned().collect()
}

fn route<'a>(method: &str, path: &[&'a str]) -> (Endpoint, &'a str) {
    let path = match (method, path) {
        ("GET", ["game", "export", id]) => return (Endpoint::ExportGame, id),
        ("POST", ["team", id, "join"]) => return (Endpoint::JoinTeam, id),
        (_, ["api", path @ ..]) => path,
        _ => return (Endpoint::Unknown, ""),
    };
    match (method, path) {
        ("GET", ["account"]) => (Endpoint::Account, ""),
        ("GET", ["account", "playing"]) => (Endpoint::Playing, ""),
        ("GET", ["bot", "online"]) => (Endpoint::OnlineBots, ""),
        ("GET", ["users", "status"]) => (Endpoint::UsersStatus, ""),
        ("GET", ["stream", "event"]) => (Endpoint::EventStream, ""),
        ("GET", ["bot", "game", "stream", id]) => (Endpoint::GameStream, id),
        ("GET", ["bot", "game", id, "chat"]) => (Endpoint::ReadChat, id),
        ("GET", ["games", "user", user]) => (Endpoint::ExportGames, user),
        ("GET", ["tournament", id]) => (Endpoint::ShowArena, id),
        ("POST", ["token", "test"]) => (Endpoint::TokenTest, ""),
        ("POST", ["bot", "account", "upgrade"]) => (Endpoint::Upgrade, ""),
        ("POST", ["bot", "game", id, "move", _]) => (Endpoint::Move, id),
        ("POST", ["bot", "game", id, "abort"]) => (Endpoint::Abort, id),
        ("POST", ["bot", "game", id, "resign"]) => (Endpoint::Resign, id),
        ("POST", ["bot", "game", id, "draw", _]) => (Endpoint::Draw, id),
        ("POST", ["bot", "game", id, "takeback", _]) => (Endpoint::Takeback, id),
        ("POST", ["bot", "game", id, "claim-victory"]) => (Endpoint::ClaimVictory, id),
        ("POST", ["bot", "game", id, "chat"]) => (Endpoint::Chat, id),
        ("POST", ["challenge", user]) => (Endpoint::CreateChallenge, user),
        ("POST", ["challenge", id, "accept"]) => (Endpoint::Accept, id),
        ("POST", ["challenge", id, "decline"]) => (Endpoint::Decline, id),
        ("POST", ["challenge", id, "cancel"]) => (Endpoint::Cancel, id),
        ("POST", ["tournament", id, "join"]) => (Endpoint::JoinArena, id),
        ("POST", ["tournament", id, "withdraw"]) => (Endpoint::LeaveArena, id),
        _ => (Endpoint::Unknown, ""),
    }
}
