//! The routes that open a player's own games: from PGN, or from Lichess.

use std::sync::Arc;

use axum::body::{Body, Bytes, to_bytes};
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{HttpResult, PlayMode, PlayState};
use crate::client::GameQuery;
use crate::http::page::{Import, MAX_GAMES};
use crate::lichess::UserId;

const MAX_FILE_BYTES: usize = 16 << 20;

pub(super) fn routes() -> Router<Arc<PlayMode>> {
    Router::new()
        .route("/imports", get(list).post(from_pgn))
        .route("/imports/lichess", post(from_lichess))
}

async fn list(State(mode): PlayState) -> Json<Value> {
    Json(
        mode.page
            .imports
            .all()
            .iter()
            .map(|game| game.header())
            .collect(),
    )
}

async fn from_pgn(State(mode): PlayState, body: Body) -> HttpResult<Json<Value>> {
    let text = to_bytes(body, MAX_FILE_BYTES).await.map_err(|_| {
        let text = format!("A file may have up to {} MiB.", MAX_FILE_BYTES >> 20);
        (StatusCode::PAYLOAD_TOO_LARGE, text)
    })?;
    open(&mode, text, None).await
}

#[derive(Deserialize)]
#[serde(untagged)]
enum LichessForm {
    /// A link or an id.
    Game {
        game: String,
    },
    User {
        user: String,
        last: usize,
    },
}

impl LichessForm {
    /// An error is shown to the person.
    fn query(&self) -> Result<GameQuery, String> {
        match *self {
            Self::Game { ref game } => (GameQuery::game_id(game).map(GameQuery::Game))
                .ok_or_else(|| "That is not the link or the id of a Lichess game.".to_owned()),
            Self::User { last, .. } if !(1..=MAX_GAMES).contains(&last) => {
                Err(format!("Ask for 1 to {MAX_GAMES} games."))
            }
            Self::User { ref user, last } => match user.trim().trim_start_matches('@').parse() {
                Ok(name) => Ok(GameQuery::User { name, last }),
                Err(_) => Err("A user name has only letters, digits, _ and -.".to_owned()),
            },
        }
    }
}

async fn from_lichess(
    State(mode): PlayState,
    Json(form): Json<LichessForm>,
) -> HttpResult<Json<Value>> {
    let query = (form.query()).map_err(|text| (StatusCode::BAD_REQUEST, text))?;
    let fetched = match &mode.lichess {
        Ok(client) => client.pgn(&query).await.map_err(|error| error.to_string()),
        Err(cause) => Err(cause.clone()),
    };
    let text = fetched.map_err(|cause| {
        let text = format!("Nothing was fetched: {cause}.");
        (StatusCode::BAD_GATEWAY, text)
    })?;
    let user = match query {
        GameQuery::User { name, .. } => Some(name),
        GameQuery::Game(_) => None,
    };
    open(&mode, text.into(), user).await
}

/// Keeps the games of `text`. Answers with their ids, and with what was left out.
async fn open(mode: &PlayMode, text: Bytes, user: Option<UserId>) -> HttpResult<Json<Value>> {
    let read = tokio::task::spawn_blocking(move || Import::read(&text, user.as_ref()));
    let Import { games, mut faults } =
        (read.await).map_err(|error| (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))?;
    if games.is_empty() && faults.is_empty() {
        faults.push("That holds no game in PGN.".to_owned());
    }
    let ids = Vec::from_iter(games.iter().map(|game| game.id.clone()));
    mode.page.imports.add(games);
    Ok(Json(json!({"ids": ids, "faults": faults})))
}
