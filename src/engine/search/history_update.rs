//! What the histories and the correction learn from a node.

use super::{
    Searcher,
    pvs::{Node, Progress},
};
use crate::{
    engine::{
        move_picker::{Scene, is_noisy},
        nnue::Kernel,
        params,
        score::Value,
        table::Bound,
    },
    rules::Move,
};

impl<C: Kernel> Searcher<'_, C> {
    /// Marks the quiet move that led here up or down by what it did to the evaluation.
    #[inline(always)]
    pub(super) fn learn_from_eval_change(&mut self, ply: usize, eval: Value) {
        if let Some(line) = self.path.quiet_arrival(ply)
            && let Some(before) = self.path.earlier(ply, 1).eval
        {
            let gain = -eval - before + params::eval_change_allowance();
            let max = params::eval_change_max();
            self.history.reward_earlier(line, gain.clamp(-max, max));
        }
    }

    /// Marks the quiet move that led here up, if an answer was expected and none was found.
    #[inline(always)]
    pub(super) fn learn_from_failure(&mut self, node: &Node<'_>) {
        if (node.expects_cutoff || node.beta - node.alpha > 1)
            && node.excluded == Move::NONE
            && let Some(line) = self.path.quiet_arrival(node.ply)
        {
            let bonus = params::unanswered_bonus_per_ply() * node.depth;
            self.history
                .reward_earlier(line, bonus.min(params::history_bonus_max()));
        }
    }

    /// Feeds the correction, where the search has proved the evaluation wrong by quiet play.
    #[inline(always)]
    pub(super) fn learn_from_eval_error(
        &mut self,
        node: &Node<'_>,
        progress: &Progress,
        bound: Bound,
    ) {
        let (position, error) = (node.scene.position, progress.best - node.eval);
        let proven = bound
            != if error > 0 {
                Bound::UPPER
            } else {
                Bound::LOWER
            };
        let quiet = !position.is_check()
            && (progress.best_move == Move::NONE || !is_noisy(position, progress.best_move));
        if proven && quiet {
            self.correction.learn(node.likeness, error, node.depth);
        }
    }

    /// Marks the move that caused a cutoff up, and those that were tried before it down.
    #[inline(always)]
    pub(super) fn learn_from_cutoff(&mut self, node: &Node<'_>, progress: &Progress) {
        let Scene {
            position, context, ..
        } = &node.scene;
        let bonus = (params::history_bonus_per_ply() * node.depth).min(params::history_bonus_max());
        let penalty =
            -(params::history_penalty_per_ply() * node.depth).min(params::history_bonus_max());
        let best = progress.best_move;
        let best_is_quiet = !is_noisy(position, best);
        if best_is_quiet {
            self.path.frame(node.ply).killer = best;
            self.history
                .reward_quiet(context, position.mover(best), best, bonus);
        } else {
            self.history.reward_noisy(position, best, bonus);
        }
        for &mv in progress.failures() {
            if is_noisy(position, mv) {
                self.history.reward_noisy(position, mv, penalty);
            } else if best_is_quiet {
                self.history
                    .reward_quiet(context, position.mover(mv), mv, penalty);
            }
        }
    }
}
