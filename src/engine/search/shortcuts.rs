//! Ways to finish a node without trying its moves.

use super::{Searcher, node::Node};
use crate::{
    engine::{
        drop_mate,
        history::Action,
        net::Kernel,
        params,
        score::{Value, is_mate, mate_at},
        tactics::Tactics,
    },
    rules::{Position, Role},
};

impl<C: Kernel> Searcher<'_, C> {
    #[inline(always)]
    pub(super) fn mate_by_drop<const PV: bool>(
        &mut self,
        position: &Position,
        tactics: &Tactics,
        ply: usize,
    ) -> Option<Value> {
        if params::drop_mate() == 0 {
            return None;
        }
        let mv = drop_mate::find(position, tactics)?;
        if PV {
            self.path.clear_line(ply + 1);
            self.path.extend_line(ply, mv);
        }
        Some(mate_at(ply + 1))
    }

    /// A score of beta or more, if the position looks so good that searching it is a waste.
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
        self.null_move(node, estimate)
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
    let (position, tactics) = (node.scene.position, node.scene.tactics);
    let mut their_checks = 0;
    for role in Role::DROPPABLE {
        their_checks |= if position.pocket(!position.turn(), role) > 0 {
            tactics.theirs.checks[role as usize]
        } else {
            0
        };
    }
    let in_danger =
        their_checks & tactics.theirs.untouchable(&tactics.ours) & !position.occupied() != 0;
    let margin = params::reverse_futility_per_ply() * (2 * node.depth - i32::from(node.improving))
        / 2
        + params::reverse_futility_danger() * i32::from(in_danger);
    (node.depth <= params::reverse_futility_depth() && estimate - margin >= node.beta)
        .then_some((estimate + node.beta) / 2)
}
