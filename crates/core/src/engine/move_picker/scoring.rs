//! Generates the moves of each stage of the move picker, and gives them their ordering scores.

use super::{context::OrderingContext, stack::MoveStack};
use crate::{
    engine::{
        attack_maps::AttackMaps,
        history::MoveHistory,
        nnue::Simd,
        params,
        policy::{MovingPiece, PolicyContext, ResidualContext},
        see::{self, see_ge},
    },
    rules::{
        Move, Position, Role, Square,
        bitboard::{Bitboard, squares},
        movegen::MoveSink,
    },
};

/// Which quiet moves and drops the picker generates, from the fewest to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::engine) enum Quiets {
    None,
    SafeDropChecks,
    Checks,
    /// All quiet moves, except non-checking drops that hang the piece.
    NoLosingDrops,
    All,
}

/// Whether a capture or promotion is tried before the quiet moves: by SEE, and never an
/// underpromotion other than a knight check.
#[inline(always)]
pub(super) fn is_good_noisy(ordering: &OrderingContext<'_>, mv: Move) -> bool {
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
pub(super) fn safe_checks(maps: &AttackMaps, role: Role) -> Bitboard {
    maps.ours.checks[role as usize] & maps.safe_drops(role)
}

#[inline(always)]
pub(super) fn push_noisy(
    stack: &mut MoveStack,
    history: &MoveHistory,
    ordering: &OrderingContext<'_>,
) {
    let OrderingContext { position, maps, .. } = *ordering;
    let mut scorer = NoisyScorer {
        stack,
        history,
        position,
    };
    position.generate::<true, false>(maps.danger(), &mut scorer);
}

#[inline(always)]
pub(super) fn push_drop_checks(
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
pub(super) fn push_quiets(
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

/// Pushes the drops that [`Quiets::NoLosingDrops`] leaves out, unscored.
#[inline(always)]
pub(super) fn push_losing_drops(stack: &mut MoveStack, ordering: &OrderingContext<'_>) {
    for role in Role::DROPPABLE {
        for to in
            squares(ordering.position.drop_targets(role) & !non_losing_drops(ordering.maps, role))
        {
            stack.push(Move::drop(role, to), 0);
        }
    }
}

/// Scores captures and promotions by MVV-LVA and capture history.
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
