//! What the page's controls post. The sandbox's referee judges every move.

mod new_game;
mod session;

pub(crate) use session::{Games, Table};

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::StatusCode;
use axum::routing::post;
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};

use self::new_game::{Form, Terms};
use crate::lichess::{GameId, printable};
use crate::rules::Color;
use crate::sandbox::Refusal;

const MAX_BODY_BYTES: usize = 4096;
/// As on Lichess.
const MAX_CHAT_CHARS: usize = 140;

type Shared = State<Arc<Table>>;
/// A failure's text is shown to the person.
type Reply<T> = Result<T, (StatusCode, String)>;

pub(crate) fn routes(table: Arc<Table>) -> Router {
    Router::new()
        .route("/play", post(new_game))
        .route("/play/{id}/move", post(play))
        .route("/play/{id}/resign", post(resign))
        .route("/play/{id}/rematch", post(rematch))
        .route("/play/{id}/chat", post(chat))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .with_state(table)
}

async fn new_game(State(table): Shared, Json(form): Json<Form>) -> Reply<Json<Value>> {
    let coin = if fastrand::bool() {
        Color::White
    } else {
        Color::Black
    };
    let terms = form
        .check(coin)
        .map_err(|text| (StatusCode::BAD_REQUEST, text))?;
    start(&table, terms).await
}

async fn rematch(State(table): Shared, Path(id): Path<GameId>) -> Reply<Json<Value>> {
    let terms = table
        .rematch(&id)
        .ok_or_else(|| refused(Refusal::NoSuchGame))?;
    start(&table, terms).await
}

async fn start(table: &Table, terms: Terms) -> Reply<Json<Value>> {
    let absent = || {
        (
            StatusCode::SERVICE_UNAVAILABLE,
            "The bot did not come to the board.".into(),
        )
    };
    let id = table.start(terms).await.ok_or_else(absent)?;
    Ok(Json(json!({ "id": id })))
}

#[derive(Deserialize)]
struct Played {
    uci: String,
}

async fn play(
    State(table): Shared,
    Path(id): Path<GameId>,
    Json(played): Json<Played>,
) -> Reply<StatusCode> {
    done(table.seat(&id).play(&played.uci))
}

async fn resign(State(table): Shared, Path(id): Path<GameId>) -> Reply<StatusCode> {
    done(table.seat(&id).resign())
}

#[derive(Deserialize)]
struct Said {
    text: String,
}

async fn chat(
    State(table): Shared,
    Path(id): Path<GameId>,
    Json(said): Json<Said>,
) -> Reply<StatusCode> {
    if said.text.trim().is_empty() || said.text.chars().count() > MAX_CHAT_CHARS {
        let text = format!("A chat line has 1 to {MAX_CHAT_CHARS} characters.");
        return Err((StatusCode::BAD_REQUEST, text));
    }
    done(table.seat(&id).chat(&printable(&said.text, MAX_CHAT_CHARS)))
}

fn done(outcome: Result<(), Refusal>) -> Reply<StatusCode> {
    outcome.map(|()| StatusCode::NO_CONTENT).map_err(refused)
}

fn refused(refusal: Refusal) -> (StatusCode, String) {
    let status = match refusal {
        Refusal::NoSuchGame => StatusCode::NOT_FOUND,
        _ => StatusCode::BAD_REQUEST,
    };
    (status, refusal.to_string())
}
