//! The state of one search thread, and the steps that the main and the quiescence search share.

use super::{
    deferred::DeferredMoves, leaves::Leaf, root_moves::RootMoves, shared::SharedSearch,
    stack::SearchStack,
};
use crate::{
    engine::{
        attack_maps::AttackMaps,
        correction::{CorrectionHistory, CorrectionKeys},
        history::{MoveHistory, PieceTo},
        mate_in_one,
        move_picker::{MoveStack, OrderingContext},
        nnue::{AccumulatorStack, Net, Simd},
        params,
        pruning_net::Pruner,
        score::{DRAW, MAX_PLY, Value, mate_at},
        see,
        table::TableView,
    },
    rules::{Move, Position},
};

/// The limits are checked once in this many nodes.
pub(super) const POLL_INTERVAL: u64 = 256;

/// What a thread keeps from one search to the next.
pub(in crate::engine) struct ThreadData {
    history: MoveHistory,
    correction: CorrectionHistory,
    moves: MoveStack,
    deferred: DeferredMoves,
    stack: SearchStack,
    accumulators: AccumulatorStack,
    pub(in crate::engine) pruner: Pruner,
    /// Set only while training positions are collected.
    pub(in crate::engine) leaves: Option<Vec<Leaf>>,
}

impl ThreadData {
    pub(in crate::engine) fn new() -> ThreadData {
        ThreadData {
            history: MoveHistory::new(),
            correction: CorrectionHistory::new(),
            moves: MoveStack::new(),
            deferred: DeferredMoves::new(),
            stack: SearchStack::new(),
            accumulators: AccumulatorStack::new(),
            pruner: Pruner::new(),
            leaves: None,
        }
    }

    pub(in crate::engine) fn clear(&mut self) {
        self.history.clear();
        self.correction.clear();
        self.pruner.clear();
    }
}

/// One thread's search.
pub(in crate::engine) struct Searcher<'a, C> {
    pub(super) cpu: C,
    pub(super) shared: &'a SharedSearch<'a>,
    pub(super) table: TableView<'a>,
    pub(super) history: &'a mut MoveHistory,
    pub(super) correction: &'a mut CorrectionHistory,
    pub(super) moves: &'a mut MoveStack,
    pub(super) deferred: &'a mut DeferredMoves,
    pub(super) stack: &'a mut SearchStack,
    pub(super) pruner: &'a mut Pruner,
    pub(super) leaves: Option<&'a mut Vec<Leaf>>,
    net: &'a Net,
    accumulators: &'a mut AccumulatorStack,
    pub(super) root: RootMoves,
    pub(super) nodes: u64,
    /// The search is unwinding after a stop or a limit, so every returned score is meaningless.
    pub(super) aborted: bool,
}

impl<'a, C: Simd> Searcher<'a, C> {
    pub(in crate::engine) fn new(
        cpu: C,
        shared: &'a SharedSearch<'a>,
        net: &'a Net,
        data: &'a mut ThreadData,
    ) -> Self {
        let ThreadData {
            history,
            correction,
            moves,
            deferred,
            stack,
            accumulators,
            pruner,
            leaves,
        } = data;
        accumulators.start(net, shared.game.position());
        moves.clear();
        deferred.truncate(0);
        stack.start(shared.game);
        Searcher {
            cpu,
            shared,
            table: shared.table,
            history,
            correction,
            moves,
            deferred,
            stack,
            net,
            accumulators,
            pruner,
            leaves: leaves.as_mut(),
            root: RootMoves::new(&shared.root_moves),
            nodes: 0,
            aborted: false,
        }
    }

    /// Copy-make: plays `mv` in `child`, a copy of `parent` at `ply`. Each call counts as one node.
    #[inline(always)]
    pub(super) fn make_move(
        &mut self,
        parent: &Position,
        child: &mut Position,
        mv: Move,
        ply: usize,
    ) {
        self.cpu.run(
            #[inline(always)]
            move || {
                #[cfg(test)]
                super::thread::probe::record(ply);
                child.make(mv);
                self.table.prefetch(child.key());
                self.stack.push(
                    ply,
                    mv,
                    PieceTo::new(parent, mv),
                    see::gain(parent, mv),
                    child.key(),
                );
                self.accumulators.push(ply, parent, Some(mv), child);
                self.nodes += 1;
                if self.nodes.is_multiple_of(POLL_INTERVAL) {
                    self.aborted |= self.shared.poll(POLL_INTERVAL);
                }
                self.aborted |= self.shared.control.is_stopped();
            },
        )
    }

    #[inline(always)]
    pub(super) fn make_null_move(&mut self, parent: &Position, child: &mut Position, ply: usize) {
        #[cfg(test)]
        super::thread::probe::record(ply);
        child.make_null();
        self.table.prefetch(child.key());
        self.stack
            .push(ply, Move::NONE, PieceTo::NONE, 0, child.key());
        self.accumulators.push(ply, parent, None, child);
    }

    #[inline(always)]
    pub(super) fn unmake_move(&mut self) {
        self.stack.pop();
    }

    #[inline(always)]
    pub(super) fn attack_maps(&self, position: &Position) -> AttackMaps {
        let cpu = self.cpu;
        cpu.run(
            #[inline(always)]
            move || AttackMaps::with(cpu, position),
        )
    }

    /// Prefetches the TT entry after `mv`, so that it arrives while the move is estimated or deferred.
    #[inline(always)]
    pub(super) fn prefetch_child(&self, position: &Position, mv: Move) {
        self.table.prefetch(position.likely_key_after(mv));
    }

    /// The raw static evaluation, before correction history.
    #[inline(always)]
    pub(super) fn evaluate(&mut self, position: &Position, maps: &AttackMaps, ply: usize) -> Value {
        self.accumulators
            .evaluate(self.cpu, self.net, position, maps, ply)
    }

    #[inline(always)]
    pub(super) fn correction_keys(&self, position: &Position, ply: usize) -> CorrectionKeys {
        CorrectionKeys::new(position, self.stack.earlier(ply, 1).piece_to)
    }

    #[inline(always)]
    pub(super) fn ordering<'p>(
        &self,
        position: &'p Position,
        maps: &'p AttackMaps,
        depth: i32,
        ply: usize,
    ) -> OrderingContext<'p>
    where
        'a: 'p,
    {
        OrderingContext {
            position,
            maps,
            context: self.stack.context(position, ply),
            policy: self.net.policy(),
            with_residual: depth >= params::residual_policy_depth(),
        }
    }

    /// Draw detection, the ply limit and mate distance pruning: the score of a position below the
    /// root that needs no search.
    #[inline(always)]
    pub(super) fn terminal_score(
        &self,
        position: &Position,
        alpha: Value,
        beta: Value,
        ply: usize,
    ) -> Option<Value> {
        if self.stack.is_repetition(ply) || ply >= MAX_PLY - 1 {
            Some(DRAW)
        } else if position.fifty_moves_passed() {
            Some(if position.is_checkmate() {
                -mate_at(ply)
            } else {
                DRAW
            })
        } else if alpha >= mate_at(ply + 1) {
            Some(alpha)
        } else {
            (beta <= -mate_at(ply)).then_some(beta)
        }
    }

    /// Mate-in-one probe: finds most mates without generating moves.
    #[inline(always)]
    pub(super) fn mate_in_one<const PV: bool>(
        &mut self,
        position: &Position,
        maps: &AttackMaps,
        ply: usize,
    ) -> Option<Value> {
        let mv = mate_in_one::find(position, maps)?;
        if PV {
            self.stack.clear_pv(ply + 1);
            self.stack.update_pv(ply, mv);
        }
        Some(mate_at(ply + 1))
    }
}
