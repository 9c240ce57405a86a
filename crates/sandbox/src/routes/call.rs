//! A parsed request: its endpoint, token, query and form.

use std::collections::HashMap;

use axum::http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, USER_AGENT};
use axum::http::request::Parts;
use percent_encoding::percent_decode_str;

use crate::Endpoint;

pub(crate) struct Call {
    pub endpoint: Endpoint,
    /// The path and query, as sent.
    pub path: String,
    /// The game, challenge, user or arena that the path names, if any.
    pub subject: String,
    /// The last part of the path: a move, or `yes` or `no`.
    pub argument: String,
    pub token: Option<String>,
    pub body: String,
    /// The `Accept` header.
    pub accept: String,
    pub user_agent: Option<String>,
    query: HashMap<String, String>,
    form: HashMap<String, String>,
}

impl Call {
    pub fn new(head: &Parts, body: &[u8]) -> Self {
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
        Self {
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

    pub fn query(&self, key: &str) -> Option<&str> {
        self.query.get(key).map(String::as_str)
    }

    pub fn field(&self, key: &str) -> Option<&str> {
        self.form.get(key).map(String::as_str)
    }

    /// The length that a list is asked to have, in the query's `nb`.
    pub fn count(&self, default: usize, most: usize) -> usize {
        self.query("nb")
            .and_then(|count| count.parse().ok())
            .unwrap_or(default)
            .min(most)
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
