//! Iterative deepening with aspiration windows and MultiPV.

use std::cmp::Reverse;

use super::{
    root_moves::{RootLine, RootMoves},
    searcher::{POLL_INTERVAL, Searcher},
};
use crate::{
    engine::{
        Line, Report, Score,
        nnue::Simd,
        params,
        score::{INFINITE, Value, is_mate},
        time::Stability,
    },
    rules::Move,
};

const MAX_DEPTH: u32 = 100;
/// The first depth with aspiration windows. Shallower scores are too unstable.
const ASPIRATION_DEPTH: i32 = 4;
/// The aspiration window opens fully once its half-width exceeds this, which is five pawns.
const MAX_ASPIRATION_DELTA: Value = 1000;

impl<C: Simd> Searcher<'_, C> {
    /// The main thread: reports each iteration, decides when to stop, and chooses the move.
    pub(in crate::engine) fn run_main(mut self, progress: &mut dyn FnMut(&Report)) -> Report {
        let multi_pv = self
            .shared
            .limits
            .multi_pv
            .max(1)
            .min(self.shared.root_moves.len());
        let mut finished = 0;
        let mut tracker = StabilityTracker::default();
        for depth in self.depths() {
            if multi_pv == 0 || !self.search_depth(depth, multi_pv) {
                break;
            }
            finished = depth;
            let mut report = self.shared.report(depth, self.lines(multi_pv));
            report.nodes += self.nodes % POLL_INTERVAL;
            progress(&report);
            if !self
                .shared
                .should_deepen(&report, tracker.update(&self.root))
            {
                break;
            }
        }
        self.shared.count(self.nodes % POLL_INTERVAL);
        if self.root.lines.is_empty() {
            self.fallback();
        }
        let failed_high = self.root.lines.iter().find(|line| line.failed_high);
        Report {
            fail_high: failed_high.map(|line| line.moves[0]),
            ..self.shared.report(finished, self.lines(multi_pv))
        }
    }

    /// A Lazy SMP helper thread, whose results reach the main thread through the TT.
    pub(in crate::engine) fn run_helper(mut self) {
        for depth in self.depths() {
            if self.shared.root_moves.is_empty() || !self.search_depth(depth, 1) {
                break;
            }
        }
        self.shared.count(self.nodes % POLL_INTERVAL);
    }

    fn depths(&self) -> std::ops::RangeInclusive<u32> {
        1..=self
            .shared
            .limits
            .depth
            .unwrap_or(MAX_DEPTH)
            .clamp(1, MAX_DEPTH)
    }

    /// One iteration, which finds the `multi_pv` best moves. Returns false if it was aborted.
    fn search_depth(&mut self, depth: u32, multi_pv: usize) -> bool {
        self.root.depth = depth as i32;
        for pv_index in 0..multi_pv {
            self.root.pv_index = pv_index;
            self.aspiration_search();
            if self.aborted {
                return false;
            }
            self.root.lines[..=pv_index].sort_by_key(|line| Reverse(line.value));
        }
        self.root.lines.truncate(multi_pv);
        true
    }

    /// Aspiration windows: a narrow window round the last score, widened until the score is inside.
    fn aspiration_search(&mut self) {
        let (position, full_depth) = (self.shared.game.position(), self.root.depth);
        let mut delta = params::aspiration_window();
        let (mut alpha, mut beta) = match self.root.lines.get(self.root.pv_index) {
            Some(last) if full_depth >= ASPIRATION_DEPTH => {
                delta += last.value.abs() / 16;
                (
                    window_edge(last.value, -delta),
                    window_edge(last.value, delta),
                )
            }
            _ => (-INFINITE, INFINITE),
        };
        let mut depth = full_depth;
        loop {
            let value = self.search::<true>(position, alpha, beta, depth, 0, false);
            delta += delta / 2;
            if self.aborted || (alpha < value && value < beta) {
                return;
            } else if value <= alpha {
                if beta != INFINITE {
                    beta = (alpha + beta + 1) / 2;
                }
                alpha = window_edge(value, -delta);
                depth = full_depth;
            } else {
                beta = window_edge(value, delta);
                // Fail-high reduction: the re-search is shallower, since the move is good anyway.
                depth = (depth - 1).max(full_depth - 3).max(1);
            }
        }
    }

    /// Falls back on the TT move, or any legal move, if the search was stopped before it had
    /// searched a root move.
    fn fallback(&mut self) {
        let remembered = self.table.probe(self.shared.game.position().key(), 0);
        let known = remembered.filter(|entry| self.shared.root_moves.contains(&entry.mv));
        let fallback = known.map(|entry| (entry.mv, entry.score)).or(self
            .shared
            .root_moves
            .first()
            .map(|&mv| (mv, 0)));
        self.root.lines.extend(fallback.map(|(mv, value)| RootLine {
            value,
            moves: vec![mv],
            failed_high: false,
        }));
    }

    fn lines(&self, multi_pv: usize) -> Vec<Line> {
        let line = |line: &RootLine| Line {
            score: Score::from_value(line.value),
            moves: line.moves.clone(),
        };
        self.root.lines.iter().take(multi_pv).map(line).collect()
    }
}

/// An edge of the aspiration window. Pruning hides a mate behind scores at the window's edge, so a
/// window that widened gradually towards a mate would report its edges as scores. So it opens fully
/// for a mate score or a large `delta`.
fn window_edge(value: Value, delta: Value) -> Value {
    if is_mate(value) || delta.abs() > MAX_ASPIRATION_DELTA {
        INFINITE * delta.signum()
    } else {
        value + delta
    }
}

/// Follows the best move and its score over the iterations, for time management.
#[derive(Default)]
struct StabilityTracker {
    best: Option<Move>,
    stable_depths: u32,
    average: Option<Value>,
}

impl StabilityTracker {
    fn update(&mut self, root: &RootMoves) -> Stability {
        let (mv, value) = (root.lines[0].moves[0], root.lines[0].value);
        self.stable_depths = if self.best.replace(mv) == Some(mv) {
            self.stable_depths + 1
        } else {
            0
        };
        let average = self.average.unwrap_or(value);
        self.average = Some((2 * average + value) / 3);
        Stability {
            stable_depths: self.stable_depths,
            best_move_share: root.node_share(mv),
            score_drop: average - value,
        }
    }
}
