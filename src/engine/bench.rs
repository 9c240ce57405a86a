//! A fixed search whose node count is the engine's signature: it changes with the search or the
//! evaluation, and with nothing else.

use std::time::Duration;

use super::{Control, Engine, Limits, Report, Table};
use crate::rules::{Game, Position, RuleSet};

pub const DEFAULT_DEPTH: u32 = 13;

/// Level middlegames from the engine's own games.
pub const MIDDLEGAMES: [&str; 2] = [
    "r2q1rk1/ppp2ppp/2np1n2/2b1p1B1/2B1P1b1/2NP1N2/PPP2PPP/R2Q1RK1[] w - - 0 9",
    "r1bqk2r/pppp1ppp/2n1p3/4P3/1b1Pn3/2NB1N2/PPP2PPP/R1BQK2R[] b KQkq - 0 1",
];

/// The nodes and the time of searching every middlegame to `depth` on one thread.
pub fn run(depth: u32) -> Report {
    let mut engine = Engine::new(Table::new(16).expect("16 MB are available"));
    let mut total = Report {
        depth,
        nodes: 0,
        elapsed: Duration::ZERO,
        lines: Vec::new(),
    };
    for fen in MIDDLEGAMES {
        let game = Game::new(Position::from_fen(fen, RuleSet::Lichess).expect("the FEN is valid"));
        engine.reset();
        let report = engine.search(
            &game,
            &Limits::default().depth(depth),
            &Control::new(),
            |_| {},
        );
        total.nodes += report.nodes;
        total.elapsed += report.elapsed;
    }
    total
}
