//! Play mode: the routes that the page's controls post to. The sandbox's referee judges every move.

mod new_game;
mod review;
mod session;

pub(crate) use session::{GameRegistry, PlaySession};

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::StatusCode;
use axum::routing::post;
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};

use self::new_game::{NewGame, NewGameForm};
use self::session::DrawAnswer;
use crate::lichess::{GameId, MAX_CHAT_CHARS, printable};
use crate::rules::Color;
use crate::sandbox::Refusal;

const MAX_BODY_BYTES: usize = 4096;

type SessionState = State<Arc<PlaySession>>;
/// A failure's text is shown to the person.
type HttpResult<T> = Result<T, (StatusCode, String)>;

pub(crate) fn routes(session: Arc<PlaySession>) -> Router {
    Router::new()
        .route("/play", post(create))
        .route("/play/{id}/move", post(play))
        .route("/play/{id}/resign", post(resign))
        .route("/play/{id}/takeback", post(take_back))
        .route("/play/{id}/draw", post(offer_draw))
        .route("/play/{id}/review", post(review))
        .route("/play/{id}/rematch", post(rematch))
        .route("/play/{id}/chat", post(chat))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .with_state(session)
}

async fn create(
    State(session): SessionState,
    Json(form): Json<NewGameForm>,
) -> HttpResult<Json<Value>> {
    let random_color = if fastrand::bool() {
        Color::White
    } else {
        Color::Black
    };
    let game = form
        .validate(random_color)
        .map_err(|text| (StatusCode::BAD_REQUEST, text))?;
    start(&session, game).await
}

async fn rematch(State(session): SessionState, Path(id): Path<GameId>) -> HttpResult<Json<Value>> {
    let game = session
        .rematch(&id)
        .await
        .ok_or_else(|| refused(Refusal::NoSuchGame))?;
    start(&session, game).await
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
    State(session): SessionState,
    Path(id): Path<GameId>,
    Json(form): Json<MoveForm>,
) -> HttpResult<StatusCode> {
    no_content(session.play(&id, form.ply, &form.uci))
}

async fn resign(State(session): SessionState, Path(id): Path<GameId>) -> HttpResult<StatusCode> {
    no_content(session.seat(&id).resign())
}

#[derive(Deserialize)]
struct TakebackForm {
    /// How many moves stay on the board.
    ply: usize,
}

async fn take_back(
    State(session): SessionState,
    Path(id): Path<GameId>,
    Json(form): Json<TakebackForm>,
) -> HttpResult<StatusCode> {
    no_content(session.seat(&id).take_back_to(form.ply))
}

async fn offer_draw(
    State(session): SessionState,
    Path(id): Path<GameId>,
) -> HttpResult<Json<Value>> {
    match session.offer_draw(&id).await.map_err(refused)? {
        DrawAnswer::TooSoon(moves) => {
            let unit = if moves == 1 { "move" } else { "moves" };
            let text = format!("You can offer a draw in {moves} {unit}.");
            Err((StatusCode::BAD_REQUEST, text))
        }
        answer => Ok(Json(json!({"declined": answer == DrawAnswer::Declined}))),
    }
}

async fn review(State(session): SessionState, Path(id): Path<GameId>) -> HttpResult<Json<Value>> {
    let view = (session.view(&id).await).ok_or_else(|| refused(Refusal::NoSuchGame))?;
    if view.status.is_live() {
        let text = "A game can be reviewed once it is over.";
        return Err((StatusCode::BAD_REQUEST, text.to_owned()));
    }
    session.review(&view).map(Json).map_err(|cause| {
        let text = format!("The review stopped: {cause}.");
        (StatusCode::INTERNAL_SERVER_ERROR, text)
    })
}

#[derive(Deserialize)]
struct ChatForm {
    text: String,
}

async fn chat(
    State(session): SessionState,
    Path(id): Path<GameId>,
    Json(form): Json<ChatForm>,
) -> HttpResult<StatusCode> {
    if form.text.trim().is_empty() || form.text.chars().count() > MAX_CHAT_CHARS {
        let text = format!("A chat line has 1 to {MAX_CHAT_CHARS} characters.");
        return Err((StatusCode::BAD_REQUEST, text));
    }
    no_content(
        session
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
