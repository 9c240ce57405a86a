//! The scoresheet: what is kept of a game, in the journal and in the archive.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use dropmate_core::engine::turning_point::TurningPoint;
use dropmate_core::engine::{Level, Score};
use dropmate_core::rules::{Color, Game, Move};
use dropmate_lichess::{ArenaId, ChatLine, GameId, Player, Status, TimeControl};

/// How many lines of a game's chat are kept.
pub const MAX_CHAT_LINES: usize = 50;

/// A running or finished game. Names have no control characters, but are otherwise as their owners
/// wrote them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scoresheet {
    pub id: GameId,
    pub white: Participant,
    pub black: Participant,
    pub our_color: Color,
    pub rated: bool,
    pub arena: Option<GameArena>,
    pub time_control: TimeControl,
    pub created_at: SystemTime,
    /// `None` while the game runs, and for a game archived by dropmate 0.1.0.
    pub ended_at: Option<SystemTime>,
    pub level: Level,
    /// How many plies had been played when the opponent last changed the level, or else 0.
    pub level_since: usize,
    /// The lowest level at which a move was played.
    pub lowest_level: Level,
    /// Whether the level follows the opponent's results.
    pub is_auto_level: bool,
    /// How many hints the opponent has had.
    pub hints: u32,
    /// How many takebacks we have granted.
    pub takebacks: u32,
    pub game: Arc<Game>,
    /// One for each move of `game`.
    pub notes: Arc<Vec<MoveNote>>,
    pub status: Status,
    pub winner: Option<Color>,
    /// The latest [`MAX_CHAT_LINES`] of both rooms, oldest first. They have no control characters.
    pub chat: Arc<Vec<ChatLine>>,
    /// `None` until the game has been studied.
    pub study: Option<StudyOutcome>,
}

impl Scoresheet {
    /// The ply of each move that we searched, and its score for us.
    pub fn our_scores(&self) -> impl Iterator<Item = (usize, Score)> {
        let ours = |score: Score| match self.our_color {
            Color::White => score,
            Color::Black => -score,
        };
        let notes = self.notes.iter().enumerate();
        notes.filter_map(move |(ply, note)| Some((ply, ours(note.eval?))))
    }

    pub fn player(&self, color: Color) -> &Participant {
        match color {
            Color::White => &self.white,
            Color::Black => &self.black,
        }
    }

    pub fn opponent(&self) -> &Participant {
        self.player(!self.our_color)
    }

    /// The result for us; `None` while the game runs.
    pub fn result(&self) -> Option<GameResult> {
        Some(match (self.status, self.winner) {
            (status, _) if status.is_live() => return None,
            (_, Some(winner)) if winner == self.our_color => GameResult::Won,
            (_, Some(_)) => GameResult::Lost,
            (Status::Aborted | Status::NoStart, None) => GameResult::Aborted,
            (_, None) => GameResult::Drawn,
        })
    }

    /// The losing move of a person whom we beat. It is found a few seconds after the end, if at
    /// all.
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

    /// Fills in what is missing from another scoresheet of the same game.
    /// Notes are taken only up to the first move that differs, as after a takeback.
    pub fn fill_from(&mut self, other: &Scoresheet) {
        self.lowest_level = self.lowest_level.min(other.lowest_level);
        self.hints = self.hints.max(other.hints);
        self.takebacks = self.takebacks.max(other.takebacks);
        self.white.rating_diff = self.white.rating_diff.or(other.white.rating_diff);
        self.black.rating_diff = self.black.rating_diff.or(other.black.rating_diff);
        self.study = self.study.or(other.study);
        if other.arena.is_some() && (self.arena.as_ref()).is_none_or(|arena| arena.name.is_none()) {
            self.arena.clone_from(&other.arena);
        }
        if self.chat.len() < other.chat.len() {
            self.chat = Arc::clone(&other.chat);
        }
        let moves = self.game.moves().iter().zip(other.game.moves());
        let shared = moves.take_while(|(ours, theirs)| ours == theirs).count();
        let notes = Arc::make_mut(&mut self.notes).iter_mut();
        for (note, other) in notes.zip(other.notes.iter()).take(shared) {
            note.clock = note.clock.or(other.clock);
            note.advice = note.advice.or(other.advice);
            if note.eval.is_none() {
                note.is_book |= other.is_book;
                (note.eval, note.depth) = (other.eval, other.depth);
            }
        }
    }
}

/// The arena that paired a game.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GameArena {
    pub id: ArenaId,
    /// A game's stream gives only the id.
    pub name: Option<String>,
}

/// What the study of a game has changed in the book.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StudyOutcome {
    /// We would play the same moves again.
    Unchanged,
    /// We would no longer play the move with this index.
    Deviates {
        ply: usize,
        /// The book's new move. Without one, a search will choose among the others.
        instead: Option<Move>,
    },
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
pub struct Participant {
    /// Never empty.
    pub name: String,
    pub title: Option<String>,
    /// The rating before the game.
    pub rating: Option<i32>,
    /// The rating change, once a rated game is over.
    pub rating_diff: Option<i32>,
}

impl From<&Player> for Participant {
    fn from(player: &Player) -> Self {
        Self {
            name: player.display_name(),
            title: player.title.clone(),
            rating: player.rating,
            rating_diff: None,
        }
    }
}

impl fmt::Display for Participant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(title) = &self.title {
            write!(f, "{title} ")?;
        }
        f.write_str(&self.name)?;
        self.rating
            .map_or(Ok(()), |rating| write!(f, " ({rating})"))
    }
}

/// The clock and analysis of one move. A move that was played while we had no stream has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MoveNote {
    /// The mover's time after the move.
    pub clock: Option<Duration>,
    /// The score from White's side. Only our searched moves have one, so not forced or book moves.
    pub eval: Option<Score>,
    pub depth: Option<u32>,
    /// Whether we played the move from a book.
    pub is_book: bool,
    /// The better move, if this move is the game's turning point.
    pub advice: Option<BetterMove>,
}

/// What should have been played instead of a move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BetterMove {
    pub mv: Move,
    /// Whether the move forces mate. Otherwise it only avoids the loss.
    pub mates: bool,
}

/// A game with drops and castling, in which Black has resigned to us.
#[cfg(any(test, feature = "test-support"))]
pub fn finished_game() -> Scoresheet {
    use dropmate_core::rules::{Position, RuleSet};
    use std::time::UNIX_EPOCH;

    const MOVES: &str = "e2e4 d7d5 e4d5 g8f6 P@e6 f6d5 e6f7 e8d7 g1f3 P@e4 f1b5 c7c6 e1g1";
    let game = Game::from_uci(Position::start(RuleSet::Lichess), MOVES).unwrap();
    let mut notes = vec![MoveNote::default(); game.moves().len()];
    notes[1].clock = Some(Duration::from_millis(3_725_400));
    (notes[2].eval, notes[2].depth) = (Some(Score::Centipawns(-5)), Some(14));
    notes[2].clock = Some(Duration::from_millis(59_900));
    notes[12].eval = Some(Score::Mate(3));
    let player = |name: &str, title: Option<&str>, rating| Participant {
        name: name.into(),
        title: title.map(Into::into),
        rating,
        rating_diff: rating.map(|_| 8),
    };
    Scoresheet {
        id: "abcd1234".parse().unwrap(),
        white: player("Us", Some("BOT"), Some(2100)),
        black: player(r#"A"] [Result \"0-1" {é} \"#, None, None),
        our_color: Color::White,
        rated: true,
        arena: None,
        time_control: "3+2"
            .parse::<dropmate_settings::ClockSetting>()
            .unwrap()
            .into(),
        created_at: UNIX_EPOCH + Duration::from_secs(1_800_000_000),
        ended_at: Some(UNIX_EPOCH + Duration::from_secs(1_800_000_190)),
        level: Level::FULL,
        level_since: 0,
        lowest_level: Level::FULL,
        is_auto_level: false,
        hints: 0,
        takebacks: 0,
        game: Arc::new(game),
        notes: Arc::new(notes),
        status: Status::Resign,
        winner: Some(Color::White),
        chat: Arc::default(),
        study: None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_arena_keeps_its_name_once_it_is_known() {
        let in_arena = |name: Option<&str>| Scoresheet {
            arena: Some(GameArena {
                id: "arena001".parse().unwrap(),
                name: name.map(Into::into),
            }),
            ..finished_game()
        };
        let named = in_arena(Some("Drops Arena"));
        for other in [in_arena(None), finished_game()] {
            for (mut sheet, other) in [(named.clone(), &other), (other.clone(), &named)] {
                sheet.fill_from(other);
                assert_eq!(sheet.arena, named.arena);
            }
        }
    }

    #[test]
    fn notes_are_filled_in_up_to_a_takeback_and_never_replaced() {
        let earlier = finished_game();
        let start = earlier.game.positions()[0];
        let filled = |moves: &str| {
            let game = Game::from_uci(start, moves).unwrap();
            let mut notes = vec![MoveNote::default(); game.moves().len()];
            notes[1].clock = Some(Duration::ZERO);
            let (game, notes) = (Arc::new(game), Arc::new(notes));
            let mut sheet = Scoresheet {
                game,
                notes,
                ..finished_game()
            };
            sheet.fill_from(&earlier);
            (sheet.notes[1].clock, sheet.notes[2])
        };
        let own = Some(Duration::ZERO);
        assert_eq!(filled("e2e4 d7d5 e4d5"), (own, earlier.notes[2]));
        assert_eq!(filled("e2e4 d7d5 e4e5"), (own, MoveNote::default()));
    }
}
