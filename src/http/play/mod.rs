//! Play mode: the routes that the page's controls post to. This file has those of a game against
//! the bot, in which the sandbox's referee judges every move.

mod deck;
mod exercise;
mod new_game;
mod open;
mod practice;
mod session;

pub(crate) use practice::Practice;
pub(crate) use session::{GameRegistry, PlaySession};

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::StatusCode;
use axum::routing::post;
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};

use self::new_game::{NewGame, NewGameForm, level_choice};
use self::session::DrawAnswer;
use super::page::{KnownGame, Page};
use crate::client::PublicClient;
use crate::lichess::{GameId, MAX_CHAT_CHARS, printable};
use crate::rules::Color;
use crate::sandbox::Refusal;

const MAX_BODY_BYTES: usize = 4096;

/// What the routes of play mode share.
pub(crate) struct PlayMode {
    pub page: Arc<Page>,
    pub session: PlaySession,
    pub practice: Practice,
    /// The client that fetches games, or why there is none.
    pub lichess: Result<PublicClient, String>,
}

type PlayState = State<Arc<PlayMode>>;
/// A failure's text is shown to the person.
type HttpResult<T> = Result<T, (StatusCode, String)>;

pub(crate) fn routes(mode: Arc<PlayMode>) -> Router {
    Router::new()
        .route("/play", post(create))
        .route("/play/{id}/move", post(play))
        .route("/play/{id}/resign", post(resign))
        .route("/play/{id}/takeback", post(take_back))
        .route("/play/{id}/draw", post(offer_draw))
        .route("/play/{id}/rematch", post(rematch))
        .route("/play/{id}/chat", post(chat))
        .merge(practice::routes())
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .merge(open::routes())
        .with_state(mode)
}

async fn create(State(mode): PlayState, Json(form): Json<NewGameForm>) -> HttpResult<Json<Value>> {
    let random_color = if fastrand::bool() {
        Color::White
    } else {
        Color::Black
    };
    let game = form
        .validate(random_color)
        .map_err(|text| (StatusCode::BAD_REQUEST, text))?;
    start(&mode.session, game).await
}

#[derive(Deserialize)]
struct RematchForm {
    /// `None` keeps the earlier game's.
    level: Option<Value>,
}

/// Starts a game with an earlier one's setup, and with the colours swapped.
async fn rematch(
    State(mode): PlayState,
    Path(id): Path<GameId>,
    Json(form): Json<RematchForm>,
) -> HttpResult<Json<Value>> {
    let earlier = match mode.page.find(&id).await? {
        KnownGame::Bot(view) => NewGame::of(&view),
        KnownGame::Imported(_) => None,
    };
    let mut game = earlier.ok_or_else(|| refused(Refusal::NoSuchGame))?;
    game.color = !game.color;
    if let Some(level) = &form.level {
        game.level = level_choice(level).map_err(|text| (StatusCode::BAD_REQUEST, text))?;
    }
    start(&mode.session, game).await
}

async fn start(session: &PlaySession, game: NewGame) -> HttpResult<Json<Value>> {
    let timed_out = || {
        (
            StatusCode::SERVICE_UNAVAILABLE,
            "The bot did not come to the board.".into(),
        )
    };
    let id = session.start(game).await.ok_or_else(timed_out)?;
    Ok(Json(json!({ "id": id })))
}

#[derive(Deserialize)]
struct MoveForm {
    /// How many moves come before this one.
    ply: usize,
    uci: String,
}

async fn play(
    State(mode): PlayState,
    Path(id): Path<GameId>,
    Json(form): Json<MoveForm>,
) -> HttpResult<StatusCode> {
    no_content(mode.session.play(&id, form.ply, &form.uci))
}

async fn resign(State(mode): PlayState, Path(id): Path<GameId>) -> HttpResult<StatusCode> {
    no_content(mode.session.seat(&id).resign())
}

#[derive(Deserialize)]
struct TakebackForm {
    /// How many moves stay on the board.
    ply: usize,
}

async fn take_back(
    State(mode): PlayState,
    Path(id): Path<GameId>,
    Json(form): Json<TakebackForm>,
) -> HttpResult<StatusCode> {
    no_content(mode.session.seat(&id).take_back_to(form.ply))
}

async fn offer_draw(State(mode): PlayState, Path(id): Path<GameId>) -> HttpResult<Json<Value>> {
    match mode.session.offer_draw(&id).await.map_err(refused)? {
        DrawAnswer::TooSoon(moves) => {
            let unit = if moves == 1 { "move" } else { "moves" };
            let text = format!("You can offer a draw in {moves} {unit}.");
            Err((StatusCode::BAD_REQUEST, text))
        }
        answer => Ok(Json(json!({"declined": answer == DrawAnswer::Declined}))),
    }
}

#[derive(Deserialize)]
struct ChatForm {
    text: String,
}

async fn chat(
    State(mode): PlayState,
    Path(id): Path<GameId>,
    Json(form): Json<ChatForm>,
) -> HttpResult<StatusCode> {
    if form.text.trim().is_empty() || form.text.chars().count() > MAX_CHAT_CHARS {
        let text = format!("A chat line has 1 to {MAX_CHAT_CHARS} characters.");
        return Err((StatusCode::BAD_REQUEST, text));
    }
    no_content(
        mode.session
            .seat(&id)
            .chat(&printable(&form.text, MAX_CHAT_CHARS)),
    )
}

fn no_content(outcome: Result<(), Refusal>) -> HttpResult<StatusCode> {
    outcome.map(|()| StatusCode::NO_CONTENT).map_err(refused)
}

fn refused(refusal: Refusal) -> (StatusCode, String) {
    let status = match refusal {
        Refusal::NoSuchGame => StatusCode::NOT_FOUND,
        _ => StatusCode::BAD_REQUEST,
    };
    (status, refusal.to_string())
}
