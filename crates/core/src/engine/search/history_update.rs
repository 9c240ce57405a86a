//! Updates of the move histories and the correction history from the result of a node.

use super::{
    node::{MoveLoop, Node},
    searcher::Searcher,
};
use crate::{
    engine::{
        move_picker::{OrderingContext, is_noisy},
        nnue::Simd,
        params,
        score::Value,
        table::Bound,
    },
    rules::Move,
};

impl<C: Simd> Searcher<'_, C> {
    /// Static evaluation history: a bonus or malus for the previous quiet move, by how it changed
    /// the evaluation.
    #[inline(always)]
    pub(super) fn update_history_by_eval(&mut self, ply: usize, eval: Value) {
        if let Some(line) = self.stack.previous_quiet(ply)
            && let Some(before) = self.stack.earlier(ply, 1).eval
        {
            let gain = -eval - before + params::eval_change_tempo();
            let max = params::eval_change_max();
            self.history
                .update_continuation(line, gain.clamp(-max, max));
        }
    }

    /// Fail-low bonus for the opponent's previous quiet move, at a cut node or PV node that failed
    /// to refute it.
    #[inline(always)]
    pub(super) fn update_history_on_fail_low(&mut self, node: &Node<'_>) {
        if (node.cut_node || node.beta - node.alpha > 1)
            && node.excluded == Move::NONE
            && let Some(line) = self.stack.previous_quiet(node.ply)
        {
            let bonus = params::fail_low_bonus_per_ply() * node.depth;
            self.history
                .update_continuation(line, bonus.min(params::history_bonus_max()));
        }
    }

    /// Correction history update, if the bound proves the static evaluation wrong. Skipped when the
    /// best move is a capture: that gain is tactical, not an evaluation error.
    #[inline(always)]
    pub(super) fn update_correction(&mut self, node: &Node<'_>, state: &MoveLoop, bound: Bound) {
        let (position, error) = (node.ordering.position, state.best - node.eval);
        let proven = bound
            != if error > 0 {
                Bound::UPPER
            } else {
                Bound::LOWER
            };
        let quiet = !position.is_check()
            && (state.best_move == Move::NONE || !is_noisy(position, state.best_move));
        if proven && quiet {
            self.correction
                .update(node.correction_keys, error, node.depth);
        }
    }

    /// Beta cutoff: a history bonus for the move, and a malus for those searched before it.
    #[inline(always)]
    pub(super) fn update_history_on_cutoff(&mut self, node: &Node<'_>, state: &MoveLoop) {
        let OrderingContext {
            position, context, ..
        } = &node.ordering;
        let bonus = (params::history_bonus_per_ply() * node.depth).min(params::history_bonus_max());
        let malus =
            -(params::history_malus_per_ply() * node.depth).min(params::history_bonus_max());
        let best = state.best_move;
        let best_is_quiet = !is_noisy(position, best);
        if best_is_quiet {
            self.stack.at(node.ply).killer = best;
            self.history
                .update_quiet(context, position.mover(best), best, bonus);
        } else {
            self.history.update_noisy(position, best, bonus);
        }
        for &mv in state.failed_low() {
            if is_noisy(position, mv) {
                self.history.update_noisy(position, mv, malus);
            } else if best_is_quiet {
                self.history
                    .update_quiet(context, position.mover(mv), mv, malus);
            }
        }
    }
}
