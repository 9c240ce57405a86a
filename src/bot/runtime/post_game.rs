//! Post-game analysis: tells a human who lost where the game turned, by background searches.

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use super::shared::Shared;
use crate::bot::search::{SearchEvent, SearchRequest, Urgency};
use crate::bot::view::GameView;
use crate::engine::time::TimeLimits;
use crate::engine::{Level, Score, turning_point};
use crate::lichess::Room;
use crate::rules::{Game, Move};

const SEARCH_TIME: Duration = Duration::from_millis(80);

/// The analysis is abandoned after this long, when the opponent has probably left.
const GIVE_UP: Duration = Duration::from_secs(15);

/// Blocks while it searches.
pub(super) fn explain_win(shared: &Shared, game: &GameView) {
    let deadline = Instant::now() + GIVE_UP;
    let search = |position: &Game| analyse(shared, position, deadline);
    if let Some(line) = turning_point::explain(&game.game, !game.our_color, search) {
        shared.chat.say(&game.id, Room::Player, line);
    }
}

fn analyse(shared: &Shared, game: &Game, deadline: Instant) -> Option<(Move, Score)> {
    let cap = shared.settings().engine.max_move_time;
    let search = SearchRequest {
        game: Arc::new(game.clone()),
        urgency: Urgency::Background { urgent_from: None },
        time: TimeLimits::fixed(cap.map_or(SEARCH_TIME, |cap| cap.min(SEARCH_TIME))),
        depth: None,
        level: Level::FULL,
        book: None,
        seed: 0,
    };
    loop {
        let (sender, events) = mpsc::channel();
        let _handle = shared.searches.submit(search.clone(), move |event| {
            if !matches!(event, SearchEvent::Progress(_)) {
                sender.send(event).ok();
            }
        });
        match events
            .recv_timeout(deadline.checked_duration_since(Instant::now())?)
            .ok()?
        {
            SearchEvent::Done(report) => return report.best_move().zip(report.score()),
            SearchEvent::Preempted(_) => {}
            SearchEvent::Progress(_) | SearchEvent::Failed => return None,
        }
    }
}
