//! Staged move generation and ordering, so that a cutoff spares the later stages: the TT move, good
//! captures, safe checking drops, the killer, quiet moves, bad captures.

mod context;
mod scoring;
mod stack;
#[cfg(test)]
mod tests;

pub(super) use context::{OrderingContext, is_noisy};
pub(super) use scoring::Quiets;
pub(super) use stack::MoveStack;

use super::{history::MoveHistory, nnue::Simd, params};
use crate::rules::{Move, Position};
use scoring::{
    is_good_noisy, push_drop_checks, push_losing_drops, push_noisy, push_quiets, safe_checks,
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum PickerStage {
    TtMove,
    GenerateNoisy,
    GoodNoisy,
    DropChecks,
    GenerateQuiets,
    Quiets,
    BadNoisy,
}

pub(super) struct MovePicker {
    stage: PickerStage,
    tt_move: Move,
    killer: Move,
    quiets: Quiets,
    /// The start of this node's moves on the move stack. Bad captures are kept in
    /// `base..stage_start`.
    base: usize,
    /// The start of the current stage's moves on the move stack.
    stage_start: usize,
    /// The stack index of the next bad capture to return.
    next_bad: usize,
    quiet_score: i32,
}

impl MovePicker {
    /// The TT move and the killer need not be legal; each is checked before it is returned.
    #[inline(always)]
    pub(super) fn new(
        stack: &MoveStack,
        tt_move: Move,
        killer: Move,
        quiets: Quiets,
    ) -> MovePicker {
        let base = stack.len();
        MovePicker {
            stage: PickerStage::TtMove,
            tt_move,
            killer,
            quiets,
            base,
            stage_start: base,
            next_bad: base,
            quiet_score: 0,
        }
    }

    /// Pops this node's moves off the move stack.
    #[inline(always)]
    pub(super) fn finish(self, stack: &mut MoveStack) {
        stack.truncate(self.base);
    }

    /// Late move pruning: from now on, leaves out the quiet moves that give no check.
    #[inline(always)]
    pub(super) fn keep_only_checks(
        &mut self,
        stack: &mut MoveStack,
        ordering: &OrderingContext<'_>,
    ) {
        if self.quiets > Quiets::Checks {
            self.quiets = Quiets::Checks;
            if self.stage == PickerStage::Quiets {
                let OrderingContext { position, maps, .. } = *ordering;
                // The test of the target alone is the cheaper one, and rules out most moves.
                let squares = maps.check_squares();
                stack.retain(self.stage_start, |mv| squares & mv.to().bit() != 0);
                stack.retain(self.stage_start, |mv| maps.checks_directly(position, mv));
            }
        }
    }

    /// Adds the drops that [`Quiets::NoLosingDrops`] left out. A node whose moves so far all get
    /// mated must try them before it returns a mate score. Returns false in any other mode.
    #[inline(always)]
    pub(super) fn add_losing_drops(
        &mut self,
        stack: &mut MoveStack,
        ordering: &OrderingContext<'_>,
    ) -> bool {
        if self.quiets != Quiets::NoLosingDrops {
            return false;
        }
        push_losing_drops(stack, ordering);
        (self.quiets, self.stage) = (Quiets::All, PickerStage::Quiets);
        true
    }

    /// The history score of `mv`, the move that was returned last: capture history for a noisy
    /// move, or else the sum of the quiet histories and the policy.
    #[inline(always)]
    pub(super) fn history_score(
        &self,
        history: &MoveHistory,
        position: &Position,
        mv: Move,
    ) -> i32 {
        if is_noisy(position, mv) {
            history.noisy(position, position.mover(mv), mv.to())
        } else {
            // Quiet scores are halved to fit 16 bits, so undo that.
            2 * self.quiet_score
        }
    }

    /// Whether the move that was returned last came from the bad-capture stage.
    #[inline(always)]
    pub(super) fn is_at_bad_captures(&self) -> bool {
        self.stage == PickerStage::BadNoisy
    }

    #[inline(always)]
    pub(super) fn next(
        &mut self,
        cpu: impl Simd,
        stack: &mut MoveStack,
        history: &MoveHistory,
        ordering: &OrderingContext<'_>,
    ) -> Option<Move> {
        cpu.run(
            #[inline(always)]
            move || self.advance(cpu, stack, history, ordering),
        )
    }

    /// Goes through the stages until one gives a move.
    #[inline(always)]
    fn advance(
        &mut self,
        cpu: impl Simd,
        stack: &mut MoveStack,
        history: &MoveHistory,
        ordering: &OrderingContext<'_>,
    ) -> Option<Move> {
        let OrderingContext { position, maps, .. } = *ordering;
        loop {
            match self.stage {
                PickerStage::TtMove => {
                    self.stage = PickerStage::GenerateNoisy;
                    if self.tt_move != Move::NONE && position.is_legal(self.tt_move, maps.danger())
                    {
                        return Some(self.tt_move);
                    }
                }
                PickerStage::GenerateNoisy => {
                    push_noisy(stack, history, ordering);
                    self.stage = PickerStage::GoodNoisy;
                }
                PickerStage::GoodNoisy => match stack.take_best(self.stage_start) {
                    Some((mv, _)) if mv == self.tt_move => {}
                    Some((mv, _)) if is_good_noisy(ordering, mv) => return Some(mv),
                    Some((mv, _)) => self.defer_bad_capture(stack, mv),
                    None if self.quiets == Quiets::None => self.stage = PickerStage::BadNoisy,
                    None => {
                        push_drop_checks(cpu, stack, history, ordering);
                        self.stage = PickerStage::DropChecks;
                    }
                },
                PickerStage::DropChecks => match stack.take_best(self.stage_start) {
                    Some((mv, _)) if mv == self.tt_move => {}
                    Some((mv, quiet_score)) => {
                        self.quiet_score = quiet_score;
                        return Some(mv);
                    }
                    None if self.quiets == Quiets::SafeDropChecks => {
                        self.stage = PickerStage::BadNoisy
                    }
                    None => {
                        self.stage = PickerStage::GenerateQuiets;
                        if self.killer_is_new(ordering) {
                            self.quiet_score = params::killer_score();
                            return Some(self.killer);
                        }
                    }
                },
                PickerStage::GenerateQuiets => {
                    push_quiets(cpu, stack, history, ordering, self.quiets);
                    self.stage = PickerStage::Quiets;
                }
                PickerStage::Quiets => match stack.take_best(self.stage_start) {
                    Some((mv, _)) if mv == self.tt_move || mv == self.killer => {}
                    Some((mv, quiet_score)) => {
                        self.quiet_score = quiet_score;
                        return Some(mv);
                    }
                    None => self.stage = PickerStage::BadNoisy,
                },
                PickerStage::BadNoisy => {
                    let mv = stack.get_below(self.next_bad, self.stage_start)?;
                    self.next_bad += 1;
                    return Some(mv);
                }
            }
        }
    }

    /// Keeps a bad capture for the last stage, below the current stage's moves on the stack.
    #[inline(always)]
    fn defer_bad_capture(&mut self, stack: &mut MoveStack, mv: Move) {
        stack.swap_insert(self.stage_start, mv);
        self.stage_start += 1;
    }

    /// Whether the killer is a legal quiet move that no earlier stage gave.
    #[inline(always)]
    fn killer_is_new(&self, ordering: &OrderingContext<'_>) -> bool {
        let (mv, position) = (self.killer, ordering.position);
        mv != Move::NONE
            && mv != self.tt_move
            && !is_noisy(position, mv)
            && mv
                .dropped()
                .is_none_or(|role| safe_checks(ordering.maps, role) & mv.to().bit() == 0)
            && position.is_legal(mv, ordering.maps.danger())
    }
}
