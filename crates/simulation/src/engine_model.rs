//! The search: it takes about the time that it is given, and finds some legal move.

use std::time::{Duration, Instant};

use super::event_queue::EventQueue;
use dropmate_bot::SearchRequest;
use dropmate_core::engine::{Report, Score};
use dropmate_core::rules::{Move, Position};

/// Waking a thread, and hearing back from it.
pub(super) const OVERHEAD: Duration = Duration::from_millis(1);

pub(super) const FULL_DEPTH: u32 = 12;

#[derive(Debug)]
pub(super) struct SearchModel {
    pub request: SearchRequest,
    pub started: Instant,
    pub duration: Duration,
    /// Whether it gets nowhere in its time, as when it waits for page faults or is frozen.
    pub starved: bool,
}

impl SearchModel {
    pub fn start(request: SearchRequest, starved_share: f64, queue: &mut EventQueue) -> Self {
        let time = request.time;
        let duration = match request.depth {
            Some(_) => 2 * OVERHEAD,
            None if time.soft == time.hard => time.hard,
            None => time.soft.mul_f64(0.4 + 1.2 * queue.rng.f64()),
        };
        Self {
            started: queue.now,
            duration: duration.min(time.hard) + OVERHEAD,
            starved: request.depth.is_none() && queue.chance(starved_share),
            request,
        }
    }

    pub fn report(&self) -> Report {
        let position = self.request.game.position();
        let best = likely_move(position, 0);
        let reply = best.and_then(|mv| likely_move(&position.play(mv).ok()?, 0));
        let depth = if self.starved {
            1
        } else {
            self.request.depth.unwrap_or(FULL_DEPTH)
        };
        let moves = best.into_iter().chain(reply).collect();
        let mut report = Report::of_line(depth, Score::Centipawns(0), moves);
        (report.nodes, report.elapsed) = (1, self.duration);
        report
    }
}

/// A move that depends only on the position and `variation`. It avoids checks, and with them mate,
/// so that a game lasts as long as it was meant to.
pub(super) fn likely_move(position: &Position, variation: u64) -> Option<Move> {
    let moves = position.legal_moves();
    let first = (position.key().wrapping_add(variation)).checked_rem(moves.len() as u64)? as usize;
    let mut rotated = moves.iter().cycle().skip(first).take(moves.len());
    let quiet = rotated.find(|&&mv| position.play(mv).is_ok_and(|next| !next.is_check()));
    Some(*quiet.unwrap_or(&moves[first]))
}
