//! The move loop of the main search: which move comes next, and what its result changes.

use super::{
    deferred,
    node::{MoveInfo, MoveLoop, Node},
    pruning,
    searcher::Searcher,
    singular::Singularity,
};
use crate::{
    engine::{
        move_picker::{MovePicker, Quiets},
        nnue::Simd,
        pruning_net::NodeContext,
        score::{Value, WON},
    },
    rules::Move,
};

/// Losing-drop pruning: up to this depth, non-checking drops that hang the piece are not generated.
const NO_LOSING_DROPS_DEPTH: i32 = 4;

/// The two sources of a node's moves: the move picker and the deferred-move queue.
struct MoveSource {
    picker: MovePicker,
    /// This node's range in the deferred-move queue.
    deferred_from: usize,
    deferred_until: usize,
}

impl<C: Simd> Searcher<'_, C> {
    /// Searches the moves of a node. `context` caches the pruning net's inputs for the node.
    #[inline(always)]
    pub(super) fn move_loop<'n, const PV: bool>(
        &mut self,
        node: &Node<'n>,
        context: &mut Option<NodeContext<'n, C>>,
    ) -> MoveLoop {
        let is_root = PV && node.ply == 0;
        let mut state = MoveLoop::new(node);
        let first = if is_root { self.root.pv_move() } else { None }.unwrap_or(node.tt_move());
        let may_prune = !is_root || self.shared.limits.prune_root;
        let mut source = self.move_source(node, first, may_prune);

        let mut quiets_estimate = None;
        if !is_root && pruning::may_be_futile(node) {
            let context = self.context_once::<PV>(context, node, state.alpha);
            quiets_estimate =
                Some(self.prune_futile_quiets(node, context, &mut state, &mut source.picker));
        }

        while let Some((mut info, is_new)) = self.next_move(node, &mut state, &mut source, is_root)
        {
            // A PV node estimates a deferred move again, since alpha may have risen meanwhile.
            if info.mv != first && (is_new || PV) {
                let context = self.context_once::<PV>(context, node, state.alpha);
                info.estimate = Some(self.estimate_move(context, &info));
            }
            // Pruning starts only once some move avoids being mated, so that mate scores stay
            // proven.
            if may_prune
                && state.best > -WON
                && self.prune_move(node, &mut state, &mut source.picker, &info)
            {
                continue;
            }
            if is_new
                && let Some(logit) = info.trusted_logit()
                && deferred::should_defer(node, logit)
            {
                self.prefetch_child(node.ordering.position, info.mv);
                self.deferred.push(logit, info);
                continue;
            }
            let extension = match self.singularity(node, info.mv) {
                Singularity::Extend(plies) => plies,
                Singularity::MultiCut(value) => {
                    state.best = value;
                    break;
                }
            };

            let nodes_before = self.nodes;
            let value = self.search_move::<PV>(node, &state, &info, node.depth - 1 + extension);
            if self.aborted {
                break;
            }
            self.pruner.label(info.estimate, value > state.alpha);
            if is_root {
                self.root.add_nodes(info.mv, self.nodes - nodes_before);
            }
            if PV && value > state.alpha {
                self.record_pv(node, info.mv, value);
                // Alpha is an input of the pruning net, so the cached context is stale.
                *context = None;
            }
            state.record(info.mv, value);
            if value >= node.beta {
                break;
            }
        }
        source.picker.finish(self.moves);
        self.deferred.truncate(source.deferred_from);
        self.label_quiets(node, &state, quiets_estimate);
        state
    }

    #[inline(always)]
    fn move_source(&mut self, node: &Node<'_>, first: Move, may_prune: bool) -> MoveSource {
        let in_check = node.ordering.position.is_check();
        let quiets = if !may_prune || in_check || node.depth > NO_LOSING_DROPS_DEPTH {
            Quiets::All
        } else {
            Quiets::NoLosingDrops
        };
        MoveSource {
            picker: MovePicker::new(self.moves, first, self.stack.at(node.ply).killer, quiets),
            deferred_from: self.deferred.len(),
            deferred_until: self.deferred.len() + deferred::capacity(node),
        }
    }

    /// The move picker's next move while the deferred-move queue has room, and otherwise the
    /// likeliest deferred move. The flag is true for a move from the picker.
    #[inline(always)]
    fn next_move(
        &mut self,
        node: &Node<'_>,
        state: &mut MoveLoop,
        source: &mut MoveSource,
        is_root: bool,
    ) -> Option<(MoveInfo, bool)> {
        let picker = &mut source.picker;
        loop {
            if self.deferred.len() < source.deferred_until
                && let Some(mv) = picker.next(self.cpu, self.moves, self.history, &node.ordering)
            {
                if mv == node.excluded || (is_root && !self.root.allows(mv)) {
                    continue;
                }
                state.count += 1;
                let mut info = MoveInfo::new(node, state, mv);
                info.history = picker.history_score(self.history, node.ordering.position, mv);
                info.is_bad_capture = picker.is_at_bad_captures();
                return Some((info, true));
            }
            if let Some(info) = self.deferred.take_best(source.deferred_from) {
                return Some((info, false));
            }
            if state.best > -WON || !picker.add_losing_drops(self.moves, &node.ordering) {
                return None;
            }
        }
    }

    /// Puts a move that raised alpha at the head of the principal variation.
    #[inline(always)]
    fn record_pv(&mut self, node: &Node<'_>, mv: Move, value: Value) {
        self.stack.update_pv(node.ply, mv);
        if node.ply == 0 {
            self.root
                .update_pv(value, value >= node.beta, self.stack.root_pv());
        }
    }
}
