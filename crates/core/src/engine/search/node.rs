//! The state of one node of the main search, and of its move loop.

use crate::{
    engine::{
        correction::CorrectionKeys,
        move_picker::{OrderingContext, is_noisy},
        pruning_net::Estimate,
        score::{INFINITE, Value},
        table::TtEntry,
    },
    rules::{Move, bitboard::Bitboard},
};

/// How many searched moves are remembered for a history malus.
const MAX_SEARCHED: usize = 32;

/// What is known about a node before its move loop.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    pub(super) ordering: OrderingContext<'a>,
    pub(super) ply: usize,
    pub(super) depth: i32,
    pub(super) alpha: Value,
    pub(super) beta: Value,
    /// The node is expected to fail high.
    pub(super) cut_node: bool,
    pub(super) entry: Option<TtEntry>,
    /// The position is, or once was, on a principal variation.
    pub(super) tt_pv: bool,
    /// The corrected static evaluation; meaningless in check.
    pub(super) eval: Value,
    /// The static evaluation before correction history, as the TT stores it.
    pub(super) raw_eval: Value,
    pub(super) correction_keys: CorrectionKeys,
    /// The move that a singular search leaves out.
    pub(super) excluded: Move,
}

impl Node<'_> {
    #[inline(always)]
    pub(super) fn tt_move(&self) -> Move {
        self.entry.map_or(Move::NONE, |entry| entry.mv)
    }
}

/// The result of the moves searched so far.
pub(super) struct MoveLoop {
    pub(super) alpha: Value,
    pub(super) best: Value,
    /// The move that raised alpha last.
    pub(super) best_move: Move,
    /// The move count, pruned moves included.
    pub(super) count: i32,
    pub(super) searched: i32,
    /// The total by which the pruned quiet moves' logits missed the pruning threshold.
    pub(super) shortfall: i32,
    /// Our pieces that give a discovered check when they move.
    discoverers: Bitboard,
    failed_low: [Move; MAX_SEARCHED],
    failed_count: usize,
}

impl MoveLoop {
    #[inline(always)]
    pub(super) fn new(node: &Node<'_>) -> MoveLoop {
        let position = node.ordering.position;
        let (_, blockers) = position.slider_checks_and_blockers(!position.turn());
        MoveLoop {
            alpha: node.alpha,
            best: -INFINITE,
            best_move: Move::NONE,
            count: 0,
            shortfall: 0,
            discoverers: blockers & position.side(position.turn()),
            searched: 0,
            failed_low: [Move::NONE; MAX_SEARCHED],
            failed_count: 0,
        }
    }

    /// The searched moves that did not raise alpha.
    #[inline(always)]
    pub(super) fn failed_low(&self) -> &[Move] {
        &self.failed_low[..self.failed_count]
    }

    #[inline(always)]
    pub(super) fn record(&mut self, mv: Move, value: Value) {
        self.best = self.best.max(value);
        self.searched += 1;
        if value > self.alpha {
            (self.alpha, self.best_move) = (value, mv);
        } else if self.failed_count < MAX_SEARCHED {
            self.failed_low[self.failed_count] = mv;
            self.failed_count += 1;
        }
    }
}

/// What pruning and reductions know about a move.
#[derive(Clone, Copy)]
pub(super) struct MoveInfo {
    pub(super) mv: Move,
    /// The move's number in the move picker's order, and its history score.
    pub(super) count: i32,
    pub(super) history: i32,
    pub(super) noisy: bool,
    pub(super) is_bad_capture: bool,
    pub(super) gives_check: bool,
    /// The pruning net's estimate; none for the TT or PV move, which is never pruned or reduced by
    /// it.
    pub(super) estimate: Option<Estimate>,
}

impl MoveInfo {
    #[inline(always)]
    pub(super) fn new(node: &Node<'_>, state: &MoveLoop, mv: Move) -> MoveInfo {
        let OrderingContext { position, maps, .. } = node.ordering;
        MoveInfo {
            mv,
            count: state.count,
            history: 0,
            is_bad_capture: false,
            noisy: is_noisy(position, mv),
            gives_check: maps.checks_directly(position, mv)
                || state.discoverers & mv.origin().bit() != 0,
            estimate: None,
        }
    }

    /// The logit to prune and reduce by.
    #[inline(always)]
    pub(super) fn trusted_logit(&self) -> Option<i32> {
        self.estimate.and_then(Estimate::trusted_logit)
    }

    /// Whether the move is quiet and gives no check.
    #[inline(always)]
    pub(super) fn is_quiet_non_check(&self) -> bool {
        !self.noisy && !self.gives_check
    }
}
