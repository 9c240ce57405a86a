//! One game, as viewers see it.

use std::ops::Deref;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::scoresheet::Scoresheet;
use dropmate_core::engine::Score;
use dropmate_core::rules::{Color, Move};

/// A game's scoresheet, to which it derefs, with the live details that are not stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GameView {
    pub sheet: Arc<Scoresheet>,
    /// `None` in an unlimited game.
    pub clocks: Option<Clocks>,
    /// The search's latest report, which stays until the next one.
    pub thinking: Option<Thinking>,
    /// The hint that the opponent has been given in the present position.
    pub hint: Option<Move>,
}

impl Deref for GameView {
    type Target = Scoresheet;

    fn deref(&self) -> &Scoresheet {
        &self.sheet
    }
}

impl From<Scoresheet> for GameView {
    fn from(sheet: Scoresheet) -> Self {
        Self {
            sheet: Arc::new(sheet),
            clocks: None,
            thinking: None,
            hint: None,
        }
    }
}

/// Both clocks as they stood at `at`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Clocks {
    pub white: Duration,
    pub black: Duration,
    /// Whose clock runs; nobody's before both sides have moved, or after the end.
    pub running: Option<Color>,
    pub at: Instant,
}

impl Clocks {
    pub fn remaining(&self, color: Color, now: Instant) -> Duration {
        let time = match color {
            Color::White => self.white,
            Color::Black => self.black,
        };
        if self.running == Some(color) {
            time.saturating_sub(now.saturating_duration_since(self.at))
        } else {
            time
        }
    }
}

/// The search's latest `Report`, prepared for display: the score is White's, and the line is in
/// SAN.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Thinking {
    /// From White's side.
    pub eval: Score,
    pub depth: u32,
    pub nodes: u64,
    pub nps: u64,
    /// The number of moves played before `line` begins.
    pub ply: usize,
    /// The best line, in SAN. When pondering, it begins with the move that we expect.
    pub line: Vec<String>,
    pub pondering: bool,
}
