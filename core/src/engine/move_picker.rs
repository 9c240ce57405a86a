//! Staged move generation and ordering, so that a cutoff spares the later stages: the TT move, good
//! captures, safe checking drops, the killer, quiet moves, bad captures.

use super::{
    attack_maps::AttackMaps,
    history::{HistoryContext, MoveHistory},
    nnue::Simd,
    params,
    policy::{MovingPiece, Policy, PolicyContext, ResidualContext},
    score::MAX_PLY,
    see::{self, see_ge},
};
use crate::rules::{
    Move, Position, Role, Square,
    bitboard::{Bitboard, squares},
    movegen::{MAX_MOVES, MoveSink},
};

/// How many move scores are compared in one SIMD step.
const LANES: usize = 16;

/// The generated but untried moves of every node on the current line, each packed as
/// `score << 16 | move`. A node's moves lie above its parent's.
pub(super) struct MoveStack {
    entries: Box<[i32]>,
    top: usize,
}

impl MoveStack {
    pub(super) fn new() -> MoveStack {
        // A ply can hold two nodes, since a singular search visits its own position again.
        MoveStack {
            entries: vec![0; 2 * MAX_PLY * MAX_MOVES + LANES].into(),
            top: 0,
        }
    }

    pub(super) fn clear(&mut self) {
        self.top = 0;
    }

    #[inline(always)]
    fn push(&mut self, mv: Move, score: i32) {
        self.entries[self.top] = score.clamp(-0x8000, 0x7fff) << 16 | i32::from(mv.bits());
        self.top += 1;
    }

    /// Removes the highest-scored move at or above `start`, and returns it with its score.
    #[inline(always)]
    fn take_best(&mut self, start: usize) -> Option<(Move, i32)> {
        let count = self.top - start;
        if count == 0 {
            return None;
        }
        // Selection sort step: packing the index under the score turns argmax into a max, which
        // vectorises. Whole vectors are read, since a loop over the remainder would be mispredicted.
        let entries = &mut self.entries[start..][..count.next_multiple_of(LANES)];
        let mut best = [i32::MIN; LANES];
        for (chunk, entries) in entries.as_chunks::<LANES>().0.iter().enumerate() {
            for lane in 0..LANES {
                let index = (chunk * LANES + lane) as i32;
                let key = entries[lane] & !0xffff | index;
                best[lane] = best[lane].max(if index < count as i32 { key } else { i32::MIN });
            }
        }
        let best = best.into_iter().fold(i32::MIN, i32::max);
        self.top -= 1;
        let last = entries[count - 1];
        let entry = std::mem::replace(&mut entries[(best & 0xffff) as usize], last);
        Some((Move::from_bits(entry as u16), entry >> 16))
    }

    /// Filters the moves at or above `start` by `keep`.
    #[inline(always)]
    fn retain(&mut self, start: usize, keep: impl Fn(Move) -> bool) {
        let end = std::mem::replace(&mut self.top, start);
        for index in start..end {
            let entry = self.entries[index];
            self.entries[self.top] = entry;
            self.top += usize::from(keep(Move::from_bits(entry as u16)));
        }
    }
}

/// The inputs of move ordering at one node.
#[derive(Clone, Copy)]
pub(super) struct OrderingContext<'a> {
    pub(super) position: &'a Position,
    pub(super) maps: &'a AttackMaps,
    pub(super) context: HistoryContext,
    pub(super) policy: &'a Policy,
    /// Whether the node is deep enough for the residual policy to be worth its cost.
    pub(super) with_residual: bool,
}

/// Which quiet moves and drops the picker generates, from the fewest to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Quiets {
    None,
    SafeDropChecks,
    Checks,
    /// All quiet moves, except non-checking drops that hang the piece.
    NoLosingDrops,
    All,
}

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
    /// The start of this node's moves on the move stack. Bad captures are kept in `base..stage_start`.
    base: usize,
    /// The start of the current stage's moves on the move stack.
    stage_start: usize,
    /// The stack index of the next bad capture to return.
    next_bad: usize,
    quiet_score: i32,
}

#[inline(always)]
pub(super) fn is_noisy(position: &Position, mv: Move) -> bool {
    position.is_capture(mv) || mv.promotion().is_some()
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
        let base = stack.top;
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
        stack.top = self.base;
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
                stack.retain(self.stage_start, |mv| {
                    ordering.maps.checks_directly(ordering.position, mv)
                });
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
        for role in Role::DROPPABLE {
            for to in squares(
                ordering.position.drop_targets(role) & !non_losing_drops(ordering.maps, role),
            ) {
                stack.push(Move::drop(role, to), 0);
            }
        }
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
                    position.generate::<true, false>(
                        maps.danger(),
                        &mut NoisyScorer {
                            stack,
                            history,
                            position,
                        },
                    );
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
                    let entry = *stack.entries[..self.stage_start].get(self.next_bad)?;
                    self.next_bad += 1;
                    return Some(Move::from_bits(entry as u16));
                }
            }
        }
    }

    /// Keeps a bad capture for the last stage, below the current stage's moves on the stack.
    #[inline(always)]
    fn defer_bad_capture(&mut self, stack: &mut MoveStack, mv: Move) {
        stack.push(mv, 0);
        stack.entries.swap(self.stage_start, stack.top - 1);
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

#[inline(always)]
fn is_good_noisy(ordering: &OrderingContext<'_>, mv: Move) -> bool {
    let checks = ordering.maps.checks_directly(ordering.position, mv);
    let allowed_loss = if checks {
        params::see_good_check()
    } else {
        params::see_good_capture()
    };
    let pointless = mv
        .promotion()
        .is_some_and(|role| role != Role::Queen && !(role == Role::Knight && checks));
    !pointless && see_ge(ordering.position, ordering.maps, mv, -allowed_loss)
}

#[inline(always)]
fn non_losing_drops(maps: &AttackMaps, role: Role) -> Bitboard {
    maps.ours.checks[role as usize] | maps.safe_drops(role)
}

/// The target squares of safe checking drops, which are tried in a stage of their own.
#[inline(always)]
fn safe_checks(maps: &AttackMaps, role: Role) -> Bitboard {
    maps.ours.checks[role as usize] & maps.safe_drops(role)
}

#[inline(always)]
fn push_drop_checks(
    cpu: impl Simd,
    stack: &mut MoveStack,
    history: &MoveHistory,
    ordering: &OrderingContext<'_>,
) {
    let mut targets = [0; 5];
    for role in Role::DROPPABLE {
        targets[role as usize] =
            ordering.position.drop_targets(role) & safe_checks(ordering.maps, role);
    }
    if targets != [0; 5] {
        let mut scorer = QuietScorer::new(cpu, stack, history, ordering, false);
        for role in Role::DROPPABLE {
            scorer.drops(role, targets[role as usize]);
        }
    }
}

#[inline(always)]
fn push_quiets(
    cpu: impl Simd,
    stack: &mut MoveStack,
    history: &MoveHistory,
    ordering: &OrderingContext<'_>,
    wanted: Quiets,
) {
    cpu.run(
        #[inline(always)]
        move || {
            let OrderingContext { position, maps, .. } = *ordering;
            let mut scorer =
                QuietScorer::new(cpu, stack, history, ordering, wanted == Quiets::Checks);
            position.generate::<false, true>(maps.danger(), &mut scorer);
            for role in Role::DROPPABLE {
                let allowed = match wanted {
                    Quiets::All => !0,
                    Quiets::NoLosingDrops => non_losing_drops(maps, role),
                    _ => maps.ours.checks[role as usize],
                };
                scorer.drops(
                    role,
                    position.drop_targets(role) & allowed & !safe_checks(maps, role),
                );
            }
        },
    )
}

struct NoisyScorer<'a> {
    stack: &'a mut MoveStack,
    history: &'a MoveHistory,
    position: &'a Position,
}

impl MoveSink for NoisyScorer<'_> {
    #[inline(always)]
    fn one(&mut self, role: Role, mv: Move) {
        let material = 16 * see::gain(self.position, mv) - see::piece_value(role);
        self.stack.push(
            mv,
            material + self.history.noisy(self.position, role, mv.to()),
        );
    }
}

/// Scores quiet moves and drops by history and the move policy.
struct QuietScorer<'a, K> {
    stack: &'a mut MoveStack,
    history: &'a MoveHistory,
    ordering: &'a OrderingContext<'a>,
    policy_context: PolicyContext<'a, K>,
    residual: Option<ResidualContext>,
    only_checks: bool,
}

impl<'a, K: Simd> QuietScorer<'a, K> {
    #[inline(always)]
    fn new(
        cpu: K,
        stack: &'a mut MoveStack,
        history: &'a MoveHistory,
        ordering: &'a OrderingContext<'a>,
        only_checks: bool,
    ) -> Self {
        let policy_context = PolicyContext::new(cpu, ordering.position, ordering.maps);
        QuietScorer {
            residual: ordering.with_residual.then(
                #[inline(always)]
                || ResidualContext::new(&policy_context, ordering.context.last_targets()),
            ),
            stack,
            history,
            ordering,
            policy_context,
            only_checks,
        }
    }

    #[inline(always)]
    fn wanted(&self, role: Role) -> Bitboard {
        if self.only_checks {
            self.ordering.maps.ours.checks[role as usize]
        } else {
            !0
        }
    }

    /// Pushes the moves of one piece. `to_move` gives a target's move and its history score.
    #[inline(always)]
    fn push(
        &mut self,
        piece: &MovingPiece,
        targets: Bitboard,
        to_move: impl Fn(Square) -> (Move, i32),
    ) {
        let (policy, base) = (self.ordering.policy, &self.policy_context);
        let mut shared = params::policy_offset();
        if let Some(residual) = &self.residual {
            shared += policy.piece_residual(base, residual, piece);
        }
        for to in squares(targets) {
            let mut logit = shared + policy.score(base, piece, to);
            if let Some(residual) = &self.residual {
                logit += policy.target_residual(base, residual, piece, to);
            }
            let (mv, history) = to_move(to);
            // Halved, to fit the stack's 16 bits.
            self.stack.push(
                mv,
                (history + ((logit * params::policy_weight()) >> 8)) >> 1,
            );
        }
    }
}

impl<K: Simd> MoveSink for QuietScorer<'_, K> {
    #[inline(always)]
    fn one(&mut self, role: Role, mv: Move) {
        if self.wanted(role) & mv.to().bit() != 0 {
            let piece = self.policy_context.on_board(role, mv.origin());
            let history = self.history.quiet(&self.ordering.context, role, mv);
            self.push(&piece, mv.to().bit(), |_| (mv, history));
        }
    }

    #[inline(always)]
    fn piece_moves(&mut self, role: Role, from: Square, targets: Bitboard) {
        let targets = targets & self.wanted(role);
        if targets != 0 {
            let piece = self.policy_context.on_board(role, from);
            let (history, context) = (self.history, &self.ordering.context);
            self.push(
                &piece,
                targets,
                #[inline(always)]
                |to| {
                    let mv = Move::plain(from, to);
                    (mv, history.quiet(context, role, mv))
                },
            );
        }
    }

    #[inline(always)]
    fn drops(&mut self, role: Role, targets: Bitboard) {
        if targets != 0 {
            let (piece, scores) = (
                self.policy_context.in_pocket(role),
                self.history.drops(&self.ordering.context, role),
            );
            self.push(&piece, targets, |to| {
                (Move::drop(role, to), scores[to.index()].into())
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{
        super::{
            history::PieceTo,
            nnue::Net,
            policy::{for_each_quiet, for_each_quiet_residual},
        },
        *,
    };
    use crate::{cpu::Portable, rules::RuleSet};

    #[test]
    fn quiet_moves_are_scored_by_the_weights_that_the_trainer_fits() {
        let (mut rng, history, net) = (
            fastrand::Rng::with_seed(2),
            MoveHistory::new(),
            Net::embedded(),
        );
        let sum = |places: &[usize]| -> i32 {
            places
                .iter()
                .map(|&place| i32::from(net.policy_weights()[place]))
                .sum()
        };
        let (mut position, mut stack) = (Position::start(RuleSet::Lichess), MoveStack::new());
        let (mut earlier, mut last_targets, mut compared) = ([PieceTo::NONE; 3], [None; 2], 0);
        while compared < 5000
            && let Some(played) = rng.choice(position.legal_moves())
        {
            let ordering = OrderingContext {
                position: &position,
                maps: &AttackMaps::new(&position),
                context: HistoryContext::new(&position, earlier),
                policy: net.policy(),
                with_residual: rng.bool(),
            };
            let (mut base, mut residual) = (Vec::new(), Vec::new());
            for_each_quiet(&position, |mv, places| base.push((mv, sum(&places))));
            for_each_quiet_residual(&position, last_targets, |places| {
                residual.push(sum(&places))
            });

            push_drop_checks(Portable, &mut stack, &history, &ordering);
            push_quiets(Portable, &mut stack, &history, &ordering, Quiets::All);
            while let Some((mv, score)) = stack.take_best(0) {
                let index = base.iter().position(|&(quiet, _)| quiet == mv).unwrap();
                let logit = base[index].1 + residual[index] * i32::from(ordering.with_residual);
                let expected = ((logit + params::policy_offset()) * params::policy_weight()) >> 9;
                assert_eq!(
                    score,
                    expected.clamp(-0x8000, 0x7fff),
                    "{mv:?} in {position:?}"
                );
                compared += 1;
            }
            earlier = [PieceTo::new(&position, played), earlier[0], PieceTo::NONE];
            last_targets = [Some(played.to()), last_targets[0]];
            position.make(played);
        }
        assert!(compared > 1000);
    }

    #[test]
    fn every_legal_move_comes_exactly_once_whatever_the_hints() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut stack, history, net) = (MoveStack::new(), MoveHistory::new(), Net::embedded());
        for _ in 0..60 {
            let mut position = Position::start(RuleSet::Lichess);
            for _ in 0..150 {
                let mut legal = position.legal_moves();
                let Some(&played) = rng.choice(&legal) else {
                    break;
                };
                let mut hint = || {
                    if rng.bool() {
                        legal[rng.usize(..legal.len())]
                    } else {
                        Move::from_bits(rng.u16(..))
                    }
                };
                let mut picker = MovePicker::new(&stack, hint(), hint(), Quiets::NoLosingDrops);
                let context = HistoryContext::new(&position, [PieceTo::NONE; 3]);
                let ordering = OrderingContext {
                    position: &position,
                    maps: &AttackMaps::new(&position),
                    context,
                    policy: net.policy(),
                    with_residual: rng.bool(),
                };
                let mut picked: Vec<Move> =
                    std::iter::from_fn(|| picker.next(Portable, &mut stack, &history, &ordering))
                        .collect();
                assert!(picker.add_losing_drops(&mut stack, &ordering));
                picked.extend(std::iter::from_fn(|| {
                    picker.next(Portable, &mut stack, &history, &ordering)
                }));
                picker.finish(&mut stack);
                picked.sort_by_key(|mv| mv.bits());
                legal.sort_by_key(|mv| mv.bits());
                assert_eq!(picked, legal, "{position:?}");
                position.make(played);
            }
        }
    }
}
