//! Finds the turning point of a game that a person lost, on a thread of its own.

use std::ops::ControlFlow::{Break, Continue};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::inbox::Inbox;
use crate::bot::scoresheet::Scoresheet;
use crate::bot::{Input, Urgency};
use crate::engine::turning_point::TurningPoint;
use crate::engine::{Engine, Limits, Report, search_thread};
use crate::review::{analyse, background_nodes};
use crate::rules::Game;
use crate::search_pool::CoreQueue;
use crate::settings::EngineSettings;

/// The analysis is abandoned after this long, when the opponent has probably left.
const GIVE_UP: Duration = Duration::from_secs(30);

/// The analysis is also abandoned after this many times `engine.max_move_time`, by which an
/// operator limits the bot's CPU use.
const GIVE_UP_MOVES: u32 = 30;

pub(super) fn start(
    game: Arc<Scoresheet>,
    settings: EngineSettings,
    cores: CoreQueue,
    inbox: &Inbox,
) {
    let limit = (settings.max_move_time).map_or(GIVE_UP, |cap| GIVE_UP.min(cap * GIVE_UP_MOVES));
    let (id, deadline, answer) = (game.id.clone(), Instant::now() + limit, inbox.clone());
    let work = move || {
        let found = catch_unwind(AssertUnwindSafe(|| find(&game, &cores, deadline)));
        answer.input(Input::Advice(game.id.clone(), found.unwrap_or_default()));
    };
    if search_thread()
        .name("advice".to_owned())
        .spawn(work)
        .is_err()
    {
        inbox.input(Input::Advice(id, None));
    }
}

fn find(game: &Scoresheet, cores: &CoreQueue, deadline: Instant) -> Option<TurningPoint> {
    let check = |_: Option<&Report>| {
        if Instant::now() >= deadline {
            Break(None)
        } else {
            Continue(())
        }
    };
    let search = |engine: &mut Engine, position: &Game, limits: &Limits| {
        cores.search(engine, position, limits, Urgency::Analysis, check)
    };
    let review = analyse(&game.game, background_nodes(&game.game), search)?;
    review.turning_point(&game.game, !game.our_color)
}
