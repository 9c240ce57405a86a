//! The main search: fail-soft principal variation search (PVS), with the null move, ProbCut and
//! singular searches that recurse into it.

use super::{
    node::{MoveInfo, MoveLoop, Node},
    pruning,
    reduction::late_move_reduction,
    searcher::Searcher,
};
use crate::{
    engine::{
        correction::CorrectionKeys,
        history::PieceTo,
        move_picker::{MovePicker, Quiets},
        nnue::Simd,
        params,
        score::{DRAW, INFINITE, Value, WON, is_mate, mate_at},
        table::{Bound, TtEntry},
    },
    rules::{Move, Position},
};

/// Losing-drop pruning: up to this depth, non-checking drops that hang the piece are not generated.
const NO_LOSING_DROPS_DEPTH: i32 = 4;

/// What the singular search says about the TT move.
enum Singularity {
    /// Search the move this many plies deeper; negative for a reduction.
    Extend(i32),
    /// Multi-cut: another move beats beta too, so the node fails high with this score.
    MultiCut(Value),
}

impl<C: Simd> Searcher<'_, C> {
    /// The score of `position`, or a bound on it if it is outside the window. `PV` marks a PV node;
    /// all others have a null window.
    #[inline(always)]
    pub(super) fn search<const PV: bool>(
        &mut self,
        position: &Position,
        alpha: Value,
        beta: Value,
        depth: i32,
        ply: usize,
        cut_node: bool,
    ) -> Value {
        if depth <= 0 {
            return self.qsearch::<PV>(position, alpha, beta, 0, ply);
        }
        self.cpu.run(
            #[inline(always)]
            move || self.search_node::<PV>(position, alpha, beta, depth, ply, cut_node),
        )
    }

    #[inline(always)]
    fn search_node<const PV: bool>(
        &mut self,
        position: &Position,
        alpha: Value,
        beta: Value,
        depth: i32,
        ply: usize,
        cut_node: bool,
    ) -> Value {
        let is_root = PV && ply == 0;
        if PV {
            self.stack.clear_pv(ply);
        }
        if !is_root && let Some(value) = self.terminal_score(position, alpha, beta, ply) {
            return value;
        }

        // TT cutoff. The attack maps are built before the probe, to hide the latency of the TT
        // prefetch.
        let maps = self.attack_maps(position);
        let entry = self.table.probe(position.key(), ply);
        if let Some(entry) = entry
            && !PV
            && entry.depth >= depth
            && (entry.at_least(beta) || entry.at_most(alpha))
        {
            return entry.score;
        }
        if !is_root && let Some(value) = self.mate_in_one::<PV>(position, &maps, ply) {
            return value;
        }

        // Static evaluation, with correction history.
        let raw_eval = match entry {
            _ if position.is_check() => None,
            Some(entry) => Some(entry.eval),
            None => Some(self.evaluate(position, &maps, ply)),
        };
        let correction_keys = CorrectionKeys::new(position);
        let eval = raw_eval.map(|eval| self.correction.apply(correction_keys, eval));
        if let Some(eval) = eval {
            self.update_history_by_eval(ply, eval);
        }
        self.stack.set_eval(ply, eval);
        self.stack.at(ply + 1).killer = Move::NONE;
        let earlier_eval = self
            .stack
            .earlier(ply, 2)
            .eval
            .or(self.stack.earlier(ply, 4).eval);
        let mut node = Node {
            ordering: self.ordering(position, &maps, ply),
            ply,
            depth,
            alpha,
            beta,
            cut_node,
            entry,
            tt_pv: PV || entry.is_some_and(|entry| entry.tt_pv),
            eval: eval.unwrap_or(DRAW),
            raw_eval: raw_eval.unwrap_or(DRAW),
            correction_keys,
            improving: eval > earlier_eval,
            excluded: Move::NONE,
        };

        if !PV && let Some(value) = self.prune_node(&node) {
            return value;
        }
        // Internal iterative reduction (IIR): without a TT move the ordering is poor, so a cheaper
        // search finds one for the next visit.
        if depth >= 4 && !is_root && (PV || cut_node) && node.tt_move() == Move::NONE {
            node.depth -= 1;
        }
        self.search_moves::<PV>(&node)
    }

    /// Whole-node pruning: a bound on the score, if one can be had without the move loop.
    #[inline(always)]
    fn prune_node(&mut self, node: &Node<'_>) -> Option<Value> {
        let position = node.ordering.position;
        if position.is_check() || is_mate(node.beta) {
            return None;
        }
        let estimate = node
            .entry
            .map_or(node.eval, |entry| entry.refine(node.eval));
        if let Some(value) = pruning::reverse_futility(node, estimate) {
            return Some(value);
        }
        if pruning::should_razor(node, estimate) {
            let value = self.qsearch::<false>(position, node.alpha, node.beta, 0, node.ply);
            if value <= node.alpha {
                return Some(value);
            }
        }
        if let Some(value) = self.null_move(node, estimate) {
            return Some(value);
        }
        self.probcut(node)
    }

    /// Null move pruning: if passing still fails high, a real move would too. With drops there is
    /// hardly any zugzwang, so there is no verification search.
    #[inline(always)]
    fn null_move(&mut self, node: &Node<'_>, estimate: Value) -> Option<Value> {
        if self.stack.earlier(node.ply, 1).piece_to == PieceTo::NONE {
            return None;
        }
        let depth = node.depth - pruning::null_move_reduction(node, estimate)?;
        let (beta, ply) = (node.beta, node.ply + 1);
        let mut child = *node.ordering.position;
        self.make_null_move(node.ordering.position, &mut child, node.ply);
        let value = -self.search::<false>(&child, -beta, 1 - beta, depth, ply, !node.cut_node);
        self.unmake_move();
        // A mate found after a null move is not proven.
        (value >= beta).then_some(if is_mate(value) { beta } else { value })
    }

    /// ProbCut: a good capture or safe checking drop that beats beta by a wide margin in a shallow
    /// search would very likely beat beta in the full one.
    #[inline(always)]
    fn probcut(&mut self, node: &Node<'_>) -> Option<Value> {
        let beta = pruning::probcut_beta(node)?;
        let (depth, ply) = (node.depth + 1 - params::probcut_depth(), node.ply + 1);
        let mut picker =
            MovePicker::new(self.moves, Move::NONE, Move::NONE, Quiets::SafeDropChecks);
        let mut result = None;
        while result.is_none()
            && let Some(mv) = picker.next(self.cpu, self.moves, self.history, &node.ordering)
        {
            if picker.is_at_bad_captures() || self.aborted {
                break;
            }
            let mut child = *node.ordering.position;
            self.make_move(node.ordering.position, &mut child, mv, node.ply);
            let mut value = -self.qsearch::<false>(&child, -beta, 1 - beta, 0, ply);
            if value >= beta {
                value = -self.search::<false>(&child, -beta, 1 - beta, depth, ply, !node.cut_node);
            }
            self.unmake_move();
            result = (value >= beta).then_some(if is_mate(value) {
                value
            } else {
                value - params::probcut_margin()
            });
        }
        picker.finish(self.moves);
        result
    }

    #[inline(always)]
    fn search_moves<const PV: bool>(&mut self, node: &Node<'_>) -> Value {
        self.cpu.run(
            #[inline(always)]
            move || {
                let state = self.move_loop::<PV>(node);
                if self.aborted {
                    DRAW
                } else {
                    self.finish_node(node, &state)
                }
            },
        )
    }

    #[inline(always)]
    fn move_loop<const PV: bool>(&mut self, node: &Node<'_>) -> MoveLoop {
        let (position, is_root) = (node.ordering.position, PV && node.ply == 0);
        let mut state = MoveLoop::new(node);
        let first = if is_root { self.root.pv_move() } else { None }.unwrap_or(node.tt_move());
        let may_prune = !is_root || self.shared.limits.prune_root;
        let quiets = if !may_prune || position.is_check() || node.depth > NO_LOSING_DROPS_DEPTH {
            Quiets::All
        } else {
            Quiets::NoLosingDrops
        };
        let mut picker = MovePicker::new(self.moves, first, self.stack.at(node.ply).killer, quiets);

        let mut context = None;
        let mut quiets_estimate = None;
        if !is_root && pruning::may_be_futile(node) {
            let context = context.insert(self.pruning_context::<PV>(node));
            quiets_estimate =
                Some(self.prune_futile_quiets(node, context, &mut state, &mut picker));
        }

        loop {
            let Some(mv) = picker.next(self.cpu, self.moves, self.history, &node.ordering) else {
                if state.best <= -WON && picker.add_losing_drops(self.moves, &node.ordering) {
                    continue;
                }
                break;
            };
            if mv == node.excluded || (is_root && !self.root.allows(mv)) {
                continue;
            }
            state.count += 1;
            let mut info = MoveInfo::new(node, &state, mv);
            if state.best > -INFINITE && mv != first {
                let context = context.get_or_insert_with(
                    #[inline(always)]
                    || self.pruning_context::<PV>(node),
                );
                info.estimate = Some(self.estimate_move(node, context, &state, &picker, &info));
            }
            // Pruning starts only once some move avoids being mated, so that mate scores stay
            // proven.
            if may_prune
                && state.best > -WON
                && self.prune_move(node, &mut state, &mut picker, &info)
            {
                continue;
            }
            let extension = match self.singularity(node, mv) {
                Singularity::Extend(plies) => plies,
                Singularity::MultiCut(value) => {
                    state.best = value;
                    break;
                }
            };

            let nodes_before = self.nodes;
            let value = self.search_move::<PV>(node, &state, &info, node.depth - 1 + extension);
            if self.aborted {
                break;
            }
            self.pruner.label(info.estimate, value > state.alpha);
            if PV && value > state.alpha {
                self.stack.update_pv(node.ply, mv);
            }
            if is_root {
                self.root.add_nodes(mv, self.nodes - nodes_before);
                if value > state.alpha {
                    self.root
                        .update_pv(value, value >= node.beta, self.stack.root_pv());
                }
            }
            state.record(mv, value);
            if value >= node.beta {
                break;
            }
        }
        picker.finish(self.moves);
        self.label_quiets(node, &state, quiets_estimate);
        state
    }

    /// Singular extensions apply to a TT move with a deep enough lower bound.
    #[inline(always)]
    fn singularity(&mut self, node: &Node<'_>, mv: Move) -> Singularity {
        match node.entry {
            Some(entry)
                if entry.mv == mv
                    // The limit on the ply caps the extensions along a line.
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
        let value = self.search_moves::<false>(&Node {
            alpha: singular_beta - 1,
            beta: singular_beta,
            depth: (node.depth - 1) / 2,
            excluded: mv,
            ..*node
        });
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

    /// PVS with LMR for one move: a reduced null-window search, and re-searches at full depth and
    /// with the full window only while the move beats alpha.
    #[inline(always)]
    fn search_move<const PV: bool>(
        &mut self,
        node: &Node<'_>,
        state: &MoveLoop,
        info: &MoveInfo,
        depth: i32,
    ) -> Value {
        let (alpha, ply) = (state.alpha, node.ply + 1);
        let mut child = *node.ordering.position;
        self.make_move(node.ordering.position, &mut child, info.mv, node.ply);
        self.stack.at(node.ply).is_quiet = !info.noisy;

        let mut value = INFINITE;
        if !PV || state.count > 1 {
            let reduced = (depth - late_move_reduction::<PV>(node, state, info)).max(depth.min(1));
            let cut_node = reduced < depth || !node.cut_node;
            value = -self.search::<false>(&child, -alpha - 1, -alpha, reduced, ply, cut_node);
            if value > alpha && reduced < depth && !self.aborted {
                value =
                    -self.search::<false>(&child, -alpha - 1, -alpha, depth, ply, !node.cut_node);
            }
        }
        if PV && value > alpha && !self.aborted {
            value = -self.search::<true>(&child, -node.beta, -alpha, depth, ply, false);
        }
        self.unmake_move();
        value
    }

    /// Detects mate and stalemate, updates the histories and the TT, and gives the node's score.
    #[inline(always)]
    fn finish_node(&mut self, node: &Node<'_>, state: &MoveLoop) -> Value {
        let position = node.ordering.position;
        if state.best == -INFINITE {
            return if node.excluded != Move::NONE {
                node.alpha
            } else if position.is_check() {
                -mate_at(node.ply)
            } else {
                DRAW
            };
        }
        let bound = if state.best >= node.beta {
            Bound::LOWER
        } else if state.best_move == Move::NONE {
            Bound::UPPER
        } else {
            Bound::EXACT
        };
        if bound == Bound::LOWER && state.best_move != Move::NONE {
            self.update_history_on_cutoff(node, state);
        } else if bound == Bound::UPPER {
            self.update_history_on_fail_low(node);
        }
        // No TT store or correction update after a singular search or a later MultiPV line: both
        // exclude moves.
        if node.excluded == Move::NONE && (node.ply > 0 || self.root.is_first_pv()) {
            self.update_correction(node, state, bound);
            let entry = TtEntry {
                mv: state.best_move,
                score: state.best,
                eval: node.raw_eval,
                depth: node.depth,
                bound,
                tt_pv: node.tt_pv,
            };
            self.table.store(position.key(), node.ply, entry);
        }
        state.best
    }
}
