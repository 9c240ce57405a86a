//! The root moves: the principal variations so far, and the nodes spent on each move.

use crate::{
    engine::score::{Value, is_mate},
    rules::Move,
};

/// A root move with its line and score.
#[derive(Clone)]
pub(super) struct RootLine {
    pub(super) value: Value,
    pub(super) moves: Vec<Move>,
    /// The score is a lower bound.
    pub(super) failed_high: bool,
}

/// The state that only the root node has.
pub(super) struct RootMoves {
    /// The depth being searched.
    pub(super) depth: i32,
    /// The best moves, best first.
    pub(super) lines: Vec<RootLine>,
    /// MultiPV: which of `lines` is being searched. The moves of those before it are left out.
    pub(super) pv_index: usize,
    /// The nodes spent on each root move.
    nodes_by_move: Vec<(Move, u64)>,
}

impl RootMoves {
    pub(super) fn new(moves: &[Move]) -> RootMoves {
        RootMoves {
            depth: 0,
            lines: Vec::new(),
            pv_index: 0,
            nodes_by_move: moves.iter().map(|&mv| (mv, 0)).collect(),
        }
    }

    /// The move to try first.
    pub(super) fn pv_move(&self) -> Option<Move> {
        self.lines.get(self.pv_index).map(|line| line.moves[0])
    }

    /// Whether the best move is being searched for, rather than a further MultiPV line.
    pub(super) fn is_first_pv(&self) -> bool {
        self.pv_index == 0
    }

    pub(super) fn allows(&self, mv: Move) -> bool {
        self.nodes_by_move.iter().any(|(allowed, _)| *allowed == mv)
            && self.lines[..self.pv_index]
                .iter()
                .all(|line| line.moves[0] != mv)
    }

    pub(super) fn add_nodes(&mut self, mv: Move, nodes: u64) {
        self.nodes_by_move
            .iter_mut()
            .filter(|(other, _)| *other == mv)
            .for_each(|(_, spent)| *spent += nodes);
    }

    /// Records a line that has raised alpha. The line is used even if this iteration is aborted.
    pub(super) fn update_pv(&mut self, value: Value, failed_high: bool, moves: &[Move]) {
        let known = self.lines.iter().position(|line| line.moves[0] == moves[0]);
        let old = known.map(|index| self.lines.remove(index).moves);
        // A fail-high gives no PV beyond its first move, so that move keeps its earlier line.
        let moves = old
            .filter(|_| moves.len() == 1 && !is_mate(value))
            .unwrap_or_else(|| moves.to_vec());
        self.lines.insert(
            self.pv_index,
            RootLine {
                value,
                moves,
                failed_high,
            },
        );
    }

    pub(super) fn node_share(&self, mv: Move) -> f64 {
        let total: u64 = self.nodes_by_move.iter().map(|(_, nodes)| nodes).sum();
        self.nodes_by_move
            .iter()
            .find(|(other, _)| *other == mv)
            .map_or(0.0, |(_, nodes)| *nodes as f64 / total.max(1) as f64)
    }
}
