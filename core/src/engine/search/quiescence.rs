//! Quiescence search: captures, check evasions and, at its first ply, checking drops.

use super::searcher::Searcher;
use crate::{
    engine::{
        attack_maps::AttackMaps,
        correction::CorrectionKeys,
        move_picker::{MovePicker, OrderingContext, Quiets, is_noisy},
        nnue::Simd,
        params,
        score::{DRAW, Value, WON, mate_at},
        see::{self, see_ge},
        table::{Bound, TtEntry},
    },
    rules::{Move, Position},
};

/// A quiescence node that did not fail high by standing pat.
struct QsNode<'a> {
    ordering: OrderingContext<'a>,
    ply: usize,
    beta: Value,
    /// Stand pat: the score if no move is made. In check, that is being mated.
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
        ply: usize,
        with_checks: bool,
    ) -> Value {
        self.cpu.run(
            #[inline(always)]
            move || self.qsearch_node::<PV>(position, alpha, beta, ply, with_checks),
        )
    }

    #[inline(always)]
    fn qsearch_node<const PV: bool>(
        &mut self,
        position: &Position,
        alpha: Value,
        beta: Value,
        ply: usize,
        with_checks: bool,
    ) -> Value {
        if PV {
            self.stack.clear_pv(ply);
        }
        if let Some(value) = self.terminal_score(position, alpha, beta, ply) {
            return value;
        }

        let maps = AttackMaps::new(position);
        if let Some(value) = self.mate_in_one::<PV>(position, &maps, ply) {
            return value;
        }
        let entry = self.table.probe(position.key(), ply);
        if let Some(entry) = entry
            && !PV
            && (entry.at_least(beta) || entry.at_most(alpha))
        {
            return entry.score;
        }

        let (eval, stand_pat) = match entry {
            _ if position.is_check() => (DRAW, -mate_at(ply)),
            Some(entry) => (
                entry.eval,
                entry.refine(
                    self.correction
                        .apply(CorrectionKeys::new(position), entry.eval),
                ),
            ),
            None => {
                let eval = self.evaluate(position, &maps, ply);
                (
                    eval,
                    self.correction.apply(CorrectionKeys::new(position), eval),
                )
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
            } else if with_checks && stand_pat + params::quiescence_check_margin() > alpha {
                Quiets::SafeDropChecks
            } else {
                Quiets::None
            };
            let hint = entry
                .map(|entry| entry.mv)
                .filter(|&mv| quiets != Quiets::None || is_noisy(position, mv));
            let node = QsNode {
                ordering: self.ordering(position, &maps, ply),
                ply,
                beta,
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

    /// The best score, and the move that raised alpha if one did.
    #[inline(always)]
    fn qsearch_moves<const PV: bool>(
        &mut self,
        node: &QsNode<'_>,
        mut alpha: Value,
    ) -> (Value, Move) {
        let (mut best, mut best_move) = (node.stand_pat, Move::NONE);
        let mut quiet_evasions = params::quiescence_quiet_evasions();
        let mut picker = MovePicker::new(self.moves, node.tt_move, Move::NONE, node.quiets);
        while let Some(mv) = picker.next(self.cpu, self.moves, self.history, &node.ordering) {
            if best > -WON {
                // Evasion pruning: once one evasion avoids mate, few more quiet ones are tried.
                quiet_evasions -=
                    i32::from(node.quiets == Quiets::All && !is_noisy(node.ordering.position, mv));
                if picker.is_at_bad_captures() || quiet_evasions < 0 {
                    break;
                }
                if node.should_prune(mv, alpha) {
                    continue;
                }
            }
            let mut child = *node.ordering.position;
            self.make_move(node.ordering.position, &mut child, mv, node.ply);
            let value = -self.qsearch::<PV>(&child, -node.beta, -alpha, node.ply + 1, false);
            self.unmake_move();
            best = best.max(value);
            if value > alpha {
                (alpha, best_move) = (value, mv);
                if PV {
                    self.stack.update_pv(node.ply, mv);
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

impl QsNode<'_> {
    /// SEE pruning of drops, and delta pruning of captures that cannot reach alpha.
    #[inline(always)]
    fn should_prune(&self, mv: Move, alpha: Value) -> bool {
        let OrderingContext { position, maps, .. } = self.ordering;
        if mv.is_drop() {
            return !see_ge(position, maps, mv, -params::quiescence_see());
        }
        !position.is_check()
            && !maps.checks_directly(position, mv)
            && self.stand_pat + params::quiescence_futility() + see::gain(position, mv) <= alpha
    }
}
