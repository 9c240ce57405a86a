//! Ways to finish a node without trying its moves.

use super::{Searcher, pvs::Node};
use crate::{
    engine::{
        attack_maps::Tactics,
        drop_mate,
        history::Action,
        move_picker::{Picker, Quiets},
        nnue::Kernel,
        params,
        score::{Value, is_mate, mate_at},
    },
    rules::{Move, Position},
};

impl<C: Kernel> Searcher<'_, C> {
    #[inline(always)]
    pub(super) fn mate_by_drop<const PV: bool>(
        &mut self,
        position: &Position,
        tactics: &Tactics,
        ply: usize,
    ) -> Option<Value> {
        let mv = drop_mate::find(position, tactics)?;
        if PV {
            self.path.clear_line(ply + 1);
            self.path.extend_line(ply, mv);
        }
        Some(mate_at(ply + 1))
    }

    /// A bound on the score, if the position looks so good or bad that searching it is a waste.
    #[inline(always)]
    pub(super) fn shortcut(&mut self, node: &Node<'_>) -> Option<Value> {
        if node.scene.position.is_check() || is_mate(node.beta) {
            return None;
        }
        let estimate = node
            .entry
            .map_or(node.eval, |entry| entry.refine(node.eval));
        if let Some(value) = reverse_futility(node, estimate) {
            return Some(value);
        }
        if let Some(value) = self.razor(node, estimate) {
            return Some(value);
        }
        if let Some(value) = self.null_move(node, estimate) {
            return Some(value);
        }
        self.probable_cut(node)
    }

    /// Far below alpha, lets quiescence confirm that no tactic makes up for it.
    #[inline(always)]
    fn razor(&mut self, node: &Node<'_>, estimate: Value) -> Option<Value> {
        if node.depth > params::razor_depth()
            || estimate + params::razor_per_ply() * node.depth > node.alpha
        {
            return None;
        }
        let value =
            self.quiesce::<false>(node.scene.position, node.alpha, node.beta, node.ply, true);
        (value <= node.alpha).then_some(value)
    }

    /// A capture or checking drop that beats beta by a wide margin in a shallow search would beat
    /// it in the full one.
    #[inline(always)]
    fn probable_cut(&mut self, node: &Node<'_>) -> Option<Value> {
        let bar = node.beta + params::probable_cut_margin();
        if node.depth < params::probable_cut_depth()
            || is_mate(bar)
            || node.entry.is_some_and(|entry| entry.score < bar)
        {
            return None;
        }
        let mut picker = Picker::new(self.moves, Move::NONE, Move::NONE, Quiets::SafeDropChecks);
        let mut result = None;
        while result.is_none()
            && let Some(mv) = picker.next(self.cpu, self.moves, self.history, &node.scene)
        {
            if picker.is_at_bad_captures() || self.aborted {
                break;
            }
            let mut child = *node.scene.position;
            self.enter(node.scene.position, &mut child, mv, node.ply);
            let mut value = -self.quiesce::<false>(&child, -bar, 1 - bar, node.ply + 1, true);
            if value >= bar {
                value = -self.search::<false>(
                    &child,
                    -bar,
                    1 - bar,
                    node.depth + 1 - params::probable_cut_depth(),
                    node.ply + 1,
                    !node.expects_cutoff,
                );
            }
            self.path.pop();
            result = (value >= bar).then_some(if is_mate(value) {
                value
            } else {
                value - params::probable_cut_margin()
            });
        }
        picker.finish(self.moves);
        result
    }

    /// Passes the turn. If we still stand well, a real move would do so too: with drops there is
    /// hardly any zugzwang.
    #[inline(always)]
    fn null_move(&mut self, node: &Node<'_>, estimate: Value) -> Option<Value> {
        let surplus = estimate - node.beta;
        let just_passed = self.path.earlier(node.ply, 1).action == Action::NONE;
        if node.depth < 2 || surplus < params::null_move_margin() || just_passed {
            return None;
        }
        let reduction = (params::null_move_reduction()
            + params::null_move_reduction_per_ply() * node.depth)
            / 1024
            + (surplus / params::null_move_eval_step()).min(3);
        let mut child = *node.scene.position;
        child.pass();
        self.table.prefetch(child.key());
        self.path.push(node.ply, Action::NONE, child.key());
        self.layers
            .push(node.ply, node.scene.position, None, &child);
        let (depth, ply) = (node.depth - reduction, node.ply + 1);
        let value = -self.search::<false>(
            &child,
            -node.beta,
            1 - node.beta,
            depth,
            ply,
            !node.expects_cutoff,
        );
        self.path.pop();
        // A mate found after a pass is not proven.
        (value >= node.beta).then_some(if is_mate(value) { node.beta } else { value })
    }
}

/// Near the leaves, trusts an evaluation that is far above beta.
#[inline(always)]
fn reverse_futility(node: &Node<'_>, estimate: Value) -> Option<Value> {
    let in_danger = node
        .scene
        .tactics
        .their_safe_drop_checks(node.scene.position)
        != 0;
    let margin = params::reverse_futility_per_ply() * (2 * node.depth - i32::from(node.improving))
        / 2
        + params::reverse_futility_danger() * i32::from(in_danger);
    (node.depth <= params::reverse_futility_depth() && estimate - margin >= node.beta)
        .then_some((estimate + node.beta) / 2)
}
