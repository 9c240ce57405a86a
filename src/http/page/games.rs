//! Games on request: the recent results, one game in full, and its PGN.

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::Instant;

use axum::Json;
use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use serde_json::Value;

use super::json;
use super::state::Page;
use crate::bot::store::{Archive, pgn};
use crate::bot::view::{GameResult, GameView};
use crate::lichess::GameId;

const RECENT_GAMES: usize = 20;

type NotFound = (StatusCode, String);

/// The latest first. Games still in memory count too, as the archive may be off or behind.
pub(super) async fn recent(State(page): State<Arc<Page>>) -> Json<Value> {
    let archived = read_archive(&page, |archive| archive.recent(RECENT_GAMES)).await;
    let bot = page.watch.snapshot();
    let in_memory = bot.finished.iter().map(Arc::as_ref);
    let mut games: Vec<&GameView> = in_memory
        .chain(archived.iter().filter(|view| bot.game(&view.id).is_none()))
        .filter(|view| view.result() != Some(GameResult::Aborted))
        .collect();
    games.sort_by_key(|view| Reverse(view.created_at));
    Json(
        games
            .into_iter()
            .take(RECENT_GAMES)
            .map(json::game_header)
            .collect(),
    )
}

pub(super) async fn one(
    State(page): State<Arc<Page>>,
    Path(id): Path<GameId>,
) -> Result<Json<Value>, NotFound> {
    let view = find(&page, id).await?;
    Ok(Json(json::game(&page, &view, None, Instant::now())))
}

pub(super) async fn download(
    State(page): State<Arc<Page>>,
    Path(id): Path<GameId>,
) -> Result<impl IntoResponse, NotFound> {
    let view = find(&page, id).await?;
    let file = format!("attachment; filename=\"dropmate-{}.pgn\"", view.id);
    let headers = [
        (header::CONTENT_TYPE, "application/x-chess-pgn".to_owned()),
        (header::CONTENT_DISPOSITION, file),
    ];
    Ok((headers, pgn::write(&view, &page.site)))
}

async fn find(page: &Page, id: GameId) -> Result<Arc<GameView>, NotFound> {
    if let Some(view) = page.watch.snapshot().game(&id) {
        return Ok(Arc::clone(view));
    }
    let missing = format!("The bot has no recent game {id}.\n");
    let found = read_archive(page, move |archive| archive.find(&id)).await;
    found.map(Arc::new).ok_or((StatusCode::NOT_FOUND, missing))
}

/// Reads the archive, if there is one, off the listener's thread.
async fn read_archive<T: Default + Send + 'static>(
    page: &Page,
    read: impl FnOnce(Archive) -> T + Send + 'static,
) -> T {
    let archive = page.archive.clone();
    let found = tokio::task::spawn_blocking(|| archive.map(read)).await;
    found.ok().flatten().unwrap_or_default()
}
