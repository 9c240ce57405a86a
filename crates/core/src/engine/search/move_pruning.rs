//! The steps of the move loop that query the pruning net, and prune moves by its estimates.

use super::{
    node::{MoveInfo, MoveLoop, Node},
    pruning,
    searcher::Searcher,
};
use crate::{
    engine::{
        move_picker::MovePicker,
        nnue::Simd,
        pruning_net::{Estimate, MoveFacts, NodeContext, NodeFacts, NodeKind, NodeOutcome},
        score::Value,
    },
    rules::Move,
};

impl<C: Simd> Searcher<'_, C> {
    #[inline(always)]
    pub(super) fn pruning_context<'n, const PV: bool>(
        &self,
        node: &Node<'n>,
        alpha: Value,
    ) -> NodeContext<'n, C> {
        let kind = match node.cut_node {
            _ if PV => NodeKind::Pv,
            true => NodeKind::Cut,
            false => NodeKind::All,
        };
        let facts = NodeFacts {
            is_singular_search: node.excluded != Move::NONE,
            ..self
                .stack
                .node_facts(node.ply, node.depth, kind, alpha, node.entry)
        };
        self.pruner.context(self.cpu, &node.ordering, facts)
    }

    /// The pruning net's inputs for the node, computed at their first use.
    #[inline(always)]
    pub(super) fn context_once<'c, 'n, const PV: bool>(
        &self,
        context: &'c mut Option<NodeContext<'n, C>>,
        node: &Node<'n>,
        alpha: Value,
    ) -> &'c NodeContext<'n, C> {
        context.get_or_insert_with(
            #[inline(always)]
            || self.pruning_context::<PV>(node, alpha),
        )
    }

    /// Futility pruning: leaves out the quiet moves that give no check before they are generated,
    /// if none of them is likely to be the best.
    #[inline(always)]
    pub(super) fn prune_futile_quiets(
        &mut self,
        node: &Node<'_>,
        context: &NodeContext<'_, C>,
        state: &mut MoveLoop,
        picker: &mut MovePicker,
    ) -> Estimate {
        let estimate = self
            .pruner
            .estimate_node(context, NodeOutcome::QuietNonCheckIsBest);
        if let Some(logit) = estimate.trusted_logit()
            && pruning::quiets_are_futile(node, logit)
        {
            // The skipped moves are assumed to score the static evaluation, so the node cannot
            // return a false mate score.
            state.best = node.eval.min(node.alpha);
            picker.keep_only_checks(self.moves, &node.ordering);
        }
        estimate
    }

    /// Gives the trainer the outcome for an estimate of [`Self::prune_futile_quiets`].
    #[inline(always)]
    pub(super) fn label_quiets(
        &mut self,
        node: &Node<'_>,
        state: &MoveLoop,
        estimate: Option<Estimate>,
    ) {
        if self.pruner.sampler.is_some() && !self.aborted {
            let best = state.best_move;
            let is_quiet_non_check =
                best != Move::NONE && MoveInfo::new(node, state, best).is_quiet_non_check();
            self.pruner.label(estimate, is_quiet_non_check);
        }
    }

    /// The chance that a move raises alpha.
    #[inline(always)]
    pub(super) fn estimate_move(
        &mut self,
        context: &NodeContext<'_, C>,
        info: &MoveInfo,
    ) -> Estimate {
        let facts = MoveFacts {
            mv: info.mv,
            noisy: info.noisy,
            is_bad_capture: info.is_bad_capture,
            gives_check: info.gives_check,
            count: info.count,
            history: info.history,
        };
        self.pruner.estimate_move(context, &facts)
    }

    /// Whether to prune this move. It may also start late move pruning of the remaining quiet
    /// moves.
    #[inline(always)]
    pub(super) fn prune_move(
        &mut self,
        node: &Node<'_>,
        state: &mut MoveLoop,
        picker: &mut MovePicker,
        info: &MoveInfo,
    ) -> bool {
        let shortfall = pruning::shortfall(node, state, info);
        state.shortfall += shortfall.filter(|_| info.is_quiet_non_check()).unwrap_or(0);
        if pruning::should_skip_quiets(node, state) {
            picker.keep_only_checks(self.moves, &node.ordering);
        }
        shortfall.is_some()
    }
}
