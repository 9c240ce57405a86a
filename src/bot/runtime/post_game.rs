//! Post-game analysis: finds where a person who lost went wrong, by background searches. The advice
//! goes to the chat, the game's view and the archive.

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use futures::channel::oneshot;

use super::shared::Shared;
use crate::bot::search::{SearchEvent, SearchRequest, Urgency};
use crate::bot::view::GameView;
use crate::engine::time::TimeLimits;
use crate::engine::turning_point::{self, TurningPoint};
use crate::engine::{Level, Report};
use crate::lichess::Room;
use crate::rules::Game;

/// The analysis is abandoned after this long, when the opponent has probably left.
const GIVE_UP: Duration = Duration::from_secs(30);

/// Or after this many times `engine.max_move_time`, by which an operator limits the bot's CPU use.
const GIVE_UP_MOVES: u32 = 30;

/// `recorded` resolves once the recorder has finished with the game, which does not wait for this.
pub(super) async fn advise(
    shared: Arc<Shared>,
    game: Arc<GameView>,
    recorded: oneshot::Receiver<()>,
) {
    let analysis = {
        let (shared, game) = (Arc::clone(&shared), Arc::clone(&game));
        tokio::task::spawn_blocking(move || find(&shared, &game))
    };
    let Ok(Some(point)) = analysis.await else {
        return;
    };
    if let Some(line) = point.describe(&game.game) {
        shared.chat.say(&game.id, Room::Player, line);
    }
    recorded.await.ok();
    keep(&shared, &game, point).await;
}

/// Shows the game with its advice, and archives it again.
async fn keep(shared: &Shared, game: &Arc<GameView>, point: TurningPoint) {
    let mut advised = GameView::clone(game);
    advised.set_turning_point(point);
    shared.publisher.update(|all| {
        if let Some(shown) = all.finished.iter_mut().find(|shown| shown.id == game.id) {
            // The rating change may have come meanwhile.
            advised.fill_from(shown);
            *shown = Arc::new(advised.clone());
        }
    });
    let recorder = &shared.recorder;
    let advised = recorder.note(advised);
    if recorder.archive(Arc::clone(&advised)).await.is_ok() && advised.is_complete() {
        recorder.forget(&game.id);
    }
    recorder.release(&game.id);
}

/// Blocks while it searches.
fn find(shared: &Shared, game: &GameView) -> Option<TurningPoint> {
    let cap = shared.settings().engine.max_move_time;
    let deadline = Instant::now() + cap.map_or(GIVE_UP, |cap| GIVE_UP.min(cap * GIVE_UP_MOVES));
    let search = |position: &Game, nodes| search(shared, position, nodes, deadline);
    turning_point::find(&game.game, !game.our_color, search)
}

/// `None` if the deadline comes first: a search that was cut short confirms nothing.
fn search(shared: &Shared, game: &Game, nodes: u64, deadline: Instant) -> Option<Report> {
    let request = SearchRequest {
        game: Arc::new(game.clone()),
        urgency: Urgency::Background { urgent_from: None },
        time: TimeLimits::fixed(2 * GIVE_UP),
        depth: None,
        nodes: Some(nodes),
        level: Level::FULL,
        book: None,
        seed: 0,
    };
    // A preempted search begins again, and the transposition table keeps most of its work.
    loop {
        let (sender, events) = mpsc::channel();
        let listener = move |event| drop(sender.send(event));
        let _handle = shared.searches.submit(request.clone(), listener);
        loop {
            let patience = deadline.checked_duration_since(Instant::now())?;
            match events.recv_timeout(patience).ok()? {
                SearchEvent::Progress(report) if !turning_point::is_conclusive(&report) => {}
                SearchEvent::Progress(report) | SearchEvent::Done(report) => return Some(report),
                SearchEvent::Preempted(_) => break,
                SearchEvent::Failed => return None,
            }
        }
    }
}
