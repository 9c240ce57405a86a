//! Which moves have caused cutoffs, remembered in several contexts.
//!
//! A drop shares its scores with the moves of the same kind of piece to the same square, except in
//! the table by origin: the prior tells the two apart.

use crate::rules::{Color, Move, Position, Role, Square};

/// Scores stay within plus and minus this, so that five of them add up within 16 bits.
const LIMIT: i32 = 6000;
const ROLES: usize = 6;
const ACTIONS: usize = 2 * ROLES * 64 + 1;

/// Scores by target square.
type Row = [i16; 64];
/// Scores by kind of piece, in one context.
type Slate = [Row; ROLES];

// Where each group of slates begins.
const REPLIES: usize = 0;
const FOLLOW_UPS: usize = REPLIES + ACTIONS;
const ENEMY_KING: usize = FOLLOW_UPS + ACTIONS;
const SLATES: usize = ENEMY_KING + 2 * 64;

/// A move as later moves are keyed on it: side, kind and target.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Action(u16);

impl Action {
    /// A passed turn, or the time before the root.
    pub(super) const NONE: Action = Action(0);

    #[inline(always)]
    pub(super) fn new(position: &Position, mv: Move) -> Action {
        let kind = position.turn() as usize * ROLES + position.mover(mv) as usize;
        Action((kind * 64 + mv.to().index() + 1) as u16)
    }
}

/// The slates that apply at a node.
#[derive(Clone, Copy)]
pub(super) struct Context {
    turn: Color,
    slates: [usize; 4],
}

impl Context {
    /// `earlier` holds the moves made one, two and four plies ago.
    #[inline(always)]
    pub(super) fn new(position: &Position, earlier: [Action; 3]) -> Context {
        let turn = position.turn();
        let [one, two, four] = earlier.map(|action| usize::from(action.0));
        let king = turn as usize * 64 + position.king(!turn).index();
        Context {
            turn,
            slates: [
                REPLIES + one,
                FOLLOW_UPS + two,
                FOLLOW_UPS + four,
                ENEMY_KING + king,
            ],
        }
    }
}

pub(super) struct History {
    /// By side, then origin square or 64 plus the dropped role.
    by_origin: Box<[[Row; 64 + 6]; 2]>,
    slates: Box<[Slate; SLATES]>,
    /// By side, mover and victim.
    captures: Box<[[[Row; 6]; 6]; 2]>,
}

/// A table of zeros, built on the heap.
fn zeros<T: Clone, const N: usize>(zero: T) -> Box<[T; N]> {
    vec![zero; N]
        .try_into()
        .unwrap_or_else(|_| unreachable!("the length is N"))
}

/// Moves a score towards the limit on the side of `bonus`, more slowly the nearer it is.
#[inline(always)]
fn nudge(score: &mut i16, bonus: i32) {
    let old = i32::from(*score);
    *score = (old + bonus - old * bonus.abs() / LIMIT) as i16;
}

#[inline(always)]
fn origin(mv: Move) -> usize {
    mv.dropped()
        .map_or(mv.origin().index(), |role| 64 + role as usize)
}

impl History {
    pub(super) fn new() -> History {
        History {
            by_origin: zeros([[0; 64]; 70]),
            slates: zeros([[0; 64]; ROLES]),
            captures: zeros([[[0; 64]; 6]; 6]),
        }
    }

    pub(super) fn clear(&mut self) {
        self.by_origin.as_flattened_mut().fill([0; 64]);
        self.slates.as_flattened_mut().fill([0; 64]);
        self.captures
            .as_flattened_mut()
            .as_flattened_mut()
            .fill([0; 64]);
    }

    /// The score of a quiet move or drop of a piece of kind `role`.
    #[inline(always)]
    pub(super) fn quiet(&self, context: &Context, role: Role, mv: Move) -> i32 {
        let (kind, to) = (role as usize, mv.to().index());
        let mut score = i32::from(self.by_origin[context.turn as usize][origin(mv)][to]);
        for slate in context.slates {
            score += i32::from(self.slates[slate][kind][to]);
        }
        score
    }

    /// [`History::quiet`] for the drops of one kind on all squares at once.
    #[inline(always)]
    pub(super) fn drops(&self, context: &Context, role: Role) -> Row {
        let mut scores = self.by_origin[context.turn as usize][64 + role as usize];
        for slate in context.slates {
            for (score, part) in scores.iter_mut().zip(&self.slates[slate][role as usize]) {
                *score += part;
            }
        }
        scores
    }

    #[inline(always)]
    pub(super) fn reward_quiet(&mut self, context: &Context, role: Role, mv: Move, bonus: i32) {
        let (kind, to) = (role as usize, mv.to().index());
        nudge(
            &mut self.by_origin[context.turn as usize][origin(mv)][to],
            bonus,
        );
        for slate in context.slates {
            nudge(&mut self.slates[slate][kind][to], bonus);
        }
    }

    /// Rewards the first of three actions, latest first, as a sequel to the other two.
    #[inline(always)]
    pub(super) fn reward_earlier(&mut self, line: [Action; 3], bonus: i32) {
        let [last, one, two] = line.map(|action| usize::from(action.0));
        let Some(index) = last.checked_sub(1) else {
            return;
        };
        for slate in [REPLIES + one, FOLLOW_UPS + two] {
            nudge(
                &mut self.slates[slate][index / 64 % ROLES][index % 64],
                bonus,
            );
        }
    }

    /// The score of a capture or promotion.
    #[inline(always)]
    pub(super) fn noisy(&self, position: &Position, role: Role, to: Square) -> i32 {
        i32::from(
            self.captures[position.turn() as usize][role as usize][victim(position, to)]
                [to.index()],
        )
    }

    #[inline(always)]
    pub(super) fn reward_noisy(&mut self, position: &Position, mv: Move, bonus: i32) {
        let by_victim = &mut self.captures[position.turn() as usize][position.mover(mv) as usize];
        nudge(
            &mut by_victim[victim(position, mv.to())][mv.to().index()],
            bonus,
        );
    }
}

/// Kings are never captured, so their slot serves moves to an empty square.
#[inline(always)]
fn victim(position: &Position, to: Square) -> usize {
    position.role_at(to).unwrap_or(Role::King) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reward_given_afterwards_reaches_the_move_in_its_context() {
        let mut position = Position::start(crate::rules::RuleSet::Lichess);
        let [two, one] = ["g1f3", "d7d5"].map(|uci| {
            let mv = position.parse_uci(uci).unwrap();
            let action = Action::new(&position, mv);
            position.make(mv);
            action
        });
        let [rewarded, other] = ["f3e5", "f3g5"].map(|uci| position.parse_uci(uci).unwrap());
        let mut history = History::new();
        history.reward_earlier([Action::new(&position, rewarded), one, two], 100);
        let context = Context::new(&position, [one, two, Action::NONE]);
        let scores = [rewarded, other].map(|mv| history.quiet(&context, Role::Knight, mv));
        assert_eq!(scores, [200, 0]);
    }

    #[test]
    fn scores_saturate_at_the_limit() {
        for bonus in [-1800, -7, 7, 1800] {
            let mut score = 0;
            (0..10_000).for_each(|_| nudge(&mut score, bonus));
            assert_eq!(i32::from(score), bonus.signum() * LIMIT);
        }
    }
}
