//! Which moves have caused cutoffs, remembered in several contexts.
//!
//! A drop is its own kind of move in every table: a knight dropped on f7 has little in common
//! with one that jumps there.

use crate::rules::{Color, Move, Position, Role, Square};

/// Scores stay within plus and minus this, so that five of them add up within 16 bits.
const LIMIT: i32 = 6000;
/// Six roles that move and five that drop.
const KINDS: usize = 11;
const ACTIONS: usize = 2 * KINDS * 64 + 1;

/// Scores by target square.
type Row = [i16; 64];
/// Scores by kind of move, in one context.
type Slate = [Row; KINDS];

// Where each group of slates begins.
const REPLIES: usize = 0;
const FOLLOW_UPS: usize = REPLIES + ACTIONS;
const ENEMY_KING: usize = FOLLOW_UPS + ACTIONS;
const SLATES: usize = ENEMY_KING + 2 * 64;

#[inline(always)]
fn kind(role: Role, dropped: bool) -> usize {
    (role as usize + if dropped { 6 } else { 0 }).min(KINDS - 1)
}

/// A move as later moves are keyed on it: side, kind and target.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Action(u16);

impl Action {
    /// A passed turn, or the time before the root.
    pub(super) const NONE: Action = Action(0);

    #[inline(always)]
    pub(super) fn new(position: &Position, mv: Move) -> Action {
        let kind = position.turn() as usize * KINDS + kind(position.mover(mv), mv.is_drop());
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
            slates: zeros([[0; 64]; KINDS]),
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
        let (kind, to) = (kind(role, mv.is_drop()), mv.to().index());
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
            for (score, part) in scores.iter_mut().zip(&self.slates[slate][kind(role, true)]) {
                *score += part;
            }
        }
        scores
    }

    #[inline(always)]
    pub(super) fn reward_quiet(&mut self, context: &Context, role: Role, mv: Move, bonus: i32) {
        let (kind, to) = (kind(role, mv.is_drop()), mv.to().index());
        nudge(
            &mut self.by_origin[context.turn as usize][origin(mv)][to],
            bonus,
        );
        for slate in context.slates {
            nudge(&mut self.slates[slate][kind][to], bonus);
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
    fn scores_saturate_at_the_limit() {
        for bonus in [-1800, -7, 7, 1800] {
            let mut score = 0;
            (0..10_000).for_each(|_| nudge(&mut score, bonus));
            assert_eq!(i32::from(score), bonus.signum() * LIMIT);
        }
    }
}
