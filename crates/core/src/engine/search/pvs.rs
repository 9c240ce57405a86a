//! The main search: fail-soft principal variation search (PVS).

use super::{
    node::{MoveInfo, MoveLoop, Node},
    pruning,
    reduction::{is_internally_reduced, late_move_reduction},
    searcher::Searcher,
};
use crate::{
    engine::{
        correction::corrected,
        nnue::Simd,
        pruning_net::{Estimate, NodeContext},
        score::{DRAW, INFINITE, Value, is_mate, mate_at},
        table::{Bound, TtEntry},
    },
    rules::{Move, Position},
};

impl<C: Simd> Searcher<'_, C> {
    /// The score of `position`, or a bound on it if it is outside the window. `PV` marks a PV node;
    /// all others have a null window.
    #[inline(always)]
    pub(super) fn search<const PV: bool>(
        &mut self,
        position: &Position,
        alpha: Value,
        beta: Value,
        depth: i32,
        ply: usize,
        cut_node: bool,
    ) -> Value {
        if depth <= 0 {
            return self.qsearch::<PV>(position, alpha, beta, 0, ply);
        }
        self.cpu.run(
            #[inline(always)]
            move || self.search_node::<PV>(position, alpha, beta, depth, ply, cut_node),
        )
    }

    #[inline(always)]
    fn search_node<const PV: bool>(
        &mut self,
        position: &Position,
        alpha: Value,
        beta: Value,
        depth: i32,
        ply: usize,
        cut_node: bool,
    ) -> Value {
        let is_root = PV && ply == 0;
        if PV {
            self.stack.clear_pv(ply);
        }
        if !is_root && let Some(value) = self.terminal_score(position, alpha, beta, ply) {
            return value;
        }

        // TT cutoff. The attack maps are built before the probe, to hide the latency of the TT
        // prefetch.
        let maps = self.attack_maps(position);
        let entry = self.table.probe(position.key(), ply);
        if !PV && let Some(value) = entry.and_then(|entry| entry.cutoff(alpha, beta, depth)) {
            return value;
        }
        if !is_root && let Some(value) = self.mate_in_one::<PV>(position, &maps, ply) {
            return value;
        }

        // Static evaluation. The correction history is read first, to hide its cache misses.
        let correction_keys = self.correction_keys(position, ply);
        let (raw_eval, eval) = if position.is_check() {
            (DRAW, None)
        } else {
            let correction = self.correction.get(correction_keys);
            let raw_eval = match entry {
                Some(entry) => entry.eval,
                None => self.evaluate(position, &maps, ply),
            };
            let eval = corrected(raw_eval, correction);
            self.update_history_by_eval(ply, eval);
            (raw_eval, Some(eval))
        };
        self.stack.set_eval(ply, eval, raw_eval);
        self.stack.at(ply + 1).killer = Move::NONE;
        let mut node = Node {
            ordering: self.ordering(position, &maps, depth, ply),
            ply,
            depth,
            alpha,
            beta,
            cut_node,
            entry,
            tt_pv: PV || entry.is_some_and(|entry| entry.tt_pv),
            eval: eval.unwrap_or(DRAW),
            raw_eval,
            correction_keys,
            excluded: Move::NONE,
        };

        let (mut context, mut fails_high) = (None, None);
        if !PV
            && !position.is_check()
            && !is_mate(beta)
            && let Some(value) = self.prune_node(&node, &mut context, &mut fails_high)
        {
            return value;
        }
        if let Some(logit) = fails_high.and_then(Estimate::trusted_logit) {
            node.depth +=
                pruning::hindsight(&node, logit, self.stack.earlier(ply, 1).reduction > 0);
        }
        node.depth -= i32::from(is_internally_reduced::<PV>(&node));
        // The depth is an input of the pruning net, so a changed depth makes the cached context
        // stale.
        if node.depth != depth {
            context = None;
        }

        let value = self.search_moves::<PV>(&node, &mut context);
        if !self.aborted {
            self.pruner.label(fails_high, value >= beta);
        }
        value
    }

    #[inline(always)]
    pub(super) fn search_moves<'n, const PV: bool>(
        &mut self,
        node: &Node<'n>,
        context: &mut Option<NodeContext<'n, C>>,
    ) -> Value {
        self.cpu.run(
            #[inline(always)]
            move || {
                let mut state = self.move_loop::<PV>(node, context);
                // Fail-middle: pull the score towards beta, since a shallow search overstates its
                // fail-high.
                if !PV && state.best >= node.beta && !is_mate(state.best) && !is_mate(node.beta) {
                    state.best = (state.best * node.depth + node.beta) / (node.depth + 1);
                }
                if self.aborted {
                    DRAW
                } else {
                    self.finish_node(node, &state)
                }
            },
        )
    }

    /// PVS with LMR for one move: a reduced null-window search, and re-searches at full depth and
    /// with the full window only while the move beats alpha.
    #[inline(always)]
    pub(super) fn search_move<const PV: bool>(
        &mut self,
        node: &Node<'_>,
        state: &MoveLoop,
        info: &MoveInfo,
        depth: i32,
    ) -> Value {
        let (alpha, ply) = (state.alpha, node.ply + 1);
        let mut child = *node.ordering.position;
        self.make_move(node.ordering.position, &mut child, info.mv, node.ply);
        self.stack.at(node.ply).is_quiet = !info.noisy;
        self.stack.at(node.ply).logit = info.estimate.map(|estimate| estimate.logit());

        let mut value = INFINITE;
        if !PV || state.searched > 0 {
            let reduced = (depth - late_move_reduction::<PV>(node, state, info)).max(depth.min(1));
            let cut_node = reduced < depth || !node.cut_node;
            self.stack.at(node.ply).reduction = depth - reduced;
            value = -self.search::<false>(&child, -alpha - 1, -alpha, reduced, ply, cut_node);
            self.stack.at(node.ply).reduction = 0;
            if value > alpha && reduced < depth && !self.aborted {
                value =
                    -self.search::<false>(&child, -alpha - 1, -alpha, depth, ply, !node.cut_node);
            }
        }
        if PV && value > alpha && !self.aborted {
            value = -self.search::<true>(&child, -node.beta, -alpha, depth, ply, false);
        }
        self.unmake_move();
        value
    }

    /// Detects mate and stalemate, updates the histories and the TT, and gives the node's score.
    #[inline(always)]
    fn finish_node(&mut self, node: &Node<'_>, state: &MoveLoop) -> Value {
        let position = node.ordering.position;
        if state.best == -INFINITE {
            return if node.excluded != Move::NONE {
                node.alpha
            } else if position.is_check() {
                -mate_at(node.ply)
            } else {
                DRAW
            };
        }
        let bound = if state.best >= node.beta {
            Bound::LOWER
        } else if state.best_move == Move::NONE {
            Bound::UPPER
        } else {
            Bound::EXACT
        };
        if bound == Bound::LOWER && state.best_move != Move::NONE {
            self.update_history_on_cutoff(node, state);
        } else if bound == Bound::UPPER {
            self.update_history_on_fail_low(node);
        }
        // No TT store or correction update after a singular search or a later MultiPV line: both
        // exclude moves.
        if node.excluded == Move::NONE && (node.ply > 0 || self.root.is_first_pv()) {
            self.update_correction(node, state, bound);
            let entry = TtEntry {
                mv: state.best_move,
                score: state.best,
                eval: node.raw_eval,
                depth: node.depth,
                bound,
                tt_pv: node.tt_pv,
            };
            self.table.store(position.key(), node.ply, entry);
        }
        state.best
    }
}
