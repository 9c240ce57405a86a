//! Games on request: one in full or as PGN, and those that an earlier run left unfinished.

use std::sync::Arc;
use std::time::SystemTime;

use axum::Json;
use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use serde_json::Value;

use super::history::{HttpError, with_history};
use super::imports::ImportedGame;
use super::json;
use super::state::Page;
use crate::bot::scoresheet::Scoresheet;
use crate::bot::view::GameView;
use crate::lichess::GameId;
use crate::pgn::{RawGame, Reader};
use crate::review::annotate;
use crate::rules::{Color, Game};
use crate::store::pgn;

/// A game that the page can show.
pub(in crate::http) enum KnownGame {
    Bot(Arc<GameView>),
    Imported(Arc<ImportedGame>),
}

impl KnownGame {
    pub(in crate::http) fn id(&self) -> &GameId {
        match self {
            Self::Bot(view) => &view.id,
            Self::Imported(imported) => &imported.id,
        }
    }

    pub(in crate::http) fn game(&self) -> &Arc<Game> {
        match self {
            Self::Bot(view) => &view.game,
            Self::Imported(imported) => &imported.game,
        }
    }

    /// In play mode, the side of the person at the page, if it is known.
    pub(in crate::http) fn player(&self) -> Option<Color> {
        match self {
            Self::Bot(view) => Some(!view.our_color),
            Self::Imported(imported) => imported.player,
        }
    }

    pub(in crate::http) fn name(&self, side: Color) -> String {
        match self {
            Self::Bot(view) => view.player(side).name.clone(),
            Self::Imported(imported) => imported.participant(side).name,
        }
    }
}

impl Page {
    pub(in crate::http) async fn find(&self, id: &GameId) -> Result<KnownGame, HttpError> {
        if let Some(view) = self.watch.snapshot().game(id) {
            return Ok(KnownGame::Bot(Arc::clone(view)));
        }
        if let Some(imported) = self.imports.get(id) {
            return Ok(KnownGame::Imported(imported));
        }
        let (wanted, missing) = (id.clone(), format!("The bot knows of no game {id}.\n"));
        let found = with_history(self, move |history| history.find(&wanted)).await?;
        found
            .map(|sheet| KnownGame::Bot(Arc::new(sheet.into())))
            .ok_or((StatusCode::NOT_FOUND, missing))
    }
}

pub(super) async fn one(
    State(page): State<Arc<Page>>,
    Path(id): Path<GameId>,
) -> Result<Json<Value>, HttpError> {
    Ok(Json(match page.find(&id).await {
        Ok(KnownGame::Bot(view)) => json::game(&page, &page.watch.snapshot(), &view, None),
        Ok(KnownGame::Imported(game)) => game.json(page.reviews.finished(&id).is_some()),
        Err(missing) => {
            let entry = (journal(&page).await.into_iter()).find(|(sheet, _)| sheet.id == id);
            let (sheet, saved) = entry.ok_or(missing)?;
            json::journal_entry(&page, sheet, saved)
        }
    }))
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

/// The game as PGN, with its review if it has one.
pub(super) async fn download(
    State(page): State<Arc<Page>>,
    Path(id): Path<GameId>,
) -> Result<impl IntoResponse, HttpError> {
    let known = page.find(&id).await?;
    let review = page.reviews.finished(&id);
    let reviewed = |raw: &RawGame| Some(annotate(raw, known.game(), review.as_deref()?));
    let text = match &known {
        KnownGame::Bot(view) => {
            let archived = pgn::write(view, &page.site);
            let raw = Reader::new(archived.as_bytes()).next().and_then(Result::ok);
            raw.as_ref().and_then(reviewed).unwrap_or(archived)
        }
        KnownGame::Imported(imported) => reviewed(&imported.raw).ok_or((
            StatusCode::NOT_FOUND,
            "An opened game can be downloaded once it is reviewed.\n".to_owned(),
        ))?,
    };
    let file = format!("attachment; filename=\"dropmate-{id}.pgn\"");
    let headers = [
        (header::CONTENT_TYPE, "application/x-chess-pgn".to_owned()),
        (header::CONTENT_DISPOSITION, file),
    ];
    Ok((headers, text))
}
