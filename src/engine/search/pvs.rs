//! The search of one position: fail-soft principal variation search.

use super::{Searcher, selectivity::Trial};
use crate::{
    engine::{
        attack_maps::Tactics,
        correction::Likeness,
        move_picker::{Picker, Quiets, Scene},
        nnue::Kernel,
        score::{DRAW, INFINITE, Value, WON, mate_at},
        table::{Bound, Entry},
    },
    rules::{Move, Position, bitboard::Bitboard},
};

/// Up to this depth, drops that plainly lose the piece are not even generated.
const PLAUSIBLE_DROPS_DEPTH: i32 = 4;
/// How many of the moves that failed are remembered, to be marked down.
const MAX_FAILURES: usize = 32;

/// What is known about a node before its moves are tried.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    pub(super) scene: Scene<'a>,
    pub(super) ply: usize,
    pub(super) depth: i32,
    pub(super) alpha: Value,
    pub(super) beta: Value,
    pub(super) expects_cutoff: bool,
    pub(super) entry: Option<Entry>,
    /// The position is, or once was, on a principal variation.
    pub(super) was_pv: bool,
    /// The static evaluation; meaningless in check.
    pub(super) eval: Value,
    /// The same before correction, as the table keeps it.
    pub(super) raw_eval: Value,
    pub(super) likeness: Likeness,
    /// The evaluation is better than it was on our last turn.
    pub(super) improving: bool,
    /// The move that a singular test leaves out.
    pub(super) excluded: Move,
}

/// The result of the moves tried so far.
pub(super) struct Progress {
    pub(super) alpha: Value,
    pub(super) best: Value,
    /// The move that raised alpha last.
    pub(super) best_move: Move,
    /// Moves that came up, pruned ones included.
    pub(super) count: i32,
    /// Our pieces that uncover a check when they move.
    pub(super) discoverers: Bitboard,
    failures: [Move; MAX_FAILURES],
    failure_count: usize,
}

impl<C: Kernel> Searcher<'_, C> {
    /// The score of `position`, or a bound on it if it is outside the window. `PV` says that the
    /// window may be wider than one, and that the line is wanted.
    #[inline(always)]
    pub(super) fn search<const PV: bool>(
        &mut self,
        position: &Position,
        alpha: Value,
        beta: Value,
        depth: i32,
        ply: usize,
        expects_cutoff: bool,
    ) -> Value {
        if depth <= 0 {
            return self.quiesce::<PV>(position, alpha, beta, ply, true);
        }
        self.cpu.run(
            #[inline(always)]
            move || self.visit::<PV>(position, alpha, beta, depth, ply, expects_cutoff),
        )
    }

    #[inline(always)]
    fn visit<const PV: bool>(
        &mut self,
        position: &Position,
        alpha: Value,
        beta: Value,
        depth: i32,
        ply: usize,
        expects_cutoff: bool,
    ) -> Value {
        let is_root = PV && ply == 0;
        if PV {
            self.path.clear_line(ply);
        }
        if !is_root && let Some(value) = self.settled(position, alpha, beta, ply) {
            return value;
        }

        let tactics = Tactics::new(position);
        let entry = self.table.probe(position.key(), ply);
        if let Some(entry) = entry
            && !PV
            && entry.depth >= depth
            && (entry.at_least(beta) || entry.at_most(alpha))
        {
            return entry.score;
        }
        if !is_root && let Some(value) = self.mate_by_drop::<PV>(position, &tactics, ply) {
            return value;
        }

        let raw_eval = match entry {
            _ if position.is_check() => None,
            Some(entry) => Some(entry.eval),
            None => Some(
                self.layers
                    .evaluate(self.cpu, self.net, position, &tactics, ply),
            ),
        };
        let likeness = Likeness::new(position);
        let eval = raw_eval.map(|eval| self.correction.apply(likeness, eval));
        if let Some(eval) = eval {
            self.learn_from_eval_change(ply, eval);
        }
        self.path.frame(ply).eval = eval;
        self.path.frame(ply + 1).killer = Move::NONE;
        let before = self
            .path
            .earlier(ply, 2)
            .eval
            .or(self.path.earlier(ply, 4).eval);
        let mut node = Node {
            scene: Scene {
                position,
                tactics: &tactics,
                context: self.path.context(position, ply),
                prior: self.net.prior(),
            },
            ply,
            depth,
            alpha,
            beta,
            expects_cutoff,
            entry,
            was_pv: PV || entry.is_some_and(|entry| entry.was_pv),
            eval: eval.unwrap_or(DRAW),
            raw_eval: raw_eval.unwrap_or(DRAW),
            likeness,
            improving: eval > before,
            excluded: Move::NONE,
        };

        if !PV && let Some(value) = self.shortcut(&node) {
            return value;
        }
        // Without a move from the table the ordering is poor, so a cheaper search finds one first.
        if depth >= 4 && !is_root && (PV || expects_cutoff) && node.table_move() == Move::NONE {
            node.depth -= 1;
        }
        self.search_moves::<PV>(&node)
    }

    #[inline(always)]
    pub(super) fn search_moves<const PV: bool>(&mut self, node: &Node<'_>) -> Value {
        self.cpu.run(
            #[inline(always)]
            move || {
                let progress = self.try_moves::<PV>(node);
                if self.aborted {
                    DRAW
                } else {
                    self.conclude(node, &progress)
                }
            },
        )
    }

    #[inline(always)]
    fn try_moves<const PV: bool>(&mut self, node: &Node<'_>) -> Progress {
        let (position, is_root) = (node.scene.position, PV && node.ply == 0);
        let mut progress = Progress::new(node);
        let first = if is_root { self.root.favourite() } else { None }.unwrap_or(node.table_move());
        let everything = is_root || position.is_check() || node.depth > PLAUSIBLE_DROPS_DEPTH;
        let quiets = if everything {
            Quiets::All
        } else {
            Quiets::Plausible
        };
        let mut picker = Picker::new(self.moves, first, self.path.frame(node.ply).killer, quiets);

        loop {
            let Some(mv) = picker.next(self.cpu, self.moves, self.history, &node.scene) else {
                if progress.best <= -WON && picker.add_implausible(self.moves, &node.scene) {
                    continue;
                }
                break;
            };
            if mv == node.excluded || (is_root && !self.root.allows(mv)) {
                continue;
            }
            progress.count += 1;
            let trial = Trial::new(self.history, node, &progress, mv, picker.promise());
            if !is_root && progress.best > -WON {
                if node.has_tried_enough_quiets(&progress) {
                    picker.keep_only_checks(self.moves, &node.scene);
                }
                if node.prunes(&progress, &trial) {
                    continue;
                }
            }
            let extension = match self.extension(node, &trial) {
                Ok(plies) => plies,
                Err(proven) => {
                    progress.best = proven;
                    break;
                }
            };

            let nodes_before = self.nodes;
            let value = self.try_move::<PV>(node, &progress, &trial, node.depth - 1 + extension);
            if self.aborted {
                break;
            }
            if PV && value > progress.alpha {
                self.path.extend_line(node.ply, mv);
            }
            if is_root {
                self.root.spend(mv, self.nodes - nodes_before);
                if value > progress.alpha {
                    self.root.promote(value, self.path.root_line());
                }
            }
            progress.record(mv, value);
            if value >= node.beta {
                break;
            }
        }
        picker.finish(self.moves);
        progress
    }

    /// Searches one move to `depth`: first cheaply, and again in full only if it may be the best.
    #[inline(always)]
    fn try_move<const PV: bool>(
        &mut self,
        node: &Node<'_>,
        progress: &Progress,
        trial: &Trial,
        depth: i32,
    ) -> Value {
        let (alpha, ply) = (progress.alpha, node.ply + 1);
        let mut child = *node.scene.position;
        self.enter(node.scene.position, &mut child, trial.mv, node.ply);
        self.path.frame(node.ply).is_quiet = !trial.noisy;

        let mut value = INFINITE;
        if !PV || progress.count > 1 {
            let reduced = (depth - node.reduction::<PV>(progress, trial)).max(depth.min(1));
            let expects_cutoff = reduced < depth || !node.expects_cutoff;
            value = -self.search::<false>(&child, -alpha - 1, -alpha, reduced, ply, expects_cutoff);
            if value > alpha && reduced < depth && !self.aborted {
                value = -self.search::<false>(
                    &child,
                    -alpha - 1,
                    -alpha,
                    depth,
                    ply,
                    !node.expects_cutoff,
                );
            }
        }
        if PV && value > alpha && !self.aborted {
            value = -self.search::<true>(&child, -node.beta, -alpha, depth, ply, false);
        }
        self.path.pop();
        value
    }

    /// Learns from the finished node, and gives its score.
    #[inline(always)]
    fn conclude(&mut self, node: &Node<'_>, progress: &Progress) -> Value {
        let position = node.scene.position;
        if progress.count == 0 {
            return if node.excluded == Move::NONE {
                score_without_moves(position, node.ply)
            } else {
                node.alpha
            };
        }
        let bound = if progress.best >= node.beta {
            Bound::LOWER
        } else if progress.best_move == Move::NONE {
            Bound::UPPER
        } else {
            Bound::EXACT
        };
        if bound == Bound::LOWER && progress.best_move != Move::NONE {
            self.learn_from_cutoff(node, progress);
        } else if bound == Bound::UPPER {
            self.learn_from_failure(node);
        }
        if node.excluded == Move::NONE && (node.ply > 0 || self.root.seeks_best()) {
            self.learn_from_eval_error(node, progress, bound);
            let Node {
                raw_eval: eval,
                depth,
                was_pv,
                ..
            } = *node;
            let entry = Entry {
                mv: progress.best_move,
                score: progress.best,
                eval,
                depth,
                bound,
                was_pv,
            };
            self.table.store(position.key(), node.ply, entry);
        }
        progress.best
    }
}

/// The score of a node for which the picker gave no move.
#[inline(always)]
fn score_without_moves(position: &Position, ply: usize) -> Value {
    if position.is_check() {
        -mate_at(ply)
    } else {
        DRAW
    }
}

impl Node<'_> {
    #[inline(always)]
    pub(super) fn table_move(&self) -> Move {
        self.entry.map_or(Move::NONE, |entry| entry.mv)
    }
}

impl Progress {
    #[inline(always)]
    fn new(node: &Node<'_>) -> Progress {
        let position = node.scene.position;
        let (_, shields) = position.slider_checks_and_shields(!position.turn());
        Progress {
            alpha: node.alpha,
            best: -INFINITE,
            best_move: Move::NONE,
            count: 0,
            discoverers: shields & position.side(position.turn()),
            failures: [Move::NONE; MAX_FAILURES],
            failure_count: 0,
        }
    }

    /// The moves that did not raise alpha.
    #[inline(always)]
    pub(super) fn failures(&self) -> &[Move] {
        &self.failures[..self.failure_count]
    }

    #[inline(always)]
    fn record(&mut self, mv: Move, value: Value) {
        self.best = self.best.max(value);
        if value > self.alpha {
            (self.alpha, self.best_move) = (value, mv);
        } else if self.failure_count < MAX_FAILURES {
            self.failures[self.failure_count] = mv;
            self.failure_count += 1;
        }
    }
}
