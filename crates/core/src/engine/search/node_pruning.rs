//! Whole-node pruning: the steps that may bound a node's score without its move loop.

use super::{node::Node, pruning, searcher::Searcher};
use crate::{
    engine::{
        history::PieceTo,
        move_picker::{MovePicker, Quiets},
        nnue::Simd,
        params,
        pruning_net::{Estimate, NodeContext, NodeOutcome},
        score::{Value, is_mate},
        table::{Bound, TtEntry},
    },
    rules::Move,
};

impl<C: Simd> Searcher<'_, C> {
    /// Tries to cut off a non-PV node that is not in check, and returns its score bound if that
    /// works. If the pruning net was queried, its inputs are left in `context`, and its estimate in
    /// `fails_high`.
    #[inline(always)]
    pub(super) fn prune_node<'n>(
        &mut self,
        node: &Node<'n>,
        context: &mut Option<NodeContext<'n, C>>,
        fails_high: &mut Option<Estimate>,
    ) -> Option<Value> {
        let eval = node
            .entry
            .map_or(node.eval, |entry| entry.refine(node.eval));
        let value = if pruning::is_far_above_beta(node, eval) {
            (eval + node.beta) / 2
        } else {
            let context = context.insert(self.pruning_context::<false>(node, node.alpha));
            let estimate = self.pruner.estimate_node(context, NodeOutcome::FailsHigh);
            self.prune_by_logit(node, eval, fails_high.insert(estimate).trusted_logit()?)?
        };
        if node.entry.is_none() && value >= node.beta {
            self.store_stand_pat(node);
        }
        Some(value)
    }

    #[inline(always)]
    fn prune_by_logit(&mut self, node: &Node<'_>, eval: Value, logit: i32) -> Option<Value> {
        if pruning::will_fail_high(node, logit) {
            return Some(((eval + node.beta) / 2).max(node.beta));
        }
        if pruning::should_razor(node, logit)
            && let Some(value) = self.razor(node)
        {
            return Some(value);
        }
        if let Some(value) = self.null_move(node, eval, logit) {
            return Some(value);
        }
        self.probcut(node)
    }

    /// Stores a pruned node's static evaluation in the TT, which saves an NNUE evaluation at the
    /// next visit.
    #[inline(always)]
    fn store_stand_pat(&mut self, node: &Node<'_>) {
        let entry = TtEntry {
            mv: Move::NONE,
            score: node.eval,
            eval: node.raw_eval,
            depth: 0,
            bound: Bound::LOWER,
            tt_pv: false,
        };
        self.table
            .store(node.ordering.position.key(), node.ply, entry);
    }

    /// Razoring: the quiescence score, if it fails low too.
    #[inline(always)]
    fn razor(&mut self, node: &Node<'_>) -> Option<Value> {
        // Quiescence overwrites this ply's stack entry.
        let own = *self.stack.at(node.ply);
        let value =
            self.qsearch::<false>(node.ordering.position, node.alpha, node.beta, 0, node.ply);
        *self.stack.at(node.ply) = own;
        (value <= node.alpha).then_some(value)
    }

    /// Null move pruning: if passing still fails high, a real move would too. With drops there is
    /// hardly any zugzwang, so there is no verification search.
    #[inline(always)]
    fn null_move(&mut self, node: &Node<'_>, eval: Value, logit: i32) -> Option<Value> {
        if self.stack.earlier(node.ply, 1).piece_to == PieceTo::NONE {
            return None;
        }
        let depth = node.depth - pruning::null_move_reduction(node, eval, logit)?;
        let (beta, ply) = (node.beta, node.ply + 1);
        let mut child = *node.ordering.position;
        self.make_null_move(node.ordering.position, &mut child, node.ply);
        let value = -self.search::<false>(&child, -beta, 1 - beta, depth, ply, !node.cut_node);
        self.unmake_move();
        // A mate found after a null move is not proven.
        (value >= beta).then_some(if is_mate(value) { beta } else { value })
    }

    /// ProbCut: a good capture or safe checking drop that beats beta by a wide margin in a shallow
    /// search would very likely beat beta in the full one.
    #[inline(always)]
    fn probcut(&mut self, node: &Node<'_>) -> Option<Value> {
        let beta = pruning::probcut_beta(node)?;
        let (depth, ply) = (node.depth + 1 - params::probcut_depth(), node.ply + 1);
        let mut picker =
            MovePicker::new(self.moves, Move::NONE, Move::NONE, Quiets::SafeDropChecks);
        let mut result = None;
        while result.is_none()
            && let Some(mv) = picker.next(self.cpu, self.moves, self.history, &node.ordering)
        {
            if picker.is_at_bad_captures() || self.aborted {
                break;
            }
            let mut child = *node.ordering.position;
            self.make_move(node.ordering.position, &mut child, mv, node.ply);
            let mut value = -self.qsearch::<false>(&child, -beta, 1 - beta, 0, ply);
            if value >= beta {
                value = -self.search::<false>(&child, -beta, 1 - beta, depth, ply, !node.cut_node);
            }
            self.unmake_move();
            result = (value >= beta).then_some(if is_mate(value) {
                value
            } else {
                value - params::probcut_margin()
            });
        }
        picker.finish(self.moves);
        result
    }
}
