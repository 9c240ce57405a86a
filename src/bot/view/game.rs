//! One game, as viewers and the archive see it.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use crate::engine::turning_point::TurningPoint;
use crate::lichess::{ChatLine, GameId, Player, Status, TimeControl};
use crate::rules::{Color, Game, Move};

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

    /// Where a person who lost went wrong. It is found a few seconds after the end, if at all.
    pub fn turning_point(&self) -> Option<TurningPoint> {
        self.notes.iter().enumerate().find_map(|(ply, note)| {
            let BetterMove { mv: better, mates } = note.advice?;
            Some(TurningPoint { ply, better, mates })
        })
    }

    pub fn set_turning_point(&mut self, TurningPoint { ply, better, mates }: TurningPoint) {
        if let Some(note) = Arc::make_mut(&mut self.notes).get_mut(ply) {
            note.advice = Some(BetterMove { mv: better, mates });
        }
    }

    /// Whether the game has changed our rating, and we do not know by how much.
    pub fn lacks_rating_diff(&self) -> bool {
        let has_result = !matches!(self.result(), None | Some(GameResult::Aborted));
        self.rated && has_result && self.player(self.our_color).rating_diff.is_none()
    }

    /// Whether the game is over, and the server has nothing to add to our record of it.
    pub fn is_complete(&self) -> bool {
        let lacks_clocks = matches!(self.time_control, TimeControl::Clock { .. })
            && self.notes.iter().any(|note| note.clock.is_none());
        match self.result() {
            None => false,
            Some(GameResult::Aborted) => true,
            Some(_) => !lacks_clocks && !self.lacks_rating_diff(),
        }
    }

    /// Takes the rating changes and notes that it lacks from another record of the same game. Notes
    /// count only up to the first move that differs, as after a takeback.
    pub fn fill_from(&mut self, other: &GameView) {
        self.white.rating_diff = self.white.rating_diff.or(other.white.rating_diff);
        self.black.rating_diff = self.black.rating_diff.or(other.black.rating_diff);
        let moves = self.game.moves().iter().zip(other.game.moves());
        let shared = moves.take_while(|(ours, theirs)| ours == theirs).count();
        let notes = Arc::make_mut(&mut self.notes).iter_mut();
        for (note, other) in notes.zip(other.notes.iter()).take(shared) {
            note.clock = note.clock.or(other.clock);
            note.advice = note.advice.or(other.advice);
            if note.eval.is_none() {
                (note.eval, note.depth) = (other.eval, other.depth);
            }
        }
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
    /// Only for the game's turning point.
    pub advice: Option<BetterMove>,
}

/// What should have been played instead of a move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BetterMove {
    pub mv: Move,
    /// Whether it forces mate. Otherwise it holds the game.
    pub mates: bool,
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bot::store::pgn::tests::finished_game;

    #[test]
    fn notes_are_filled_in_up_to_a_takeback_and_never_replaced() {
        let earlier = finished_game();
        let start = earlier.game.positions()[0];
        let filled = |moves: &str| {
            let game = Game::from_uci(start, moves).unwrap();
            let mut notes = vec![MoveNote::default(); game.moves().len()];
            notes[1].clock = Some(Duration::ZERO);
            let (game, notes) = (Arc::new(game), Arc::new(notes));
            let mut view = GameView {
                game,
                notes,
                ..finished_game()
            };
            view.fill_from(&earlier);
            (view.notes[1].clock, view.notes[2])
        };
        let own = Some(Duration::ZERO);
        assert_eq!(filled("e2e4 d7d5 e4d5"), (own, earlier.notes[2]));
        assert_eq!(filled("e2e4 d7d5 e4e5"), (own, MoveNote::default()));
    }
}
