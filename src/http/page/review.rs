//! The route that reviews a game, and the review as the page reads it.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use serde_json::{Value, json};

use super::games::KnownGame;
use super::history::HttpError;
use super::state::Page;
use crate::http::notation::{self, numbered_moves};
use crate::lichess::GameId;
use crate::review::{Mark, Mistake, MoveReview, Review};
use crate::rules::{Color, Game, Position};

/// Long polling: a request waits this long for the review, and then gets its progress.
const POLL: Duration = Duration::from_millis(300);

pub(super) async fn poll(
    State(page): State<Arc<Page>>,
    Path(id): Path<GameId>,
) -> Result<Json<Value>, HttpError> {
    // While the review runs, the game need not be read from the archive again.
    if page.reviews.progress(&id).is_some() {
        tokio::time::sleep(POLL).await;
    } else {
        let known = page.find(&id).await?;
        if let Ok(review) = tokio::time::timeout(POLL, page.review(&known)).await {
            return Ok(Json(review_json(known.game(), &*review?)));
        }
    }
    let progress = page.reviews.progress(&id);
    Ok(Json(
        json!({"progress": progress, "moves": null, "summaries": null}),
    ))
}

impl Page {
    /// Waits for the review of a finished game.
    pub(in crate::http) async fn review(
        &self,
        known: &KnownGame,
    ) -> Result<Arc<Review>, HttpError> {
        if matches!(known, KnownGame::Bot(view) if view.status.is_live()) {
            let text = "A game can be reviewed once it is over.";
            return Err((StatusCode::BAD_REQUEST, text.to_owned()));
        }
        (self.reviews.of(known.id(), known.game()).await).map_err(|cause| {
            let text = format!("The review stopped: {cause}.");
            (StatusCode::INTERNAL_SERVER_ERROR, text)
        })
    }
}

fn review_json(game: &Game, review: &Review) -> Value {
    let one = |(positions, reviewed): (&[Position], &MoveReview)| {
        let eval = (reviewed.eval).map_or_else(
            || notation::checkmate(positions[0].turn()),
            notation::evaluation,
        );
        let mistake =
            (reviewed.mistake.as_ref()).map(|it| mistake(&positions[0], &positions[1], it));
        json!({"eval": eval, "mistake": mistake})
    };
    let moves = game.positions().windows(2).zip(&review.moves).map(one);
    let [white, black] =
        [Color::White, Color::Black].map(|side| review.summary(game, side).to_string());
    let turning_point = (Color::ALL.into_iter()).find_map(|side| review.turning_point(game, side));
    json!({
        "progress": 1,
        "moves": Value::from_iter(moves),
        "summaries": {"white": white, "black": black},
        "turnedAt": turning_point.map(|point| point.ply),
    })
}

fn mistake(before: &Position, after: &Position, mistake: &Mistake) -> Value {
    json!({
        "mark": match mistake.mark {
            Mark::Inaccuracy => "inaccuracy",
            Mark::Mistake => "mistake",
            Mark::Blunder => "blunder",
        },
        "headline": mistake.headline(),
        "better": notation::places(mistake.better[0]),
        "line": numbered_moves(before, &mistake.better),
        "refutation": numbered_moves(after, &mistake.refutation),
    })
}
