//! Games on request: one in full or as PGN, and those that an earlier run left unfinished.

use std::sync::Arc;
use std::time::SystemTime;

use axum::Json;
use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use serde_json::Value;

use super::history::{HttpError, with_history};
use super::json;
use super::state::Page;
use crate::bot::scoresheet::Scoresheet;
use crate::bot::view::GameView;
use crate::lichess::GameId;
use crate::store::pgn;

pub(super) async fn one(
    State(page): State<Arc<Page>>,
    Path(id): Path<GameId>,
) -> Result<Json<Value>, HttpError> {
    let missing = match find(&page, id.clone()).await {
        Ok(view) => return Ok(Json(json::game(&page, &page.watch.snapshot(), &view, None))),
        Err(error) => error,
    };
    let entry = (journal(&page).await.into_iter()).find(|(sheet, _)| sheet.id == id);
    let (sheet, saved) = entry.ok_or(missing)?;
    Ok(Json(json::journal_entry(&page, sheet, saved)))
}

/// The games that were running when the journal was last written. After a restart the bot learns
/// what has become of them only once it reaches the server.
pub(super) async fn unfinished(State(page): State<Arc<Page>>) -> Json<Value> {
    let entries = (journal(&page).await.into_iter())
        .filter(|(sheet, _)| sheet.status.is_live())
        .map(|(sheet, saved)| json::journal_entry(&page, sheet, saved));
    Json(entries.collect())
}

/// The journal's games, each with when it was saved.
async fn journal(page: &Page) -> Vec<(Scoresheet, SystemTime)> {
    let journal = page.journal();
    let read = move || {
        let journal = journal?;
        let entries = journal.load().into_iter();
        let dated = entries.filter_map(|(id, sheet)| Some((sheet?, journal.saved_at(&id).ok()?)));
        Some(dated.collect())
    };
    let entries = tokio::task::spawn_blocking(read).await;
    entries.ok().flatten().unwrap_or_default()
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
    let missing = format!("The bot knows of no game {id}.\n");
    let found = with_history(page, move |history| history.find(&id)).await?;
    found
        .map(|sheet| Arc::new(sheet.into()))
        .ok_or((StatusCode::NOT_FOUND, missing))
}
