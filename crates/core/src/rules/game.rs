//! A game: a start position, the moves since, and how it has ended.

use super::{Color, Move, MoveError, Position};

/// Once more than this many plies are played, Lichess draws the game instead of making a move.
/// That is the server's call, so [`Game::outcome`] does not apply it.
pub const LICHESS_MAX_PLIES: usize = 600;

/// An end of the game that follows from the moves alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    Checkmate {
        winner: Color,
    },
    Stalemate,
    /// The same position for the third time.
    Repetition,
    /// 100 plies without a capture, pawn move or pawn drop, under the strict rules.
    FiftyMoves,
}

impl Outcome {
    /// The winner; none for a draw.
    pub fn winner(self) -> Option<Color> {
        match self {
            Outcome::Checkmate { winner } => Some(winner),
            _ => None,
        }
    }
}

/// A move in a list that cannot be played.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("ply {ply}: {cause}")]
#[non_exhaustive]
pub struct MoveListError {
    /// The move's place in the list, from 1.
    pub ply: usize,
    pub cause: MoveError,
}

/// A start position and the moves played from it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Game {
    /// The start position, and the position after each move.
    positions: Vec<Position>,
    moves: Vec<Move>,
}

impl Game {
    /// A game with no moves yet.
    pub fn new(start: Position) -> Game {
        Game {
            positions: vec![start],
            moves: Vec::new(),
        }
    }

    /// Replays UCI moves that are separated by spaces.
    ///
    /// # Errors
    /// At the first move that is malformed or illegal.
    pub fn from_uci(start: Position, moves: &str) -> Result<Game, MoveListError> {
        let mut game = Game::new(start);
        for (index, text) in moves.split_ascii_whitespace().enumerate() {
            let played = game.position().parse_uci(text).and_then(|mv| game.play(mv));
            played.map_err(|cause| MoveListError {
                ply: index + 1,
                cause,
            })?;
        }
        Ok(game)
    }

    /// Plays a move. A draw does not stop play, since a server may let the game go on.
    ///
    /// # Errors
    /// If the move is not legal; the game is then unchanged.
    pub fn play(&mut self, mv: Move) -> Result<(), MoveError> {
        self.positions.push(self.position().play(mv)?);
        self.moves.push(mv);
        Ok(())
    }

    /// Takes the last move back and returns it.
    pub fn undo(&mut self) -> Option<Move> {
        let mv = self.moves.pop()?;
        self.positions.pop();
        Some(mv)
    }

    /// The position after the last move.
    pub fn position(&self) -> &Position {
        &self.positions[self.moves.len()]
    }

    /// Every position, from the start to the current one.
    pub fn positions(&self) -> &[Position] {
        &self.positions
    }

    /// The moves, in the order played.
    pub fn moves(&self) -> &[Move] {
        &self.moves
    }

    /// The moves in SAN.
    pub fn sans(&self) -> Vec<String> {
        let played = self.positions.iter().zip(&self.moves);
        played
            .map(|(position, &mv)| position.san(mv).expect("a game holds only legal moves"))
            .collect()
    }

    /// How often the current position has occurred, this time included.
    ///
    /// Drops can undo captures and pawn moves, so the whole game counts.
    pub fn repetitions(&self) -> usize {
        self.positions
            .iter()
            .filter(|earlier| earlier.repeats(self.position()))
            .count()
    }

    /// How the game has ended in the current position, if it has.
    pub fn outcome(&self) -> Option<Outcome> {
        let position = self.position();
        if position.legal_moves().is_empty() {
            Some(if position.is_check() {
                Outcome::Checkmate {
                    winner: !position.turn(),
                }
            } else {
                Outcome::Stalemate
            })
        } else if self.repetitions() >= 3 {
            Some(Outcome::Repetition)
        } else {
            position.fifty_moves_passed().then_some(Outcome::FiftyMoves)
        }
    }
}
