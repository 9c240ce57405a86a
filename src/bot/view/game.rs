//! One game, as viewers and the archive see it.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use crate::lichess::{ChatLine, GameId, Player, Status, TimeControl};
use crate::rules::{Color, Game};

/// A running or finished game. Names and chat have no control characters, but are otherwise as
/// their authors wrote them.
#[derive(Clone, Debug)]
pub struct GameView {
    pub id: GameId,
    pub white: PlayerView,
    pub black: PlayerView,
    pub our_color: Color,
    pub rated: bool,
    pub time_control: TimeControl,
    pub created_at: SystemTime,
    /// `None` while the game runs, and for a game archived by dropmate 0.1.0.
    pub ended_at: Option<SystemTime>,
    /// From 1 to 8, which is full strength.
    pub level: u8,
    pub game: Arc<Game>,
    /// One for each move of `game`.
    pub notes: Arc<Vec<MoveNote>>,
    /// `None` in an unlimited game.
    pub clocks: Option<Clocks>,
    /// The latest word from the search, which stays until the next one.
    pub thinking: Option<Thinking>,
    /// The latest lines of both rooms, oldest first.
    pub chat: Arc<Vec<ChatLine>>,
    pub status: Status,
    pub winner: Option<Color>,
}

impl GameView {
    pub fn player(&self, color: Color) -> &PlayerView {
        match color {
            Color::White => &self.white,
            Color::Black => &self.black,
        }
    }

    pub fn opponent(&self) -> &PlayerView {
        self.player(!self.our_color)
    }

    /// How it went for us; `None` while the game runs.
    pub fn result(&self) -> Option<GameResult> {
        Some(match (self.status, self.winner) {
            (status, _) if status.is_live() => return None,
            (_, Some(winner)) if winner == self.our_color => GameResult::Won,
            (_, Some(_)) => GameResult::Lost,
            (Status::Aborted | Status::NoStart, None) => GameResult::Aborted,
            (_, None) => GameResult::Drawn,
        })
    }
}

/// How a game ended for us.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GameResult {
    Won,
    Lost,
    Drawn,
    Aborted,
}

impl fmt::Display for GameResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Won => "won",
            Self::Lost => "lost",
            Self::Drawn => "drawn",
            Self::Aborted => "aborted",
        })
    }
}

/// A player. It prints as `BOT Name (1500)`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PlayerView {
    /// Never empty.
    pub name: String,
    pub title: Option<String>,
    /// Before the game.
    pub rating: Option<i32>,
    /// What a finished rated game changed it by.
    pub rating_diff: Option<i32>,
}

impl From<&Player> for PlayerView {
    fn from(player: &Player) -> Self {
        Self {
            name: player.display_name(),
            title: player.title.clone(),
            rating: player.rating,
            rating_diff: None,
        }
    }
}

impl fmt::Display for PlayerView {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(title) = &self.title {
            write!(f, "{title} ")?;
        }
        f.write_str(&self.name)?;
        self.rating
            .map_or(Ok(()), |rating| write!(f, " ({rating})"))
    }
}

/// What is known about one move. Moves made while we were not listening have nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MoveNote {
    /// The mover's time after the move.
    pub clock: Option<Duration>,
    /// Only for those of our moves that were searched, so not for forced or book moves.
    pub eval: Option<Eval>,
    pub depth: Option<u32>,
}

/// An evaluation from White's side. It prints as `+1.25` or `#-3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Eval {
    Centipawns(i32),
    /// Moves to mate; negative if White is mated.
    Mate(i32),
}

impl fmt::Display for Eval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match *self {
            Self::Centipawns(score) => format!("{:+.2}", f64::from(score) / 100.0),
            Self::Mate(moves) => format!("#{moves}"),
        })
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

/// What the search has found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Thinking {
    pub eval: Eval,
    pub depth: u32,
    pub nodes: u64,
    pub nps: u64,
    /// The number of moves played before `line` begins.
    pub ply: usize,
    /// The best line, in SAN. When pondering, it begins with the move that we expect.
    pub line: Vec<String>,
    pub pondering: bool,
}
