//! Learned forward pruning: a small net that estimates, without making a move, the chance that it
//! raises alpha. The search skips the unlikely moves, and reduces the rest by how unlikely they are.
//!
//! Fixed margins suit crazyhouse badly, since the pockets decide whether a sacrifice is hopeless or
//! decisive. The net sums one row of weights for each active feature (`features`), and a ReLU and a
//! dot product give the logit. It is trained on the search's own outcomes, which `sampler`
//! collects. During a search, `correction` adjusts the logits online.

mod correction;
mod features;
mod network;
mod sampler;

use std::sync::Arc;

pub use features::{HEADS, ROWS};
pub(super) use features::{MoveFacts, NodeFacts, NodeKind, NodeOutcome};
pub use network::{ONE, PruningNet, WIDTH};
pub use sampler::{PruningSample, Sampler};

use super::{move_picker::OrderingContext, nnue::Simd, policy::PolicyContext};
use correction::{LogitCorrection, LogitKeys};
use network::WeightRow;

/// The fixed-point scale of logits in the search: what a logit of 1 is stored as.
pub(super) const LOGIT_ONE: i32 = 256;

/// A search thread's pruning net.
pub struct Pruner {
    pub net: Arc<PruningNet>,
    /// Set only while the net is being trained.
    pub sampler: Option<Sampler>,
    correction: LogitCorrection,
}

/// The node's features and their accumulator, which the estimates of all its moves share.
pub(super) struct NodeContext<'a, K> {
    cpu: K,
    facts: NodeFacts,
    accumulator: WeightRow,
    policy: PolicyContext<'a, K>,
}

#[derive(Clone, Copy)]
pub(super) struct Estimate {
    /// The logit of raising alpha, or of a [`NodeOutcome`], in units of [`LOGIT_ONE`].
    logit: i32,
    /// The index of a training sample, whose outcome goes to [`Pruner::label`].
    sample: Option<u32>,
    /// The move's keys in the logit correction history; none for the estimate of a whole node.
    keys: Option<LogitKeys>,
}

impl Estimate {
    /// The logit to prune and reduce by; none for a training sample. A sample is searched in full,
    /// so that its label does not depend on the net's own prediction.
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
                let (rows, mut accumulator) = (self.net.rows(), WeightRow::ZERO);
                let policy = PolicyContext::new(cpu, ordering.position, ordering.maps);
                features::of_node(
                    &policy,
                    &facts,
                    #[inline(always)]
                    |row| rows.add(&mut accumulator, row),
                );
                NodeContext {
                    cpu,
                    facts,
                    accumulator,
                    policy,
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
                let (rows, mut hidden) = (self.net.rows(), node.accumulator);
                let keys = features::of_move(
                    &node.policy,
                    &node.facts,
                    mv,
                    #[inline(always)]
                    |row| rows.add(&mut hidden, row),
                );
                self.estimate(
                    node,
                    &hidden,
                    Some(keys),
                    node.facts.depth_class(),
                    |visit| {
                        features::of_move(&node.policy, &node.facts, mv, visit);
                    },
                )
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
        let (rows, mut hidden) = (self.net.rows(), node.accumulator);
        features::of_outcome(
            &node.facts,
            outcome,
            #[inline(always)]
            |row| rows.add(&mut hidden, row),
        );
        self.estimate(node, &hidden, None, outcome.head(), |visit| {
            features::of_outcome(&node.facts, outcome, visit);
        })
    }

    /// The estimate for a hidden layer. For a sample, `for_each_row` lists again the features that
    /// it has beyond the node's.
    #[inline(always)]
    fn estimate<K: Simd>(
        &mut self,
        node: &NodeContext<'_, K>,
        hidden: &WeightRow,
        keys: Option<LogitKeys>,
        head: usize,
        for_each_row: impl FnOnce(&mut dyn FnMut(usize)),
    ) -> Estimate {
        let correction = keys.map_or(0, |keys| self.correction.get(keys));
        let logit = self.net.rows().logit(node.cpu, hidden, head) + correction;
        let sample = self.sampler.as_mut().and_then(|sampler| {
            let all_rows = |visit: &mut dyn FnMut(usize)| {
                features::of_node(&node.policy, &node.facts, &mut *visit);
                for_each_row(visit);
            };
            sampler.draw(all_rows, head, node.facts.depth, logit, correction)
        });
        Estimate {
            logit,
            sample,
            keys,
        }
    }

    /// Gives the true outcome of an estimate to the logit correction history and the sampler.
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
