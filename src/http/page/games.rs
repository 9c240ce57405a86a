//! One game on request: in full, or as PGN.

use std::sync::Arc;
use std::time::Instant;

use axum::Json;
use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use serde_json::Value;

use super::history::{HttpError, with_history};
use super::json;
use super::state::Page;
use crate::bot::view::GameView;
use crate::lichess::GameId;
use crate::store::pgn;

pub(super) async fn one(
    State(page): State<Arc<Page>>,
    Path(id): Path<GameId>,
) -> Result<Json<Value>, HttpError> {
    let view = find(&page, id).await?;
    Ok(Json(json::game(&page, &view, None, Instant::now())))
}

pub(super) async fn download(
    State(page): State<Arc<Page>>,
    Path(id): Path<GameId>,
) -> Result<impl IntoResponse, HttpError> {
    let view = find(&page, id).await?;
    let file = format!("attachment; filename=\"dropmate-{}.pgn\"", view.id);
    let headers = [
        (header::CONTENT_TYPE, "application/x-chess-pgn".to_owned()),
        (header::CONTENT_DISPOSITION, file),
    ];
    Ok((headers, pgn::write(&view, &page.site)))
}

async fn find(page: &Page, id: GameId) -> Result<Arc<GameView>, HttpError> {
    if let Some(view) = page.watch.snapshot().game(&id) {
        return Ok(Arc::clone(view));
    }
    let missing = format!("Game {id} is not running, and is not in the archive.\n");
    let found = with_history(page, move |history| history.find(&id)).await?;
    found
        .map(|sheet| Arc::new(sheet.into()))
        .ok_or((StatusCode::NOT_FOUND, missing))
}
