//! Move ordering. Moves are generated in stages, so a cutoff spares the work on the rest: the
//! table's move, good captures, safe checking drops, the killer, quiet moves, bad captures.

use super::{
    attack_maps::Tactics,
    history::{Context, History},
    nnue::{Kernel, Mover, Prior, Survey},
    params,
    score::MAX_PLY,
    see,
};
use crate::rules::{
    Move, Position, Role, Square,
    bitboard::{Bitboard, squares},
    movegen::{MAX_MOVES, Sink},
};

/// The moves that wait at every node of the current line, each as `score << 16 | move`.
/// A node's moves lie above its parent's.
pub(super) struct MoveStack {
    entries: Box<[i32]>,
    top: usize,
}

impl MoveStack {
    pub(super) fn new() -> MoveStack {
        // A ply can hold two nodes, since a singular test searches its own position again.
        MoveStack {
            entries: vec![0; 2 * MAX_PLY * MAX_MOVES].into(),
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

    /// Removes the best of the moves from `start` up, and gives it with its score.
    #[inline(always)]
    fn take_best(&mut self, start: usize) -> Option<(Move, i32)> {
        let entries = &mut self.entries[start..self.top];
        let last = *entries.last()?;
        // With its index in place of its move, the largest entry tells where it is. This vectorises.
        let mut best = i32::MIN;
        for (index, entry) in entries.iter().enumerate() {
            best = best.max(entry & !0xffff | index as i32);
        }
        self.top -= 1;
        let entry = std::mem::replace(&mut entries[(best & 0xffff) as usize], last);
        Some((Move::from_bits(entry as u16), entry >> 16))
    }

    /// Keeps those of the moves from `start` up that pass the test.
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

/// What ordering needs to know about a node.
#[derive(Clone, Copy)]
pub(super) struct Scene<'a> {
    pub(super) position: &'a Position,
    pub(super) tactics: &'a Tactics,
    pub(super) context: Context,
    pub(super) prior: &'a Prior,
}

/// Which quiet moves are wanted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Quiets {
    None,
    SafeDropChecks,
    Checks,
    /// All but the drops that give no check and plainly lose the piece.
    Plausible,
    All,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    TableMove,
    FindNoisy,
    GoodNoisy,
    DropChecks,
    FindQuiets,
    Quiets,
    BadNoisy,
}

pub(super) struct Picker {
    stage: Stage,
    table_move: Move,
    killer: Move,
    quiets: Quiets,
    /// Where this node's moves begin on the stack. Bad captures are kept from here to `waiting`.
    base: usize,
    /// Where the moves of the current stage begin.
    waiting: usize,
    /// The next bad capture.
    next_bad: usize,
    promise: i32,
}

#[inline(always)]
pub(super) fn is_noisy(position: &Position, mv: Move) -> bool {
    position.is_capture(mv) || mv.promotion().is_some()
}

impl Picker {
    /// The two moves may be anything; they are played only if legal.
    #[inline(always)]
    pub(super) fn new(stack: &MoveStack, table_move: Move, killer: Move, quiets: Quiets) -> Picker {
        let base = stack.top;
        Picker {
            stage: Stage::TableMove,
            table_move,
            killer,
            quiets,
            base,
            waiting: base,
            next_bad: base,
            promise: 0,
        }
    }

    /// Gives this node's part of the stack back.
    #[inline(always)]
    pub(super) fn finish(self, stack: &mut MoveStack) {
        stack.top = self.base;
    }

    /// From now on, leaves out the quiet moves that give no check.
    #[inline(always)]
    pub(super) fn keep_only_checks(&mut self, stack: &mut MoveStack, scene: &Scene<'_>) {
        if self.quiets > Quiets::Checks {
            self.quiets = Quiets::Checks;
            if self.stage == Stage::Quiets {
                stack.retain(self.waiting, |mv| {
                    scene.tactics.checks_directly(scene.position, mv)
                });
            }
        }
    }

    /// For when every move so far loses: brings up the drops that [`Quiets::Plausible`] left out,
    /// so that a mate is proven against them too. False if there are none to bring up.
    #[inline(always)]
    pub(super) fn add_implausible(&mut self, stack: &mut MoveStack, scene: &Scene<'_>) -> bool {
        if self.quiets != Quiets::Plausible {
            return false;
        }
        for role in Role::DROPPABLE {
            for to in
                squares(scene.position.drop_targets(role) & !plausible_drops(scene.tactics, role))
            {
                stack.push(Move::drop(role, to), 0);
            }
        }
        (self.quiets, self.stage) = (Quiets::All, Stage::Quiets);
        true
    }

    /// What history and the prior think of the last move, if it was quiet.
    #[inline(always)]
    pub(super) fn promise(&self) -> i32 {
        self.promise
    }

    /// Whether the last move was a capture that loses material.
    #[inline(always)]
    pub(super) fn is_at_bad_captures(&self) -> bool {
        self.stage == Stage::BadNoisy
    }

    #[inline(always)]
    pub(super) fn next(
        &mut self,
        cpu: impl Kernel,
        stack: &mut MoveStack,
        history: &History,
        scene: &Scene<'_>,
    ) -> Option<Move> {
        let Scene {
            position, tactics, ..
        } = *scene;
        loop {
            match self.stage {
                Stage::TableMove => {
                    self.stage = Stage::FindNoisy;
                    if self.table_move != Move::NONE
                        && position.is_legal(self.table_move, tactics.danger())
                    {
                        return Some(self.table_move);
                    }
                }
                Stage::FindNoisy => {
                    position.generate::<true, false>(
                        tactics.danger(),
                        &mut NoisyScorer {
                            stack,
                            history,
                            position,
                        },
                    );
                    self.stage = Stage::GoodNoisy;
                }
                Stage::GoodNoisy => match stack.take_best(self.waiting) {
                    Some((mv, _)) if mv == self.table_move => {}
                    Some((mv, _)) if is_good_noisy(scene, mv) => return Some(mv),
                    Some((mv, _)) => self.set_aside(stack, mv),
                    None if self.quiets == Quiets::None => self.stage = Stage::BadNoisy,
                    None => {
                        push_drop_checks(cpu, stack, history, scene);
                        self.stage = Stage::DropChecks;
                    }
                },
                Stage::DropChecks => match stack.take_best(self.waiting) {
                    Some((mv, _)) if mv == self.table_move => {}
                    Some((mv, promise)) => {
                        self.promise = promise;
                        return Some(mv);
                    }
                    None if self.quiets == Quiets::SafeDropChecks => self.stage = Stage::BadNoisy,
                    None => {
                        self.stage = Stage::FindQuiets;
                        if self.killer_is_new(scene) {
                            self.promise = params::killer_promise();
                            return Some(self.killer);
                        }
                    }
                },
                Stage::FindQuiets => {
                    push_quiets(cpu, stack, history, scene, self.quiets);
                    self.stage = Stage::Quiets;
                }
                Stage::Quiets => match stack.take_best(self.waiting) {
                    Some((mv, _)) if mv == self.table_move || mv == self.killer => {}
                    Some((mv, promise)) => {
                        self.promise = promise;
                        return Some(mv);
                    }
                    None => self.stage = Stage::BadNoisy,
                },
                Stage::BadNoisy => {
                    let entry = *stack.entries[..self.waiting].get(self.next_bad)?;
                    self.next_bad += 1;
                    return Some(Move::from_bits(entry as u16));
                }
            }
        }
    }

    /// Puts a bad capture below the moves that wait.
    #[inline(always)]
    fn set_aside(&mut self, stack: &mut MoveStack, mv: Move) {
        stack.push(mv, 0);
        stack.entries.swap(self.waiting, stack.top - 1);
        self.waiting += 1;
    }

    /// Whether the killer is a legal quiet move that no earlier stage gave.
    #[inline(always)]
    fn killer_is_new(&self, scene: &Scene<'_>) -> bool {
        let (mv, position) = (self.killer, scene.position);
        mv != Move::NONE
            && mv != self.table_move
            && !is_noisy(position, mv)
            && mv
                .dropped()
                .is_none_or(|role| early_checks(scene.tactics, role) & mv.to().bit() == 0)
            && position.is_legal(mv, scene.tactics.danger())
    }
}

#[inline(always)]
fn is_good_noisy(scene: &Scene<'_>, mv: Move) -> bool {
    let checks = scene.tactics.checks_directly(scene.position, mv);
    let allowed_loss = if checks {
        params::good_check_loss()
    } else {
        params::good_capture_loss()
    };
    let pointless = mv
        .promotion()
        .is_some_and(|role| role != Role::Queen && !(role == Role::Knight && checks));
    !pointless && see::at_least(scene.position, scene.tactics, mv, -allowed_loss)
}

#[inline(always)]
fn plausible_drops(tactics: &Tactics, role: Role) -> Bitboard {
    tactics.ours.checks[role as usize] | tactics.safe_drops(role)
}

/// The checking drops that have a stage of their own.
#[inline(always)]
fn early_checks(tactics: &Tactics, role: Role) -> Bitboard {
    tactics.ours.checks[role as usize] & tactics.safe_drops(role)
}

#[inline(always)]
fn push_drop_checks(cpu: impl Kernel, stack: &mut MoveStack, history: &History, scene: &Scene<'_>) {
    let mut targets = [0; 5];
    for role in Role::DROPPABLE {
        targets[role as usize] =
            scene.position.drop_targets(role) & early_checks(scene.tactics, role);
    }
    if targets != [0; 5] {
        let mut scorer = QuietScorer::new(cpu, stack, history, scene, false);
        for role in Role::DROPPABLE {
            scorer.drops(role, targets[role as usize]);
        }
    }
}

#[inline(always)]
fn push_quiets(
    cpu: impl Kernel,
    stack: &mut MoveStack,
    history: &History,
    scene: &Scene<'_>,
    wanted: Quiets,
) {
    let Scene {
        position, tactics, ..
    } = *scene;
    let mut scorer = QuietScorer::new(cpu, stack, history, scene, wanted == Quiets::Checks);
    position.generate::<false, true>(tactics.danger(), &mut scorer);
    for role in Role::DROPPABLE {
        let allowed = match wanted {
            Quiets::All => !0,
            Quiets::Plausible => plausible_drops(tactics, role),
            _ => tactics.ours.checks[role as usize],
        };
        scorer.drops(
            role,
            position.drop_targets(role) & allowed & !early_checks(tactics, role),
        );
    }
}

struct NoisyScorer<'a> {
    stack: &'a mut MoveStack,
    history: &'a History,
    position: &'a Position,
}

impl Sink for NoisyScorer<'_> {
    #[inline(always)]
    fn one(&mut self, role: Role, mv: Move) {
        let material = 16 * see::gain(self.position, mv) - see::worth(role);
        self.stack.push(
            mv,
            material + self.history.noisy(self.position, role, mv.to()),
        );
    }
}

/// Scores quiet moves and drops by history and the prior.
struct QuietScorer<'a, K> {
    stack: &'a mut MoveStack,
    history: &'a History,
    scene: &'a Scene<'a>,
    survey: Survey<'a, K>,
    only_checks: bool,
}

impl<'a, K: Kernel> QuietScorer<'a, K> {
    #[inline(always)]
    fn new(
        cpu: K,
        stack: &'a mut MoveStack,
        history: &'a History,
        scene: &'a Scene<'a>,
        only_checks: bool,
    ) -> Self {
        QuietScorer {
            stack,
            history,
            scene,
            survey: Survey::new(cpu, scene.position, scene.tactics),
            only_checks,
        }
    }

    #[inline(always)]
    fn wanted(&self, role: Role) -> Bitboard {
        if self.only_checks {
            self.scene.tactics.ours.checks[role as usize]
        } else {
            !0
        }
    }

    #[inline(always)]
    fn push(&mut self, piece: &Mover, mv: Move, history: i32) {
        let prior = self.scene.prior.score(&self.survey, piece, mv.to()) + params::prior_par();
        // Halved, to fit the stack's 16 bits.
        self.stack
            .push(mv, (history + ((prior * params::prior_weight()) >> 8)) >> 1);
    }
}

impl<K: Kernel> Sink for QuietScorer<'_, K> {
    #[inline(always)]
    fn one(&mut self, role: Role, mv: Move) {
        if self.wanted(role) & mv.to().bit() != 0 {
            let piece = self.survey.on_board(role, mv.origin());
            self.push(
                &piece,
                mv,
                self.history.quiet(&self.scene.context, role, mv),
            );
        }
    }

    #[inline(always)]
    fn piece_moves(&mut self, role: Role, from: Square, targets: Bitboard) {
        let targets = targets & self.wanted(role);
        if targets != 0 {
            let piece = self.survey.on_board(role, from);
            for to in squares(targets) {
                let mv = Move::plain(from, to);
                self.push(
                    &piece,
                    mv,
                    self.history.quiet(&self.scene.context, role, mv),
                );
            }
        }
    }

    #[inline(always)]
    fn drops(&mut self, role: Role, targets: Bitboard) {
        if targets != 0 {
            let (piece, scores) = (
                self.survey.in_pocket(role),
                self.history.drops(&self.scene.context, role),
            );
            for to in squares(targets) {
                self.push(&piece, Move::drop(role, to), scores[to.index()].into());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{
        super::{history::Action, nnue::Net},
        *,
    };
    use crate::{cpu::Portable, rules::RuleSet};

    #[test]
    fn every_legal_move_comes_exactly_once_whatever_the_hints() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut stack, history, net) = (MoveStack::new(), History::new(), Net::embedded());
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
                let mut picker = Picker::new(&stack, hint(), hint(), Quiets::Plausible);
                let context = Context::new(&position, [Action::NONE; 3]);
                let scene = Scene {
                    position: &position,
                    tactics: &Tactics::new(&position),
                    context,
                    prior: net.prior(),
                };
                let mut picked: Vec<Move> =
                    std::iter::from_fn(|| picker.next(Portable, &mut stack, &history, &scene))
                        .collect();
                assert!(picker.add_implausible(&mut stack, &scene));
                picked.extend(std::iter::from_fn(|| {
                    picker.next(Portable, &mut stack, &history, &scene)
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
