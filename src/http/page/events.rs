//! The stream of server-sent events that keeps a viewer up to date.
//!
//! Backpressure: an update is computed from the latest snapshot, and only when the connection can
//! take one. A slow viewer therefore skips states, and nothing queues up for it.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use tokio::sync::OwnedSemaphorePermit;
use tokio::time;

use super::json;
use super::state::{MAX_VIEWERS, Page};
use crate::bot::view::{GameView, Snapshot, Watch};

/// Throttle: the least time between two updates. A search reports its first depths much faster.
const MIN_INTERVAL: Duration = Duration::from_millis(50);
/// Heartbeat: an empty update this often shows the page and any proxy that the connection is alive.
const KEEP_ALIVE: Duration = Duration::from_secs(3);

pub(super) async fn subscribe(State(page): State<Arc<Page>>) -> Response {
    let Ok(permit) = Arc::clone(&page.viewers).try_acquire_owned() else {
        let text = format!("The page already has {MAX_VIEWERS} viewers.\n");
        return (StatusCode::SERVICE_UNAVAILABLE, text).into_response();
    };
    let viewer = Viewer {
        watch: page.watch.clone(),
        page,
        sent: SentState::default(),
        _permit: permit,
    };
    let updates = futures::stream::unfold(viewer, |mut viewer| async {
        let event = Event::default().data(viewer.next().await?.to_string());
        Some((Ok::<_, Infallible>(event), viewer))
    });
    let alive = KeepAlive::new()
        .interval(KEEP_ALIVE)
        .event(Event::default().data("{}"));
    // Without this header nginx buffers the events.
    (
        [("x-accel-buffering", "no")],
        Sse::new(updates).keep_alive(alive),
    )
        .into_response()
}

struct Viewer {
    page: Arc<Page>,
    watch: Watch,
    sent: SentState,
    _permit: OwnedSemaphorePermit,
}

impl Viewer {
    /// `None` once the bot is gone.
    async fn next(&mut self) -> Option<Value> {
        if !self.sent.overview.is_null() {
            time::sleep(MIN_INTERVAL).await;
        }
        loop {
            let snapshot = self.watch.snapshot();
            if let Some(update) = self.sent.delta(&self.page, &snapshot, Instant::now()) {
                return Some(update);
            }
            self.watch.changed().await.then_some(())?;
        }
    }
}

/// What one viewer has been sent.
#[derive(Default)]
struct SentState {
    overview: Value,
    games: Vec<Arc<GameView>>,
}

impl SentState {
    /// What has changed since the last call, if anything. A game's last update is its end.
    fn delta(&mut self, page: &Page, bot: &Snapshot, now: Instant) -> Option<Value> {
        let sent = |view: &GameView| self.games.iter().find(|sent| sent.id == view.id);
        let ended = bot.finished.iter().filter(|view| sent(view).is_some());
        let games: Vec<Value> = (bot.games.iter().chain(ended))
            .filter(|view| !sent(view).is_some_and(|sent| Arc::ptr_eq(sent, view)))
            .map(|view| json::game(page, view, sent(view).map(Arc::as_ref), now))
            .collect();
        self.games.clone_from(&bot.games);

        let overview = json::overview(page, bot);
        let changed = overview != self.overview;
        self.overview = overview;
        (changed || !games.is_empty())
            .then(|| json!({"overview": changed.then_some(&self.overview), "games": games}))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bot::store::pgn::tests::finished_game;
    use crate::bot::view::Publisher;
    use crate::lichess::Status;
    use crate::settings::Settings;

    #[test]
    fn a_viewer_gets_a_game_whole_then_what_changes_then_nothing() {
        let bot = Publisher::default();
        let page = Page::new(&Settings::with(""), bot.watch());
        let mut sent = SentState::default();
        let mut update = || sent.delta(&page, &bot.snapshot(), Instant::now());
        let mut running = GameView {
            status: Status::Started,
            winner: None,
            ..finished_game()
        };
        Arc::make_mut(&mut running.game).undo();
        running.our_color = !running.game.position().turn();

        bot.show_game(running.into());
        let first = update().unwrap();
        assert_eq!(first["overview"]["live"], json!(["abcd1234"]));
        assert_eq!(first["games"][0]["frames"].as_array().unwrap().len(), 13);
        assert_eq!(
            first["games"][0]["legal"],
            json!([]),
            "the page is read-only"
        );
        assert_eq!(update(), None);

        bot.finish_game(finished_game().into());
        let last = update().unwrap();
        let game = &last["games"][0];
        assert_eq!(last["overview"]["live"], json!([]));
        assert_eq!((&game["kept"], &game["chat"]), (&json!(13), &Value::Null));
        assert_eq!(game["frames"][0]["move"]["san"], "O-O");
        assert_eq!(game["result"], "won");
        assert_eq!(update(), None);
    }

    #[tokio::test]
    async fn viewers_are_limited_and_one_that_leaves_makes_room() {
        let page = Arc::new(Page::new(&Settings::with(""), Publisher::default().watch()));
        let join = || subscribe(State(Arc::clone(&page)));
        let mut viewers = futures::future::join_all((0..MAX_VIEWERS).map(|_| join())).await;
        assert!(
            viewers
                .iter()
                .all(|viewer| viewer.status() == StatusCode::OK)
        );
        assert_eq!(join().await.status(), StatusCode::SERVICE_UNAVAILABLE);
        viewers.pop();
        assert_eq!(join().await.status(), StatusCode::OK);
    }
}
