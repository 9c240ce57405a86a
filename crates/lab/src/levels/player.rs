//! The levels as players in this process, and a novice to hold them against.

use std::fmt;

use anyhow::{Context, Result};
use dropmate::{
    engine::{Control, Engine, Level, Limits, Table, exchange_value},
    rules::{Color, Game, Move, Position},
};
use fastrand::Rng;

/// A longer game counts as drawn.
const MAX_PLIES: usize = 400;
const TABLE_MEGABYTES: usize = 2;

#[derive(Clone, Copy)]
pub enum LevelPlayer {
    /// Mates in one, takes what it can and keeps its pieces from capture, and otherwise moves at
    /// random. It uses no net, so it shows whether the levels have drifted.
    Novice,
    Engine {
        level: Level,
        nodes: u64,
    },
}

impl LevelPlayer {
    /// `nodes` bounds each search, which matters at full strength.
    pub fn at(level: Level, nodes: u64) -> LevelPlayer {
        LevelPlayer::Engine { level, nodes }
    }

    /// How many of `trials` this player gets. The top levels cost the most time, so they get fewer.
    pub fn share_of(self, trials: u64) -> u64 {
        match self {
            LevelPlayer::Engine { level, .. } if level == Level::FULL => trials.div_ceil(8),
            LevelPlayer::Engine { level, .. } if level.get() == 7 => trials.div_ceil(4),
            _ => trials,
        }
    }

    pub fn choose(self, engine: &mut Engine, game: &Game, rng: &mut Rng) -> Result<Move> {
        let mv = match self {
            LevelPlayer::Novice => {
                let mut moves = game.position().legal_moves();
                rng.shuffle(&mut moves);
                (moves.into_iter()).max_by_key(|&mv| material_outcome(game.position(), mv))
            }
            LevelPlayer::Engine { level, nodes } => {
                let limits = Limits::default().nodes(nodes).level(level, rng.u64(..));
                (engine.search(game, &limits, &Control::new(), |_| {})).best_move()
            }
        };
        mv.context("there is no legal move")
    }
}

impl fmt::Display for LevelPlayer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            LevelPlayer::Novice => f.write_str("the novice"),
            LevelPlayer::Engine { level, .. } => write!(f, "level {level}"),
        }
    }
}

pub fn new_engine() -> Result<Engine> {
    Ok(Engine::new(Table::new(TABLE_MEGABYTES)?))
}

/// Plays a game on to its end. White comes first in `players`.
pub fn play(mut game: Game, players: [LevelPlayer; 2], rng: &mut Rng) -> Result<Game> {
    let mut engines = [new_engine()?, new_engine()?];
    while game.outcome().is_none() && game.moves().len() < MAX_PLIES {
        let side = usize::from(game.position().turn() == Color::Black);
        game.play(players[side].choose(&mut engines[side], &game, rng)?)?;
    }
    Ok(game)
}

/// What `mv` wins or loses by static exchange evaluation, on its own square and by the opponent's
/// best capture elsewhere. A mate beats everything.
pub fn material_outcome(position: &Position, mv: Move) -> i32 {
    let next = position.play(mv).expect("the move is legal");
    let replies = next.legal_moves();
    if replies.is_empty() && next.is_check() {
        return i32::MAX;
    }
    let elsewhere = (replies.into_iter())
        .filter(|&reply| next.is_capture(reply) && reply.to() != mv.to())
        .map(|reply| exchange_value(&next, reply));
    exchange_value(position, mv) - elsewhere.fold(0, i32::max)
}
