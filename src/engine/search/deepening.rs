//! Iterative deepening: the root is searched again and again, a ply deeper each time.

use std::cmp::Reverse;

use super::{POLL_INTERVAL, Searcher};
use crate::{
    engine::{
        Line, Report, Score,
        nnue::Kernel,
        params,
        score::{INFINITE, Value, is_mate},
        time::Stability,
    },
    rules::Move,
};

const MAX_DEPTH: u32 = 100;
/// Shallower scores swing too much to aim a window at.
const ASPIRATION_DEPTH: i32 = 4;

/// A root move with its line and score.
#[derive(Clone)]
struct Candidate {
    value: Value,
    moves: Vec<Move>,
}

/// The state that only the root node has.
pub(super) struct Root {
    /// The depth being searched.
    pub(super) depth: i32,
    /// The best moves, best first.
    candidates: Vec<Candidate>,
    /// Which of `candidates` is being sought. The moves of those before it are left out.
    rank: usize,
    /// The nodes spent on each root move.
    effort: Vec<(Move, u64)>,
}

impl Root {
    pub(super) fn new() -> Root {
        Root {
            depth: 0,
            candidates: Vec::new(),
            rank: 0,
            effort: Vec::new(),
        }
    }

    /// The move to try first.
    pub(super) fn favourite(&self) -> Option<Move> {
        self.candidates
            .get(self.rank)
            .map(|candidate| candidate.moves[0])
    }

    /// Whether the best move is sought, rather than a runner-up.
    pub(super) fn seeks_best(&self) -> bool {
        self.rank == 0
    }

    pub(super) fn allows(&self, mv: Move) -> bool {
        self.effort.iter().any(|(allowed, _)| *allowed == mv)
            && self.candidates[..self.rank]
                .iter()
                .all(|candidate| candidate.moves[0] != mv)
    }

    pub(super) fn spend(&mut self, mv: Move, nodes: u64) {
        self.effort
            .iter_mut()
            .filter(|(other, _)| *other == mv)
            .for_each(|(_, spent)| *spent += nodes);
    }

    /// Takes a line that has beaten alpha. It counts even if this depth is never finished.
    pub(super) fn promote(&mut self, value: Value, moves: &[Move]) {
        let known = self
            .candidates
            .iter()
            .position(|candidate| candidate.moves[0] == moves[0]);
        let old = known.map(|index| self.candidates.remove(index).moves);
        // A move that fails high comes without a line, so it keeps its earlier one.
        let moves = old
            .filter(|_| moves.len() == 1 && !is_mate(value))
            .unwrap_or_else(|| moves.to_vec());
        self.candidates
            .insert(self.rank, Candidate { value, moves });
    }

    fn share_of(&self, mv: Move) -> f64 {
        let total: u64 = self.effort.iter().map(|(_, nodes)| nodes).sum();
        self.effort
            .iter()
            .find(|(other, _)| *other == mv)
            .map_or(0.0, |(_, nodes)| *nodes as f64 / total.max(1) as f64)
    }
}

impl<C: Kernel> Searcher<'_, C> {
    /// Searches as the thread that reports, decides when to stop, and chooses the move.
    pub(in crate::engine) fn lead(mut self, progress: &mut dyn FnMut(&Report)) -> Report {
        let width = self
            .job
            .limits
            .multi_pv
            .max(1)
            .min(self.job.root_moves.len());
        let mut finished = 0;
        let mut trend = Trend::default();
        for depth in self.begin() {
            if width == 0 || !self.search_depth(depth, width) {
                break;
            }
            finished = depth;
            let mut report = self.job.report(depth, self.lines(width));
            report.nodes += self.nodes % POLL_INTERVAL;
            progress(&report);
            if !self.job.goes_deeper(&report, trend.update(&self.root)) {
                break;
            }
        }
        self.job.count(self.nodes % POLL_INTERVAL);
        if self.root.candidates.is_empty() {
            self.guess();
        }
        self.job.report(finished, self.lines(width))
    }

    /// Searches as a further thread, whose findings reach the leader through the table.
    pub(in crate::engine) fn assist(mut self) {
        for depth in self.begin() {
            if self.job.root_moves.is_empty() || !self.search_depth(depth, 1) {
                break;
            }
        }
        self.job.count(self.nodes % POLL_INTERVAL);
    }

    /// Sets the root up, and gives the depths to search.
    fn begin(&mut self) -> std::ops::RangeInclusive<u32> {
        self.root.effort = self.job.root_moves.iter().map(|&mv| (mv, 0)).collect();
        1..=self
            .job
            .limits
            .depth
            .unwrap_or(MAX_DEPTH)
            .clamp(1, MAX_DEPTH)
    }

    /// Finds the `width` best moves at one depth; false if it was cut off.
    fn search_depth(&mut self, depth: u32, width: usize) -> bool {
        self.root.depth = depth as i32;
        for rank in 0..width {
            self.root.rank = rank;
            self.aspirate();
            if self.aborted {
                return false;
            }
            self.root.candidates[..=rank].sort_by_key(|candidate| Reverse(candidate.value));
        }
        self.root.candidates.truncate(width);
        true
    }

    /// Searches in a narrow window round the last score, and widens it until the score is inside.
    fn aspirate(&mut self) {
        let (position, full_depth) = (self.job.game.position(), self.root.depth);
        let mut step = params::aspiration_window();
        let (mut alpha, mut beta) = match self.root.candidates.get(self.root.rank) {
            Some(last) if full_depth >= ASPIRATION_DEPTH => {
                step += last.value.abs() / 16;
                (
                    (last.value - step).max(-INFINITE),
                    (last.value + step).min(INFINITE),
                )
            }
            _ => (-INFINITE, INFINITE),
        };
        let mut depth = full_depth;
        loop {
            let value = self.search::<true>(position, alpha, beta, depth, 0, false);
            step += step / 2;
            if self.aborted || (alpha < value && value < beta) {
                return;
            } else if value <= alpha {
                beta = (alpha + beta + 1) / 2;
                alpha = (value - step).max(-INFINITE);
                depth = full_depth;
            } else {
                beta = (value + step).min(INFINITE);
                // A move that is better than hoped needs less proof.
                depth = (depth - 1).max(full_depth - 3).max(1);
            }
        }
    }

    /// A move for a search that was stopped before it had tried any.
    fn guess(&mut self) {
        let remembered = self.table.probe(self.job.game.position().key(), 0);
        let known = remembered.filter(|entry| self.job.root_moves.contains(&entry.mv));
        let guess = known.map(|entry| (entry.mv, entry.score)).or(self
            .job
            .root_moves
            .first()
            .map(|&mv| (mv, 0)));
        self.root
            .candidates
            .extend(guess.map(|(mv, value)| Candidate {
                value,
                moves: vec![mv],
            }));
    }

    fn lines(&self, width: usize) -> Vec<Line> {
        let line = |candidate: &Candidate| Line {
            score: Score::from_value(candidate.value),
            moves: candidate.moves.clone(),
        };
        self.root.candidates.iter().take(width).map(line).collect()
    }
}

/// How the best move and its score have developed over the depths.
#[derive(Default)]
struct Trend {
    best: Option<Move>,
    stable_depths: u32,
    average: Option<Value>,
}

impl Trend {
    fn update(&mut self, root: &Root) -> Stability {
        let (mv, value) = (root.candidates[0].moves[0], root.candidates[0].value);
        self.stable_depths = if self.best.replace(mv) == Some(mv) {
            self.stable_depths + 1
        } else {
            0
        };
        let average = self.average.unwrap_or(value);
        self.average = Some((2 * average + value) / 3);
        Stability {
            stable_depths: self.stable_depths,
            best_move_share: root.share_of(mv),
            score_drop: average - value,
        }
    }
}
