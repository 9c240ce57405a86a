//! Where the pairs of a match start.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use dropmate::{
    engine::{Engine, Table},
    rules::{Game, Position, RuleSet},
};

use crate::opening::{self, Balance};

const BALANCE: Balance = Balance {
    nodes: 3000,
    max_edge: 120,
};

pub enum Openings {
    Generated { seed: u64 },
    Listed(Vec<Position>),
}

impl Openings {
    /// The FENs of a file, one a line and up to any `;`, in an order that `seed` decides.
    pub fn read(path: &Path, seed: u64) -> Result<Openings> {
        let text =
            fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
        let mut positions = Vec::new();
        for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
            let fen = line.split(';').next().unwrap_or_default().trim();
            if !fen.is_empty() {
                let position = Position::from_fen(fen, RuleSet::Lichess);
                positions
                    .push(position.with_context(|| format!("{}, line {number}", path.display()))?);
            }
        }
        ensure!(!positions.is_empty(), "{} holds no opening", path.display());
        fastrand::Rng::with_seed(seed).shuffle(&mut positions);
        Ok(Openings::Listed(positions))
    }

    pub fn get(&self, pair: u64) -> Result<Game> {
        Ok(match self {
            Openings::Listed(positions) => Game::new(positions[pair as usize % positions.len()]),
            // The complement keeps these apart from the self-play openings of the same seed.
            Openings::Generated { seed } => opening::generate(
                &mut Engine::new(Table::new(1)?),
                &mut opening::rng_for(!seed, pair),
                BALANCE,
            ),
        })
    }
}
