//! Where the pairs of a match start.

use std::{collections::HashSet, fs, path::Path};

use anyhow::{Context, Result, ensure};
use dropmate::{
    engine::{Control, Engine, Level, Limits, Score, Table},
    rules::{Game, Position, RuleSet},
};
use fastrand::Rng;

use crate::seed::rng_for;

/// An opening is balanced if a search of `BALANCE_NODES` scores it within `MAX_EDGE` centipawns.
const BALANCE_NODES: u64 = 3000;
const MAX_EDGE: i32 = 120;

pub enum OpeningSuite {
    Generated { seed: u64 },
    Listed(Vec<Position>),
}

impl OpeningSuite {
    /// The FENs of a file, one a line and up to any `;`, in an order that `seed` decides. Each of
    /// the `pairs` needs its own, since pairs that share one are not independent evidence.
    pub fn read(path: &Path, seed: u64, pairs: u64) -> Result<OpeningSuite> {
        let text =
            fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
        let (mut positions, mut seen) = (Vec::new(), HashSet::new());
        for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
            let fen = line.split(';').next().unwrap_or_default().trim();
            if !fen.is_empty() {
                let place = || format!("{}, line {number}", path.display());
                let position = Position::from_fen(fen, RuleSet::Lichess).with_context(place)?;
                ensure!(
                    Game::new(position).outcome().is_none(),
                    "{}: the game is over",
                    place()
                );
                positions.extend(seen.insert(position.key()).then_some(position));
            }
        }
        ensure!(
            positions.len() as u64 >= pairs,
            "{} has different openings for only {} games: lower --games",
            path.display(),
            2 * positions.len()
        );
        fastrand::Rng::with_seed(seed).shuffle(&mut positions);
        Ok(OpeningSuite::Listed(positions))
    }

    pub fn get(&self, pair: u64) -> Result<Game> {
        Ok(match self {
            OpeningSuite::Listed(positions) => Game::new(positions[pair as usize]),
            // The seed is inverted, so that these openings differ from the self-play openings of
            // the same seed.
            OpeningSuite::Generated { seed } => {
                generate(&mut Engine::new(Table::new(1)?), &mut rng_for(!seed, pair))
            }
        })
    }
}

/// An opening of plausible moves with some random ones, which `engine` finds balanced. Either
/// colour may be to move.
fn generate(engine: &mut Engine, rng: &mut Rng) -> Game {
    let weak = Level::new(2).expect("2 is a level");
    loop {
        let mut game = Game::new(Position::start(RuleSet::Lichess));
        for _ in 0..rng.u32(6..12) {
            let mv = if rng.u32(..4) == 0 {
                rng.choice(game.position().legal_moves())
            } else {
                engine
                    .search(
                        &game,
                        &Limits::default().level(weak, rng.u64(..)),
                        &Control::new(),
                        |_| {},
                    )
                    .best_move()
            };
            let Some(mv) = mv else { break };
            game.play(mv).expect("the move is legal");
        }
        let verdict = engine.search(
            &game,
            &Limits::default().nodes(BALANCE_NODES),
            &Control::new(),
            |_| {},
        );
        if matches!(verdict.score(), Some(Score::Centipawns(edge)) if edge.abs() <= MAX_EDGE) {
            return game;
        }
    }
}
