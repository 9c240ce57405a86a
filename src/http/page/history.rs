//! The finished games, a page at a time, and the rating graph.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};

use super::json;
use super::state::Page;
use crate::bot::scoresheet::GameResult;
use crate::history::{Filter, GameHistory, HistoryError, Index, IndexedGame, opponent_name};

const PAGE_SIZE: u32 = 10;
const RECENT_GAMES: u32 = 20;
/// About one for each pixel of the graph's width.
const RATING_COLUMNS: u32 = 240;
/// How many other names are offered for one that is typed.
const SUGGESTIONS: u32 = 6;

pub(super) type HttpError = (StatusCode, String);

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct HistoryQuery {
    /// The opponent's whole name, as `stats --opponent` takes it.
    opponent: String,
    /// Whether to list only the losses.
    losses: bool,
    /// The page number, from 1. It is clamped to the pages that exist.
    page: u32,
}

pub(super) async fn list(
    State(page): State<Arc<Page>>,
    Query(selection): Query<HistoryQuery>,
) -> Result<Json<Value>, HttpError> {
    let name = opponent_name(&selection.opponent);
    let mut filter = Filter {
        opponent: (!name.is_empty()).then(|| name.to_owned()),
        ..Filter::default()
    };
    let any_result = filter.clone();
    filter.result = selection.losses.then_some(GameResult::Lost);
    let (mut list, left_out) = ask(&page, move |index| {
        let results = index.tally(&any_result)?;
        let listed = if selection.losses {
            results.lost
        } else {
            results.games()
        };
        let pages = listed.div_ceil(PAGE_SIZE).max(1);
        let number = selection.page.clamp(1, pages);
        let similar =
            (filter.opponent.as_ref()).map(|name| index.opponents_like(name, SUGGESTIONS));
        Ok(json!({
            "games": headers(index, &filter, (number - 1) * PAGE_SIZE, PAGE_SIZE)?,
            "page": number,
            "pages": pages,
            "results": results,
            "similarNames": similar.transpose()?.unwrap_or_default(),
        }))
    })
    .await?;
    list["leftOut"] = json!(left_out);
    Ok(Json(list))
}

pub(super) async fn recent(State(page): State<Arc<Page>>) -> Result<Json<Value>, HttpError> {
    let latest = |index: &Index| headers(index, &Filter::default(), 0, RECENT_GAMES);
    Ok(Json(ask(&page, latest).await?.0))
}

pub(super) async fn rating(State(page): State<Arc<Page>>) -> Result<Json<Value>, HttpError> {
    let points = ask(&page, Index::ratings).await?.0.outline(RATING_COLUMNS);
    let points = (points.iter())
        .map(|point| json!({"time": point.time.as_millisecond(), "rating": point.rating}));
    Ok(Json(points.collect()))
}

fn headers(index: &Index, filter: &Filter, first: u32, count: u32) -> rusqlite::Result<Value> {
    let mut games = Vec::new();
    index.visit(filter, first..first + count, |game| {
        let mut header = json::game_header(&game);
        header["whyLost"] = json!(game.post_mortem.map(|why| why.to_string()));
        games.push(header);
    })?;
    Ok(games.into())
}

/// Runs `query` on the index. Finished games that are still in memory count too, as the archive may
/// be off, behind or failing. Also returns how many files or games were skipped.
async fn ask<T: Send + 'static>(
    page: &Page,
    query: impl Fn(&Index) -> rusqlite::Result<T> + Send + 'static,
) -> Result<(T, usize), HttpError> {
    let finished = Vec::from_iter(
        page.watch
            .snapshot()
            .finished
            .iter()
            .map(|game| IndexedGame::of(game)),
    );
    with_history(page, move |history| {
        let with_finished = |index: &Index| index.include(&finished).and_then(|()| query(index));
        match history.read(|_, _| {}, with_finished) {
            Err(HistoryError::Archive { .. }) => {
                Ok((GameHistory::default().read(|_, _| {}, with_finished)?, 1))
            }
            answer => Ok((answer?, history.left_out().len())),
        }
    })
    .await
}

/// Runs `read` off the listener's thread.
pub(super) async fn with_history<T: Send + 'static>(
    page: &Page,
    read: impl FnOnce(&mut GameHistory) -> Result<T, HistoryError> + Send + 'static,
) -> Result<T, HttpError> {
    let mut history = Arc::clone(&page.history).lock_owned().await;
    let failed = |cause: String| (StatusCode::INTERNAL_SERVER_ERROR, format!("{cause}\n"));
    let account = (page.watch.snapshot().account.as_ref()).and_then(|name| name.parse().ok());
    let outcome = tokio::task::spawn_blocking(move || read(history.of(account))).await;
    let outcome = outcome.map_err(|error| failed(error.to_string()))?;
    outcome.map_err(|error| failed(error.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bot::scoresheet::finished_game;
    use crate::bot::view::Snapshot;
    use crate::driver::Watch;
    use crate::settings::Settings;

    #[tokio::test]
    async fn games_in_memory_are_listed_when_the_archive_is_off_or_unreadable() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let bot = tokio::sync::watch::Sender::new(Arc::new(Snapshot {
            account: Some("Us".to_owned()),
            finished: vec![Arc::new(finished_game().into())],
            ..Snapshot::default()
        }));
        for (archive, left_out) in [(None, 0), (Some(file.path().to_owned()), 1)] {
            let mut settings = Settings::with("");
            (settings.archive_directory, settings.state_directory) = (archive, None);
            let page = Arc::new(Page::new(&settings, Watch(bot.subscribe())));
            let Json(games) = recent(State(Arc::clone(&page))).await.unwrap();
            assert_eq!(games[0]["id"], "abcd1234");
            let Json(first) = list(State(page), Query(HistoryQuery::default()))
                .await
                .unwrap();
            assert_eq!(
                (&first["games"], &first["leftOut"]),
                (&games, &json!(left_out))
            );
        }
    }
}
