//! What the threads of one search share, and when they must stop.

use std::{
    sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    time::Instant,
};

use crate::{
    engine::{
        Control, Limits, Line, Report, Score, Table,
        table::TableView,
        time::{Stability, TimeLimits},
    },
    rules::{Game, Move},
};

/// A timed search that has found a mate stops this many plies beyond the mate's length, having
/// looked for a shorter one.
const MATE_CONFIRMATION: u32 = 8;

pub(in crate::engine) struct SharedSearch<'a> {
    pub(super) game: &'a Game,
    pub(super) limits: Limits,
    pub(super) control: &'a Control,
    pub(super) table: TableView<'a>,
    /// The moves to choose from.
    pub(super) root_moves: Vec<Move>,
    time_limits: Option<TimeLimits>,
    started: Instant,
    nodes: AtomicU64,
    /// The soft limit passed while pondering, so a ponder hit ends the search.
    stop_on_ponder_hit: AtomicBool,
    finished: AtomicBool,
}

impl<'a> SharedSearch<'a> {
    pub(in crate::engine) fn new(
        game: &'a Game,
        limits: Limits,
        control: &'a Control,
        table: &'a Table,
    ) -> SharedSearch<'a> {
        let started = Instant::now();
        let mut root_moves = game.position().legal_moves();
        if root_moves.iter().any(|mv| limits.search_moves.contains(mv)) {
            root_moves.retain(|mv| limits.search_moves.contains(mv));
        }
        SharedSearch {
            game,
            time_limits: limits.time_limits.or_else(|| {
                let clock = limits.clock?;
                Some(TimeLimits::new(clock, limits.moves_to_go))
            }),
            limits,
            control,
            table: table.begin_search(),
            root_moves,
            started,
            nodes: AtomicU64::new(0),
            stop_on_ponder_hit: AtomicBool::new(false),
            finished: AtomicBool::new(false),
        }
    }

    pub(in crate::engine) fn threads(&self) -> usize {
        self.limits.threads.max(1)
    }

    /// A guard that tells every thread to stop when it is dropped.
    pub(in crate::engine) fn finish_on_drop(&self) -> impl Drop {
        struct FinishGuard<'a>(&'a AtomicBool);
        impl Drop for FinishGuard<'_> {
            fn drop(&mut self) {
                self.0.store(true, Relaxed);
            }
        }
        FinishGuard(&self.finished)
    }

    pub(in crate::engine) fn report(&self, depth: u32, lines: Vec<Line>) -> Report {
        Report {
            depth,
            nodes: self.nodes.load(Relaxed),
            elapsed: self.started.elapsed(),
            lines,
            is_book: false,
            fail_high: None,
        }
    }

    pub(super) fn count(&self, nodes: u64) -> u64 {
        self.nodes.fetch_add(nodes, Relaxed) + nodes
    }

    /// Counts a thread's new nodes, and says whether it must stop at once.
    #[inline(never)]
    pub(super) fn poll(&self, new_nodes: u64) -> bool {
        let nodes = self.count(new_nodes);
        self.finished.load(Relaxed)
            || self.limits.nodes.is_some_and(|limit| nodes >= limit)
            || self.out_of_time()
    }

    fn out_of_time(&self) -> bool {
        let limit = self
            .time_limits
            .map(|time| time.hard)
            .into_iter()
            .chain(self.limits.move_time)
            .min();
        match (limit, self.control.on_clock_since(self.started)) {
            (Some(limit), Some(since)) => {
                self.stop_on_ponder_hit.load(Relaxed) || since.elapsed() >= limit
            }
            _ => false,
        }
    }

    /// Whether to start another iteration after the one in `report`.
    pub(super) fn should_deepen(&self, report: &Report, stability: Stability) -> bool {
        let mate = match report.score() {
            Some(Score::Mate(moves)) => Some(moves),
            _ => None,
        };
        if let Some(time) = self.time_limits {
            let decided = mate
                .is_some_and(|moves| report.depth >= 2 * moves.unsigned_abs() + MATE_CONFIRMATION);
            let enough =
                self.root_moves.len() == 1 || decided || report.elapsed >= time.soft_for(stability);
            self.stop_on_ponder_hit.store(enough, Relaxed);
        }
        let mate_found = mate
            .zip(self.limits.mate)
            .is_some_and(|(moves, wanted)| moves > 0 && moves as u32 <= wanted);
        !(mate_found
            || self
                .limits
                .soft_nodes
                .is_some_and(|limit| report.nodes >= limit)
            || self.out_of_time())
    }
}
