//! Alpha-beta search on one thread.
//!
//! `root` deepens step by step, `node` searches one position with the help of `shortcuts` (before
//! any move is tried) and `selectivity` (for each move), and `quiescence` settles the leaves.

mod job;
mod node;
mod path;
mod quiescence;
mod root;
mod selectivity;
mod shortcuts;

pub(super) use job::Job;

use super::{
    eval,
    history::{Action, History},
    picker::MoveStack,
    score::{DRAW, MAX_PLY, Value, mate_at},
    table::View,
    tactics::Tactics,
};
use crate::{
    cpu::Cpu,
    rules::{Move, Position},
};
use path::Path;
use root::Root;

/// The limits are looked at once in this many nodes.
const POLL_INTERVAL: u64 = 256;

/// What a thread keeps from one search to the next.
pub(super) struct Memory {
    history: History,
    moves: MoveStack,
    path: Path,
}

impl Memory {
    pub(super) fn new() -> Memory {
        Memory {
            history: History::new(),
            moves: MoveStack::new(),
            path: Path::new(),
        }
    }

    pub(super) fn clear(&mut self) {
        self.history.clear();
    }
}

/// One thread's search.
pub(super) struct Searcher<'a, C> {
    cpu: C,
    job: &'a Job<'a>,
    table: View<'a>,
    history: &'a mut History,
    moves: &'a mut MoveStack,
    path: &'a mut Path,
    root: Root,
    nodes: u64,
    /// Once set, every score that comes back is meaningless.
    aborted: bool,
}

impl<'a, C: Cpu> Searcher<'a, C> {
    pub(super) fn new(cpu: C, job: &'a Job<'a>, memory: &'a mut Memory) -> Self {
        let Memory {
            history,
            moves,
            path,
        } = memory;
        moves.clear();
        path.start(job.game);
        Searcher {
            cpu,
            job,
            table: job.table,
            history,
            moves,
            path,
            root: Root::new(),
            nodes: 0,
            aborted: false,
        }
    }

    /// Steps from the position at `ply` into `child`, a copy of it. This is what counts as a node.
    #[inline(always)]
    fn enter(&mut self, child: &mut Position, mv: Move, ply: usize) {
        let action = Action::new(child, mv);
        child.make(mv);
        self.table.prefetch(child.key());
        self.path.push(ply, action, child.key());
        self.nodes += 1;
        if self.nodes.is_multiple_of(POLL_INTERVAL) {
            self.aborted |= self.job.poll(POLL_INTERVAL);
        }
        self.aborted |= self.job.control.is_stopped();
    }

    /// The score of a position below the root that needs no search: a draw by rule, a line that
    /// has grown too long, or one that cannot beat a mate already found.
    #[inline(always)]
    fn settled(&self, position: &Position, alpha: Value, beta: Value, ply: usize) -> Option<Value> {
        if self.path.is_repetition(ply) || ply >= MAX_PLY - 1 {
            Some(DRAW)
        } else if position.fifty_moves_passed() {
            Some(if position.is_checkmate() {
                -mate_at(ply)
            } else {
                DRAW
            })
        } else if alpha >= mate_at(ply + 1) {
            Some(alpha)
        } else {
            (beta <= -mate_at(ply)).then_some(beta)
        }
    }

    #[inline(always)]
    fn evaluate(&mut self, position: &Position, tactics: &Tactics) -> Value {
        eval::evaluate(position, tactics)
    }
}
