//! Quiescence search: captures, check evasions and, at its first plies, checking drops.

use super::{pruning, searcher::Searcher};
use crate::{
    engine::{
        correction::corrected,
        move_picker::{MovePicker, OrderingContext, Quiets, is_noisy},
        nnue::Simd,
        params,
        pruning_net::{MoveFacts, NodeKind},
        score::{DRAW, MAX_EVAL, Value, WON, mate_at},
        table::{Bound, TtEntry},
    },
    rules::{Move, Position},
};

/// A quiescence node that did not fail high by standing pat.
struct QsNode<'a> {
    ordering: OrderingContext<'a>,
    /// The depth: 0 at the first ply of quiescence, and negative below.
    depth: i32,
    ply: usize,
    beta: Value,
    entry: Option<TtEntry>,
    /// Stand pat: the score if no move is made. In check, it is the score of being mated.
    stand_pat: Value,
    quiets: Quiets,
    tt_move: Move,
}

impl<C: Simd> Searcher<'_, C> {
    #[inline(always)]
    pub(super) fn qsearch<const PV: bool>(
        &mut self,
        position: &Position,
        alpha: Value,
        beta: Value,
        depth: i32,
        ply: usize,
    ) -> Value {
        self.cpu.run(
            #[inline(always)]
            move || self.qsearch_node::<PV>(position, alpha, beta, depth, ply),
        )
    }

    #[inline(always)]
    fn qsearch_node<const PV: bool>(
        &mut self,
        position: &Position,
        alpha: Value,
        beta: Value,
        depth: i32,
        ply: usize,
    ) -> Value {
        if PV {
            self.stack.clear_pv(ply);
        }
        if let Some(value) = self.terminal_score(position, alpha, beta, ply) {
            return value;
        }

        let maps = self.attack_maps(position);
        if let Some(value) = self.mate_in_one::<PV>(position, &maps, ply) {
            return value;
        }
        let entry = self.table.probe(position.key(), ply);
        if !PV && let Some(value) = entry.and_then(|entry| entry.cutoff(alpha, beta, 0)) {
            return value;
        }

        let (eval, stand_pat) = if position.is_check() {
            (DRAW, -mate_at(ply))
        } else {
            let correction = self.correction.get(self.correction_keys(position, ply));
            match entry {
                Some(entry) => (entry.eval, entry.refine(corrected(entry.eval, correction))),
                None => {
                    let eval = self.evaluate(position, &maps, ply);
                    if self.leaves.is_some() {
                        self.record_leaf(ply, eval, alpha);
                    }
                    (eval, corrected(eval, correction))
                }
            }
        };
        let tt_pv = entry.is_some_and(|entry| entry.tt_pv);
        let mut result = TtEntry {
            mv: Move::NONE,
            score: stand_pat,
            eval,
            depth: 0,
            bound: Bound::LOWER,
            tt_pv,
        };
        if stand_pat < beta {
            let quiets = if position.is_check() {
                Quiets::All
            } else if -depth < params::quiescence_check_plies()
                && stand_pat + params::quiescence_check_margin() > alpha
            {
                Quiets::SafeDropChecks
            } else {
                Quiets::None
            };
            let rough_eval = stand_pat.clamp(-MAX_EVAL, MAX_EVAL);
            self.stack
                .set_eval(ply, (!position.is_check()).then_some(rough_eval), eval);
            let hint = entry
                .map(|entry| entry.mv)
                .filter(|&mv| quiets != Quiets::None || is_noisy(position, mv));
            let node = QsNode {
                ordering: self.ordering(position, &maps, depth, ply),
                depth,
                ply,
                beta,
                entry,
                stand_pat,
                quiets,
                tt_move: hint.unwrap_or(Move::NONE),
            };
            (result.score, result.mv) = self.qsearch_moves::<PV>(&node, alpha.max(stand_pat));
            result.bound = if result.score >= beta {
                Bound::LOWER
            } else {
                Bound::UPPER
            };
        } else if entry.is_some() {
            return stand_pat;
        }
        if !self.aborted {
            self.table.store(position.key(), ply, result);
        }
        result.score
    }

    /// The move loop of quiescence. Returns the best score, and the move that raised alpha if one
    /// did.
    #[inline(always)]
    fn qsearch_moves<const PV: bool>(
        &mut self,
        node: &QsNode<'_>,
        mut alpha: Value,
    ) -> (Value, Move) {
        let (mut best, mut best_move) = (node.stand_pat, Move::NONE);
        let mut quiet_evasions = params::quiescence_quiet_evasions();
        let mut picker = MovePicker::new(self.moves, node.tt_move, Move::NONE, node.quiets);
        let OrderingContext { position, maps, .. } = node.ordering;
        let (mut count, mut context) = (0, None);
        while let Some(mv) = picker.next(self.cpu, self.moves, self.history, &node.ordering) {
            self.prefetch_child(position, mv);
            count += 1;
            let mut estimate = None;
            if best > -WON {
                // Evasion pruning: once one evasion avoids mate, few more quiet ones are tried.
                let noisy = is_noisy(position, mv);
                quiet_evasions -= i32::from(node.quiets == Quiets::All && !noisy);
                if quiet_evasions < 0 {
                    break;
                }
                let context = context.get_or_insert_with(
                    #[inline(always)]
                    || {
                        let kind = if PV { NodeKind::Pv } else { NodeKind::All };
                        let facts = self
                            .stack
                            .node_facts(node.ply, node.depth, kind, alpha, node.entry);
                        self.pruner.context(self.cpu, &node.ordering, facts)
                    },
                );
                let facts = MoveFacts {
                    mv,
                    noisy,
                    gives_check: maps.checks_directly(position, mv),
                    count,
                    is_bad_capture: picker.is_at_bad_captures(),
                    history: picker.history_score(self.history, position, mv),
                };
                estimate = Some(self.pruner.estimate_move(context, &facts));
                if pruning::is_futile_in_quiescence(!facts.noisy, estimate) {
                    continue;
                }
            }
            let mut child = *node.ordering.position;
            self.make_move(node.ordering.position, &mut child, mv, node.ply);
            let value =
                -self.qsearch::<PV>(&child, -node.beta, -alpha, node.depth - 1, node.ply + 1);
            self.unmake_move();
            if !self.aborted {
                self.pruner.label(estimate, value > alpha);
            }
            best = best.max(value);
            if value > alpha {
                (alpha, best_move) = (value, mv);
                if PV {
                    self.stack.update_pv(node.ply, mv);
                    context = None;
                }
            }
            if value >= node.beta || self.aborted {
                break;
            }
        }
        picker.finish(self.moves);
        (best, best_move)
    }
}
