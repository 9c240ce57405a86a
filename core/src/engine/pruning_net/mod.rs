//! Learned forward pruning: a small net that estimates, without making a move, the chance that it
//! raises alpha. The search skips the unlikely moves, and reduces the rest by how unlikely they are.
//!
//! Fixed margins suit crazyhouse badly, since the same sacrifice may be hopeless or decisive by what
//! is in the pockets. The net sums one row for each of `features`, and a ReLU and a dot product give
//! the logit. It is trained on the search's own outcomes, which `sampler` collects. During
//! a search, `correction` learns where it errs.

mod correction;
mod features;
mod network;
mod sampler;

use std::sync::Arc;

pub use features::{HEADS, ROWS};
pub(super) use features::{MoveFacts, NodeFacts, NodeKind, NodeOutcome};
pub use network::{ONE, PruningNet, WIDTH};
pub use sampler::{Sample, Sampler};

use super::{move_picker::OrderingContext, nnue::Simd, policy::PolicyContext};
use correction::{LogitCorrection, LogitKeys};
use features::NODE_FEATURES;
use network::Row;

/// A logit of 1, as the search sees it.
pub(super) const LOGIT_ONE: i32 = 256;

/// A search thread's pruning net.
pub struct Pruner {
    pub net: Arc<PruningNet>,
    /// Set only while the net is being trained.
    pub sampler: Option<Sampler>,
    correction: LogitCorrection,
}

/// What the estimates for all moves of a node share.
pub(super) struct NodeContext<'a, K> {
    cpu: K,
    ordering: OrderingContext<'a>,
    facts: NodeFacts,
    rows: [u16; NODE_FEATURES],
    accumulator: Row,
    policy: PolicyContext<'a, K>,
}

#[derive(Clone, Copy)]
pub(super) struct Estimate {
    /// Of the chance to raise alpha, in units of [`LOGIT_ONE`].
    logit: i32,
    /// The index of a training sample, whose outcome goes to [`Pruner::label`].
    sample: Option<u32>,
    /// Those of a move; a node has no correction.
    keys: Option<LogitKeys>,
}

impl Estimate {
    /// The logit to prune and reduce by. A training sample has none, so that its outcome does not
    /// depend on what the net believes already.
    #[inline(always)]
    pub(super) fn trusted_logit(self) -> Option<i32> {
        self.sample.is_none().then_some(self.logit)
    }

    #[inline(always)]
    pub(super) fn logit(self) -> i32 {
        self.logit
    }
}

impl Pruner {
    pub(super) fn new() -> Pruner {
        Pruner {
            net: PruningNet::embedded(),
            sampler: None,
            correction: LogitCorrection::new(),
        }
    }

    pub(super) fn clear(&mut self) {
        self.correction.clear();
    }

    #[inline(always)]
    pub(super) fn context<'a, K: Simd>(
        &self,
        cpu: K,
        ordering: &OrderingContext<'a>,
        facts: NodeFacts,
    ) -> NodeContext<'a, K> {
        cpu.run(
            #[inline(always)]
            move || {
                let rows = features::of_node(ordering, &facts);
                NodeContext {
                    cpu,
                    ordering: *ordering,
                    facts,
                    rows,
                    accumulator: self.net.accumulate(Row::ZERO, &rows),
                    policy: PolicyContext::new(cpu, ordering.position, ordering.maps),
                }
            },
        )
    }

    /// The chance that one move raises alpha.
    #[inline(always)]
    pub(super) fn estimate_move(
        &mut self,
        node: &NodeContext<'_, impl Simd>,
        mv: &MoveFacts,
    ) -> Estimate {
        node.cpu.run(
            #[inline(always)]
            move || {
                let (rows, keys) = features::of_move(&node.ordering, &node.policy, &node.facts, mv);
                self.estimate(node, rows, Some(keys), node.facts.depth_class())
            },
        )
    }

    /// The chance of an outcome of the whole node.
    #[inline(always)]
    pub(super) fn estimate_node(
        &mut self,
        node: &NodeContext<'_, impl Simd>,
        outcome: NodeOutcome,
    ) -> Estimate {
        let rows = features::of_outcome(&node.facts, outcome);
        self.estimate(node, rows, None, outcome.head())
    }

    #[inline(always)]
    fn estimate<K: Simd, const N: usize>(
        &mut self,
        node: &NodeContext<'_, K>,
        rows: [u16; N],
        keys: Option<LogitKeys>,
        head: usize,
    ) -> Estimate {
        let correction = keys.map_or(0, |keys| self.correction.get(keys));
        let hidden = self.net.accumulate(node.accumulator, &rows);
        let logit = self.net.logit(node.cpu, &hidden, head) + correction;
        let sample = match &mut self.sampler {
            Some(sampler) => sampler.draw(
                [&node.rows, &{ rows }],
                head,
                node.facts.depth,
                logit,
                correction,
            ),
            None => None,
        };
        Estimate {
            logit,
            sample,
            keys,
        }
    }

    /// Records whether what was estimated came true, for the correction history and the trainer.
    #[inline(always)]
    pub(super) fn label(&mut self, estimate: Option<Estimate>, outcome: bool) {
        let Some(estimate) = estimate else {
            return;
        };
        if let Some(keys) = estimate.keys {
            self.correction.update(keys, estimate.logit, outcome);
        }
        if let (Some(sampler), Some(index)) = (&mut self.sampler, estimate.sample) {
            sampler.label(index, outcome);
        }
    }
}
