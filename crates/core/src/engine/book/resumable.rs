//! A search that can be interrupted and restarted, with one node budget for all of its runs.

use crate::engine::{Limits, Report};

/// Each run starts from depth 1, but the transposition table makes the finished depths cheap.
pub struct ResumableSearch {
    limits: Limits,
    deepest: Report,
}

impl ResumableSearch {
    pub fn new(limits: &Limits) -> ResumableSearch {
        ResumableSearch {
            limits: limits.clone(),
            deepest: Report::default(),
        }
    }

    /// The limits of the next run.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// Records the report of one run. Returns the deepest report once the whole search is over.
    pub fn finish_run(&mut self, report: Report, was_interrupted: bool) -> Option<Report> {
        for limit in [&mut self.limits.nodes, &mut self.limits.soft_nodes] {
            *limit = limit.map(|nodes| nodes.saturating_sub(report.nodes));
        }
        if report.depth >= self.deepest.depth {
            self.deepest = report;
        }
        let is_over = !was_interrupted || self.limits.nodes == Some(0);
        is_over.then(|| std::mem::take(&mut self.deepest))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn report(depth: u32, nodes: u64) -> Report {
        Report {
            depth,
            nodes,
            ..Report::default()
        }
    }

    #[test]
    fn interrupted_runs_share_the_nodes_and_the_deepest_counts() {
        let mut search = ResumableSearch::new(&Limits::default().nodes(1000).soft_nodes(500));
        let left = |search: &ResumableSearch| (search.limits().nodes, search.limits().soft_nodes);
        assert_eq!(search.finish_run(report(7, 400), true), None);
        assert_eq!(left(&search), (Some(600), Some(100)));
        assert_eq!(search.finish_run(report(9, 400), true), None);
        assert_eq!(
            search.finish_run(report(3, 200), true),
            Some(report(9, 400))
        );
    }

    #[test]
    fn a_run_that_reaches_its_limit_ends_the_search() {
        let mut search = ResumableSearch::new(&Limits::default().nodes(1000));
        assert_eq!(search.finish_run(report(2, 10), true), None);
        assert_eq!(
            search.finish_run(report(8, 600), false),
            Some(report(8, 600))
        );
    }
}
