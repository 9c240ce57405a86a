//! Singular extensions and multi-cut: whether the TT move is the only good one.

use super::{node::Node, searcher::Searcher};
use crate::{
    engine::{
        nnue::Simd,
        params,
        score::{Value, is_mate},
    },
    rules::Move,
};

/// What the singular search says about the TT move.
pub(super) enum Singularity {
    /// Search the move this many plies deeper; negative for a reduction.
    Extend(i32),
    /// Multi-cut: another move beats beta too, so the node fails high with this score.
    MultiCut(Value),
}

impl<C: Simd> Searcher<'_, C> {
    /// The singular extension or multi-cut for `mv`. Only a TT move with a deep enough lower bound
    /// is tested.
    #[inline(always)]
    pub(super) fn singularity(&mut self, node: &Node<'_>, mv: Move) -> Singularity {
        match node.entry {
            Some(entry)
                if entry.mv == mv
                    // No extensions beyond twice the root depth, which prevents search explosion.
                    && (1..2 * self.root.depth).contains(&(node.ply as i32))
                    && node.depth >= params::singular_depth()
                    && entry.depth >= node.depth - 3
                    && entry.at_least(entry.score)
                    && !is_mate(entry.score) =>
            {
                self.singular_search(node, mv, entry.score)
            }
            _ => Singularity::Extend(0),
        }
    }

    /// Singular search: the node at half depth without the TT move. If no other move comes near the
    /// TT score, the move is extended, and doubly if they all fall far short.
    #[inline(never)]
    fn singular_search(&mut self, node: &Node<'_>, mv: Move, tt_score: Value) -> Singularity {
        let singular_beta = tt_score - params::singular_margin_per_ply() * node.depth;
        let value = self.search_moves::<false>(
            &Node {
                alpha: singular_beta - 1,
                beta: singular_beta,
                depth: (node.depth - 1) / 2,
                excluded: mv,
                ..*node
            },
            &mut None,
        );
        if value < singular_beta {
            let double = node.beta - node.alpha == 1
                && value < singular_beta - params::double_extension_margin();
            Singularity::Extend(1 + i32::from(double))
        } else if singular_beta >= node.beta {
            Singularity::MultiCut(singular_beta)
        } else {
            // Negative extension: the TT move is not the only good one.
            Singularity::Extend(-i32::from(tt_score >= node.beta || node.cut_node))
        }
    }
}
