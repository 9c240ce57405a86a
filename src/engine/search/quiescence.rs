//! The search at the leaves: captures, answers to checks and, at its first ply, checking drops.

use super::Searcher;
use crate::{
    engine::{
        attack_maps::Tactics,
        correction::Likeness,
        move_picker::{Picker, Quiets, Scene, is_noisy},
        nnue::Kernel,
        params,
        score::{DRAW, Value, WON, mate_at},
        see,
        table::{Bound, Entry},
    },
    rules::{Move, Position},
};

/// A leaf whose static evaluation has not settled it.
struct Leaf<'a> {
    scene: Scene<'a>,
    ply: usize,
    beta: Value,
    /// The score if no move is made; being mated, when in check.
    standing: Value,
    quiets: Quiets,
    table_move: Move,
}

impl<C: Kernel> Searcher<'_, C> {
    #[inline(always)]
    pub(super) fn quiesce<const PV: bool>(
        &mut self,
        position: &Position,
        alpha: Value,
        beta: Value,
        ply: usize,
        with_checks: bool,
    ) -> Value {
        self.cpu.run(
            #[inline(always)]
            move || self.visit_leaf::<PV>(position, alpha, beta, ply, with_checks),
        )
    }

    #[inline(always)]
    fn visit_leaf<const PV: bool>(
        &mut self,
        position: &Position,
        alpha: Value,
        beta: Value,
        ply: usize,
        with_checks: bool,
    ) -> Value {
        if PV {
            self.path.clear_line(ply);
        }
        if let Some(value) = self.settled(position, alpha, beta, ply) {
            return value;
        }

        let tactics = Tactics::new(position);
        if let Some(value) = self.mate_by_drop::<PV>(position, &tactics, ply) {
            return value;
        }
        let entry = self.table.probe(position.key(), ply);
        if let Some(entry) = entry
            && !PV
            && (entry.at_least(beta) || entry.at_most(alpha))
        {
            return entry.score;
        }

        let (eval, standing) = match entry {
            _ if position.is_check() => (DRAW, -mate_at(ply)),
            Some(entry) => (
                entry.eval,
                entry.refine(self.correction.apply(Likeness::new(position), entry.eval)),
            ),
            None => {
                let eval = self
                    .layers
                    .evaluate(self.cpu, self.net, position, &tactics, ply);
                (eval, self.correction.apply(Likeness::new(position), eval))
            }
        };
        let was_pv = entry.is_some_and(|entry| entry.was_pv);
        let mut result = Entry {
            mv: Move::NONE,
            score: standing,
            eval,
            depth: 0,
            bound: Bound::LOWER,
            was_pv,
        };
        if standing < beta {
            let quiets = if position.is_check() {
                Quiets::All
            } else if with_checks && standing + params::quiescence_check_margin() > alpha {
                Quiets::SafeDropChecks
            } else {
                Quiets::None
            };
            let hint = entry
                .map(|entry| entry.mv)
                .filter(|&mv| quiets != Quiets::None || is_noisy(position, mv));
            let scene = Scene {
                position,
                tactics: &tactics,
                context: self.path.context(position, ply),
                prior: self.net.prior(),
            };
            let leaf = Leaf {
                scene,
                ply,
                beta,
                standing,
                quiets,
                table_move: hint.unwrap_or(Move::NONE),
            };
            (result.score, result.mv) = self.try_leaf_moves::<PV>(&leaf, alpha.max(standing));
            result.bound = if result.score >= beta {
                Bound::LOWER
            } else {
                Bound::UPPER
            };
        } else if entry.is_some() {
            return standing;
        }
        if !self.aborted {
            self.table.store(position.key(), ply, result);
        }
        result.score
    }

    /// The best score, and the move that raised alpha if one did.
    #[inline(always)]
    fn try_leaf_moves<const PV: bool>(
        &mut self,
        leaf: &Leaf<'_>,
        mut alpha: Value,
    ) -> (Value, Move) {
        let (mut best, mut best_move) = (leaf.standing, Move::NONE);
        let mut spare_evasions = params::quiescence_spare_evasions();
        let mut picker = Picker::new(self.moves, leaf.table_move, Move::NONE, leaf.quiets);
        while let Some(mv) = picker.next(self.cpu, self.moves, self.history, &leaf.scene) {
            if best > -WON {
                // Once one answer to a check avoids mate, many quiet ones would only swell the tree.
                spare_evasions -=
                    i32::from(leaf.quiets == Quiets::All && !is_noisy(leaf.scene.position, mv));
                if picker.is_at_bad_captures() || spare_evasions < 0 {
                    break;
                }
                if leaf.is_hopeless(mv, alpha) {
                    continue;
                }
            }
            let mut child = *leaf.scene.position;
            self.enter(leaf.scene.position, &mut child, mv, leaf.ply);
            let value = -self.quiesce::<PV>(&child, -leaf.beta, -alpha, leaf.ply + 1, false);
            self.path.pop();
            best = best.max(value);
            if value > alpha {
                (alpha, best_move) = (value, mv);
                if PV {
                    self.path.extend_line(leaf.ply, mv);
                }
            }
            if value >= leaf.beta || self.aborted {
                break;
            }
        }
        picker.finish(self.moves);
        (best, best_move)
    }
}

impl Leaf<'_> {
    /// Whether a move cannot be expected to reach alpha.
    #[inline(always)]
    fn is_hopeless(&self, mv: Move, alpha: Value) -> bool {
        let Scene {
            position, tactics, ..
        } = self.scene;
        if mv.is_drop() {
            return !see::at_least(position, tactics, mv, -params::quiescence_loss());
        }
        !position.is_check()
            && !tactics.checks_directly(position, mv)
            && self.standing + params::quiescence_futility() + see::gain(position, mv) <= alpha
    }
}
