//! Alpha-beta search on one thread.
//!
//! `root` deepens step by step, `node` searches one position with the help of `shortcuts` (before
//! any move is tried) and `selectivity` (for each move), and `quiescence` settles the leaves.

mod deepening;
mod history_update;
mod pruning;
mod pvs;
mod quiescence;
mod selectivity;
mod shared;
mod stack;

pub(super) use shared::Job;

use super::{
    correction::Correction,
    history::{Action, History},
    move_picker::MoveStack,
    nnue::{self, Kernel, Net},
    score::{DRAW, MAX_PLY, Value, mate_at},
    table::View,
};
use crate::rules::{Move, Position};
use deepening::Root;
use stack::Path;

/// The limits are looked at once in this many nodes.
const POLL_INTERVAL: u64 = 256;

/// What a thread keeps from one search to the next.
pub(super) struct Memory {
    history: History,
    correction: Correction,
    moves: MoveStack,
    path: Path,
    layers: nnue::Stack,
}

impl Memory {
    pub(super) fn new() -> Memory {
        Memory {
            history: History::new(),
            correction: Correction::new(),
            moves: MoveStack::new(),
            path: Path::new(),
            layers: nnue::Stack::new(),
        }
    }

    pub(super) fn clear(&mut self) {
        self.history.clear();
        self.correction.clear();
    }
}

/// One thread's search.
pub(super) struct Searcher<'a, C> {
    cpu: C,
    job: &'a Job<'a>,
    table: View<'a>,
    history: &'a mut History,
    correction: &'a mut Correction,
    moves: &'a mut MoveStack,
    path: &'a mut Path,
    net: &'a Net,
    layers: &'a mut nnue::Stack,
    root: Root,
    nodes: u64,
    /// Once set, every score that comes back is meaningless.
    aborted: bool,
}

impl<'a, C: Kernel> Searcher<'a, C> {
    pub(super) fn new(cpu: C, job: &'a Job<'a>, net: &'a Net, memory: &'a mut Memory) -> Self {
        let Memory {
            history,
            correction,
            moves,
            path,
            layers,
        } = memory;
        layers.start(net, job.game.position());
        moves.clear();
        path.start(job.game);
        Searcher {
            cpu,
            job,
            table: job.table,
            history,
            correction,
            moves,
            path,
            net,
            layers,
            root: Root::new(),
            nodes: 0,
            aborted: false,
        }
    }

    /// Steps from `parent` at `ply` into `child`, a copy of it. This is what counts as a node.
    #[inline(always)]
    fn enter(&mut self, parent: &Position, child: &mut Position, mv: Move, ply: usize) {
        child.make(mv);
        self.table.prefetch(child.key());
        self.path.push(ply, Action::new(parent, mv), child.key());
        self.layers.push(ply, parent, Some(mv), child);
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
}
