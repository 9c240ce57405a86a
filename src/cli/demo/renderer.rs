//! What the demo's two kinds of output have in common.

use std::time::{Duration, Instant};

use crate::bot::view::GameView;

/// Turns successive views of a game into output.
pub(super) trait Renderer {
    /// How long the last position stays in view before the PGN is printed.
    const FINAL_PAUSE: Duration = Duration::ZERO;

    /// The text that brings the output up to date.
    fn update(&mut self, view: &GameView, now: Instant) -> String;
}

/// A clock such as `0:07.3`.
pub(super) fn clock(time: Duration) -> String {
    let tenths = time.as_millis() / 100;
    format!("{}:{:02}.{}", tenths / 600, tenths / 10 % 60, tenths % 10)
}

/// `12.` before White's move and `12...` before Black's, in a game from the start position.
pub(super) fn move_number(ply: usize) -> String {
    format!(
        "{}{}",
        ply / 2 + 1,
        if ply.is_multiple_of(2) { "." } else { "..." }
    )
}
