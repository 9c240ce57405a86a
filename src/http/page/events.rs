//! The stream of server-sent events that keeps a viewer up to date.
//!
//! Backpressure: an update is computed from the latest snapshot, and only when the connection can
//! take one. A slow viewer therefore skips states, and nothing queues up for it.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::State;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use tokio::time;

use super::json;
use super::state::Page;
use crate::bot::view::{GameView, Snapshot};
use crate::driver::Watch;
use crate::lichess::GameId;

/// Throttle: the least time between two updates. A search reports its first depths much faster.
const MIN_INTERVAL: Duration = Duration::from_millis(50);
/// Heartbeat: an empty update this often shows the page and any proxy that the connection is alive.
const KEEP_ALIVE: Duration = Duration::from_secs(3);

pub(super) async fn subscribe(State(page): State<Arc<Page>>) -> Response {
    let viewer = Viewer {
        watch: page.watch.clone(),
        page,
        sent: SentState::default(),
    };
    let updates = futures::stream::unfold(viewer, |mut viewer| async {
        let event = Event::default().data(viewer.next().await?);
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
}

impl Viewer {
    /// `None` once the bot is gone.
    async fn next(&mut self) -> Option<String> {
        if !self.sent.overview.is_null() {
            time::sleep(MIN_INTERVAL).await;
        }
        loop {
            let turn = render(Arc::clone(&self.page), std::mem::take(&mut self.sent));
            let (sent, update) = tokio::spawn(turn).await.ok()?;
            self.sent = sent;
            if update.is_some() {
                return update;
            }
            self.watch.changed().await.then_some(())?;
        }
    }
}

/// Renders one viewer's update. Cooperative scheduling: viewers take turns, and the sockets are
/// polled between turns, so `/healthz` waits for a few updates and not for all. This runs as a task
/// of its own, since the stream of a viewer that does not read is not polled, and would hold the
/// lock.
async fn render(page: Arc<Page>, mut sent: SentState) -> (SentState, Option<String>) {
    let _turn = page.rendering.lock().await;
    tokio::task::yield_now().await;
    let update = sent.delta(&page, &page.watch.snapshot());
    (sent, update.as_ref().map(Value::to_string))
}

/// What one viewer has been sent.
#[derive(Default)]
struct SentState {
    overview: Value,
    games: Vec<Arc<GameView>>,
    unheard: Vec<(GameId, Instant)>,
}

impl SentState {
    /// What has changed since the last call, if anything. A game's last update is its end.
    fn delta(&mut self, page: &Page, bot: &Snapshot) -> Option<Value> {
        let sent = |view: &GameView| self.games.iter().find(|sent| sent.id == view.id);
        let ended = bot.finished.iter().filter(|view| sent(view).is_some());
        let is_current = |view: &Arc<GameView>| {
            self.unheard == bot.unheard && sent(view).is_some_and(|sent| Arc::ptr_eq(sent, view))
        };
        let games: Vec<Value> = (bot.games.iter().chain(ended))
            .filter(|view| !is_current(view))
            .map(|view| json::game(page, bot, view, sent(view).map(Arc::as_ref)))
            .collect();
        self.games.clone_from(&bot.games);
        self.unheard.clone_from(&bot.unheard);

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
    use crate::bot::scoresheet::Scoresheet;
    use crate::bot::scoresheet::finished_game;
    use crate::lichess::Status;
    use crate::settings::Settings;

    #[test]
    fn a_viewer_gets_a_game_whole_then_what_changes_then_nothing() {
        let bot = tokio::sync::watch::Sender::default();
        let page = Page::new(&Settings::with(""), Watch(bot.subscribe()));
        let mut sent = SentState::default();
        let mut update = || sent.delta(&page, &bot.borrow());
        let mut running = Scoresheet {
            status: Status::Started,
            winner: None,
            ..finished_game()
        };
        Arc::make_mut(&mut running.game).undo();
        running.our_color = !running.game.position().turn();

        let games = vec![Arc::new(running.into())];
        bot.send_replace(Arc::new(Snapshot {
            games,
            ..Snapshot::default()
        }));
        let first = update().unwrap();
        assert_eq!(first["overview"]["live"], json!(["abcd1234"]));
        assert_eq!(first["games"][0]["frames"].as_array().unwrap().len(), 13);
        assert_eq!(
            first["games"][0]["legal"],
            json!([]),
            "the page is read-only"
        );
        assert_eq!(update(), None);

        let finished = vec![Arc::new(finished_game().into())];
        bot.send_replace(Arc::new(Snapshot {
            finished,
            ..Snapshot::default()
        }));
        let last = update().unwrap();
        let game = &last["games"][0];
        assert_eq!(last["overview"]["live"], json!([]));
        assert_eq!((&game["kept"], &game["chat"]), (&json!(13), &Value::Null));
        assert_eq!(game["frames"][0]["move"]["san"], "O-O");
        assert_eq!(game["result"], "won");
        assert_eq!(update(), None);
    }

    #[tokio::test]
    async fn other_requests_are_served_between_the_updates_of_a_crowd() {
        use futures::StreamExt;
        let bot = tokio::sync::watch::Sender::default();
        let page = Arc::new(Page::new(&Settings::with(""), Watch(bot.subscribe())));
        let mut crowd = tokio::task::JoinSet::new();
        for _ in 0..32 {
            let stream = subscribe(State(Arc::clone(&page))).await.into_body();
            crowd.spawn(async { stream.into_data_stream().next().await.unwrap().unwrap() });
        }
        let mut rounds = 0;
        while !crowd.is_empty() {
            tokio::task::yield_now().await;
            while crowd.try_join_next().is_some() {}
            rounds += 1;
        }
        assert!(rounds >= 16, "{rounds}");
    }
}
