//! A fixed search whose node count is the engine's signature: it changes with the search or the
//! evaluation, and with nothing else.

use std::sync::Arc;

use super::{Control, Engine, Limits, Report, Table, nnue::Net};
use crate::rules::{Game, Position, RuleSet};

pub const DEFAULT_DEPTH: u32 = 13;

/// Middlegames from the engine's own games, with pieces in both pockets.
pub const MIDDLEGAMES: [&str; 10] = [
    "rnb1kb1r/pp1p1ppp/1qp5/4P3/3Nn3/2P2N2/PP3PPP/R1BQKB1R[Pp] b KQkq - 2 10",
    "1r1q1rk1/p3ppbp/1p1pn1p1/2p5/2P1b1N1/1PB5/PQ1PPPPP/2R1KBR1[Nn] b - - 0 15",
    "r1bq1rk1/ppp2pp1/2n1p2p/3pP3/5Pn1/P1P3PN/1P2P1BP/R1BQ1RK1[Bn] b - - 0 15",
    "r1b1kb1r/ppp2ppp/4p2n/1P6/1n1pP3/n1PP3P/1P2KPP1/2BQ1BNR[Qr] w kq - 0 13",
    "r2qkbnr/p1p2ppp/1p1pp3/1N1p2P1/4N3/1P6/P1P2PPP/R1BQ1RK1[BNb] b kq - 0 12",
    "rn1q1rk1/1p3pp1/2p1pn1p/p3P1Np/2PP2bP/2QBP3/P4PP1/R1B1K2R[Bn] b KQ - 0 14",
    "r1b1k2r/1pp1bppp/p1nq3n/8/3PN3/P2BP1pP/1PQ2PP1/R1B1K1NR[Pp] b KQkq - 3 13",
    "r1b1r1k1/1pp2ppp/p4qn1/3p4/5P2/2P3P1/PP1NPPBP/R1BQ1RK1[Nbnp] w - - 0 14",
    "rn1qk2r/4bppp/p1pp1n2/1p6/3n1P2/3P3P/PPP3QP/RNBB1RK1[BPp] b kq - 6 14",
    "r1bq1rk1/ppp2ppp/4pb2/3pp1B1/3Q3P/P3PN2/P1P2PP1/R1B1K2R[Nnn] w KQ - 0 15",
];

/// Searches each of [`MIDDLEGAMES`] to `depth` on one thread, and reports the total nodes and time.
pub fn run(depth: u32, net: Arc<Net>) -> Report {
    let mut engine = Engine::with_net(Table::new(16).expect("16 MB are available"), net);
    let mut total = Report {
        depth,
        ..Report::default()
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
