//! How much attention a move gets: none (pruning), less (reduction) or more (extension).

use super::{
    Searcher,
    pvs::{Node, Progress},
};
use crate::{
    engine::{
        history::History,
        move_picker::is_noisy,
        nnue::Kernel,
        params,
        score::{Value, WON, is_mate},
        see,
    },
    rules::Move,
};

/// 32 times the natural logarithm, by linear steps between powers of two.
static LOG: [i32; 256] = {
    let (mut table, mut n) = ([0; 256], 1usize);
    while n < 256 {
        let power = n.ilog2() as usize;
        table[n] = (((power << 8) + (n << 8 >> power) - 256) * 22 / 256) as i32;
        n += 1;
    }
    table
};

/// A move that has come up at a node.
pub(super) struct Trial {
    pub(super) mv: Move,
    pub(super) noisy: bool,
    checks: bool,
    history: i32,
}

impl Trial {
    #[inline(always)]
    pub(super) fn new(
        history: &History,
        node: &Node<'_>,
        progress: &Progress,
        mv: Move,
        promise: i32,
    ) -> Trial {
        let position = node.scene.position;
        let (noisy, role) = (is_noisy(position, mv), position.mover(mv));
        Trial {
            mv,
            noisy,
            checks: node.scene.tactics.checks_directly(position, mv)
                || progress.discoverers & mv.origin().bit() != 0,
            history: if noisy {
                history.noisy(position, role, mv.to())
            } else {
                2 * promise
            },
        }
    }
}

impl Node<'_> {
    /// The reduction, in 1/1024 of a ply, that depth and lateness alone call for.
    #[inline(always)]
    fn base_reduction(&self, progress: &Progress) -> i32 {
        let logs = LOG[(self.depth as usize).min(255)] * LOG[(progress.count as usize).min(255)];
        params::reduction_base() + logs * params::reduction_log() / 1024
    }

    #[inline(always)]
    fn reduced_depth(&self, progress: &Progress) -> i32 {
        (self.depth - self.base_reduction(progress) / 1024).max(0)
    }

    /// Whether the remaining quiet moves are too late in the order, or the position too far below
    /// alpha, for any but a check to matter.
    #[inline(always)]
    pub(super) fn has_tried_enough_quiets(&self, progress: &Progress) -> bool {
        let limit = params::late_move_base() + params::late_move_square() * self.depth * self.depth;
        16 * progress.count >= limit >> i32::from(!self.improving)
            || self.quiets_are_futile(progress)
    }

    #[inline(always)]
    fn quiets_are_futile(&self, progress: &Progress) -> bool {
        let depth = self.reduced_depth(progress);
        !self.scene.position.is_check()
            && depth <= params::futility_depth()
            && self.eval + params::futility_base() + params::futility_per_ply() * depth
                <= progress.alpha
    }

    /// Whether to leave a move out, given that another already avoids mate.
    #[inline(always)]
    pub(super) fn prunes(&self, progress: &Progress, trial: &Trial) -> bool {
        let allowed_loss = if trial.checks {
            // In the hunt for a shorter mate, material does not count.
            if progress.alpha >= WON {
                return false;
            }
            params::check_loss_per_ply() * self.depth
        } else if trial.noisy {
            params::capture_loss_per_ply() * self.depth
        } else {
            if self.quiets_are_futile(progress)
                || trial.history < -params::history_pruning_per_ply() * self.depth
            {
                return true;
            }
            params::quiet_loss_per_square_ply() * self.reduced_depth(progress).pow(2)
        };
        !see::at_least(
            self.scene.position,
            self.scene.tactics,
            trial.mv,
            -allowed_loss,
        )
    }

    /// By how many plies the first look at a late move is cut.
    #[inline(always)]
    pub(super) fn reduction<const PV: bool>(&self, progress: &Progress, trial: &Trial) -> i32 {
        if self.depth < 2 || progress.count <= 1 + i32::from(PV) {
            return 0;
        }
        let reduction = self.base_reduction(progress)
            + params::reduction_cut_node() * i32::from(self.expects_cutoff)
            + params::reduction_worsening() * i32::from(!self.improving)
            + params::reduction_drop() * i32::from(trial.mv.is_drop())
            - params::reduction_pv() * i32::from(self.was_pv)
            - params::reduction_noisy() * i32::from(trial.noisy)
            - params::reduction_check() * i32::from(trial.checks)
            - params::reduction_evasion() * i32::from(self.scene.position.is_check())
            - params::reduction_history() * trial.history / 1024;
        (reduction / 1024).max(0)
    }
}

impl<C: Kernel> Searcher<'_, C> {
    /// By how many plies a move is searched deeper, or the node's score if the test settles it.
    #[inline(always)]
    pub(super) fn extension(&mut self, node: &Node<'_>, trial: &Trial) -> Result<i32, Value> {
        // This caps the extensions along a line.
        if node.ply == 0 || node.ply as i32 >= 2 * self.root.depth {
            return Ok(0);
        }
        match node.entry {
            Some(entry)
                if entry.mv == trial.mv
                    && node.depth >= params::singular_depth()
                    && entry.depth >= node.depth - 3
                    && entry.at_least(entry.score)
                    && !is_mate(entry.score) =>
            {
                self.singular_extension(node, trial.mv, entry.score)
            }
            _ => Ok(0),
        }
    }

    /// Searches the node without the table's move. If nothing else comes close, that move is
    /// extended; if another beats beta too, the node fails high.
    #[inline(never)]
    fn singular_extension(
        &mut self,
        node: &Node<'_>,
        mv: Move,
        score: Value,
    ) -> Result<i32, Value> {
        let bar = score - params::singular_margin_per_ply() * node.depth;
        let rest = Node {
            alpha: bar - 1,
            beta: bar,
            depth: (node.depth - 1) / 2,
            excluded: mv,
            ..*node
        };
        let value = self.search_moves::<false>(&rest);
        if value < bar {
            Ok(1 + i32::from(
                node.beta - node.alpha == 1 && value < bar - params::double_extension_margin(),
            ))
        } else if bar >= node.beta {
            Err(bar)
        } else {
            Ok(-i32::from(score >= node.beta || node.expects_cutoff))
        }
    }
}
