//! History heuristics: butterfly, continuation, enemy-king and capture history.
//!
//! A drop shares its piece-to entries with board moves of the same piece to the same square. Only
//! the butterfly history and the move policy tell the two apart.

use super::huge_pages::HugeSlice;
use crate::rules::{
    Color, Move, Position, Role, Square,
    bitboard::{Bitboard, squares},
};

/// The bound on a history score's magnitude, so that the sum of five fits 16 bits.
const LIMIT: i32 = 6000;
const ROLES: usize = 6;
const PIECE_TO_KEYS: usize = 2 * ROLES * 64 + 1;

/// Scores by target square.
type SquareScores = [i16; 64];
/// History scores by role and target square, for one earlier move or one enemy king square.
type PieceToHistory = [SquareScores; ROLES];

// The first table of each group: counter-move history (by the opponent's last move), follow-up
// history (by our own earlier moves), and history by the enemy king's square.
const COUNTER_MOVE: usize = 0;
const FOLLOW_UP: usize = COUNTER_MOVE + PIECE_TO_KEYS;
const ENEMY_KING: usize = FOLLOW_UP + PIECE_TO_KEYS;
const TABLES: usize = ENEMY_KING + 2 * 64;

/// The key of continuation history: the side, piece and target square of a move.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct PieceTo(u16);

impl PieceTo {
    /// Stands for a null move, or for no earlier move.
    pub(super) const NONE: PieceTo = PieceTo(0);

    #[inline(always)]
    pub(super) fn new(position: &Position, mv: Move) -> PieceTo {
        let kind = position.turn() as usize * ROLES + position.mover(mv) as usize;
        PieceTo((kind * 64 + mv.to().index() + 1) as u16)
    }

    #[inline(always)]
    pub(super) fn index(self) -> u16 {
        self.0
    }

    /// The piece's role as an index; one beyond the roles for [`PieceTo::NONE`].
    #[inline(always)]
    pub(super) fn role_index(self) -> usize {
        let index = usize::from(self.0).checked_sub(1);
        index.map_or(ROLES, |index| index / 64 % ROLES)
    }

    /// The target square; none for [`PieceTo::NONE`].
    #[inline(always)]
    pub(super) fn target(self) -> Bitboard {
        self.0.checked_sub(1).map_or(0, |index| 1 << (index % 64))
    }
}

/// The piece-to tables that apply at a node.
#[derive(Clone, Copy)]
pub(super) struct HistoryContext {
    turn: Color,
    tables: [usize; 4],
}

impl HistoryContext {
    /// `earlier` holds the moves made one, two and four plies ago.
    #[inline(always)]
    pub(super) fn new(position: &Position, earlier: [PieceTo; 3]) -> HistoryContext {
        let turn = position.turn();
        let [one, two, four] = earlier.map(|piece_to| usize::from(piece_to.0));
        let king = turn as usize * 64 + position.king(!turn).index();
        HistoryContext {
            turn,
            tables: [
                COUNTER_MOVE + one,
                FOLLOW_UP + two,
                FOLLOW_UP + four,
                ENEMY_KING + king,
            ],
        }
    }

    /// The target squares of the opponent's last move and of ours.
    #[inline(always)]
    pub(super) fn last_targets(&self) -> [Option<Square>; 2] {
        [self.tables[0] - COUNTER_MOVE, self.tables[1] - FOLLOW_UP]
            .map(|index| squares(PieceTo(index as u16).target()).next())
    }
}

pub(super) struct MoveHistory {
    /// Butterfly history: by side, then origin square or 64 plus the dropped role.
    butterfly: Box<[[SquareScores; 64 + 6]; 2]>,
    tables: HugeSlice<PieceToHistory>,
    /// Capture history: by side, mover and victim.
    captures: Box<[[[SquareScores; 6]; 6]; 2]>,
}

/// A table of zeros, built on the heap.
fn zeros<T: Clone, const N: usize>(zero: T) -> Box<[T; N]> {
    vec![zero; N]
        .try_into()
        .unwrap_or_else(|_| unreachable!("the length is N"))
}

/// History gravity: a bonus counts for less the nearer the score is to the limit.
#[inline(always)]
fn apply_bonus(score: &mut i16, bonus: i32) {
    let old = i32::from(*score);
    *score = (old + bonus - old * bonus.abs() / LIMIT) as i16;
}

#[inline(always)]
fn origin(mv: Move) -> usize {
    mv.dropped()
        .map_or(mv.origin().index(), |role| 64 + role as usize)
}

impl MoveHistory {
    pub(super) fn new() -> MoveHistory {
        MoveHistory {
            butterfly: zeros([[0; 64]; 70]),
            tables: HugeSlice::filled(TABLES, [[0; 64]; ROLES]),
            captures: zeros([[[0; 64]; 6]; 6]),
        }
    }

    pub(super) fn clear(&mut self) {
        self.butterfly.as_flattened_mut().fill([0; 64]);
        self.tables.as_flattened_mut().fill([0; 64]);
        self.captures
            .as_flattened_mut()
            .as_flattened_mut()
            .fill([0; 64]);
    }

    /// The summed history score of a quiet move or drop by `role`.
    #[inline(always)]
    pub(super) fn quiet(&self, context: &HistoryContext, role: Role, mv: Move) -> i32 {
        let (kind, to) = (role as usize, mv.to().index());
        let mut score = i32::from(self.butterfly[context.turn as usize][origin(mv)][to]);
        for table in context.tables {
            score += i32::from(self.tables[table][kind][to]);
        }
        score
    }

    /// [`MoveHistory::quiet`] for the drops of one kind on all squares at once.
    #[inline(always)]
    pub(super) fn drops(&self, context: &HistoryContext, role: Role) -> SquareScores {
        let mut scores = self.butterfly[context.turn as usize][64 + role as usize];
        for table in context.tables {
            for (score, part) in scores.iter_mut().zip(&self.tables[table][role as usize]) {
                *score += part;
            }
        }
        scores
    }

    #[inline(always)]
    pub(super) fn update_quiet(
        &mut self,
        context: &HistoryContext,
        role: Role,
        mv: Move,
        bonus: i32,
    ) {
        let (kind, to) = (role as usize, mv.to().index());
        apply_bonus(
            &mut self.butterfly[context.turn as usize][origin(mv)][to],
            bonus,
        );
        for table in context.tables {
            apply_bonus(&mut self.tables[table][kind][to], bonus);
        }
    }

    /// Updates the continuation history of the move `line[0]`. The moves one and two plies before
    /// it are `line[1]` and `line[2]`.
    #[inline(always)]
    pub(super) fn update_continuation(&mut self, line: [PieceTo; 3], bonus: i32) {
        let [last, one, two] = line.map(|piece_to| usize::from(piece_to.0));
        let Some(index) = last.checked_sub(1) else {
            return;
        };
        for table in [COUNTER_MOVE + one, FOLLOW_UP + two] {
            apply_bonus(
                &mut self.tables[table][index / 64 % ROLES][index % 64],
                bonus,
            );
        }
    }

    /// The capture history score of a capture or promotion.
    #[inline(always)]
    pub(super) fn noisy(&self, position: &Position, role: Role, to: Square) -> i32 {
        i32::from(
            self.captures[position.turn() as usize][role as usize][victim(position, to)]
                [to.index()],
        )
    }

    #[inline(always)]
    pub(super) fn update_noisy(&mut self, position: &Position, mv: Move, bonus: i32) {
        let by_victim = &mut self.captures[position.turn() as usize][position.mover(mv) as usize];
        apply_bonus(
            &mut by_victim[victim(position, mv.to())][mv.to().index()],
            bonus,
        );
    }
}

/// The victim's index in capture history. A king is never captured, so its index stands for an
/// empty target square.
#[inline(always)]
fn victim(position: &Position, to: Square) -> usize {
    position.role_at(to).unwrap_or(Role::King) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bonus_given_afterwards_reaches_the_move_in_its_context() {
        let mut position = Position::start(crate::rules::RuleSet::Lichess);
        let [two, one] = ["g1f3", "d7d5"].map(|uci| {
            let mv = position.parse_uci(uci).unwrap();
            let piece_to = PieceTo::new(&position, mv);
            position.make(mv);
            piece_to
        });
        let [rewarded, other] = ["f3e5", "f3g5"].map(|uci| position.parse_uci(uci).unwrap());
        let mut history = MoveHistory::new();
        history.update_continuation([PieceTo::new(&position, rewarded), one, two], 100);
        let context = HistoryContext::new(&position, [one, two, PieceTo::NONE]);
        let scores = [rewarded, other].map(|mv| history.quiet(&context, Role::Knight, mv));
        assert_eq!(scores, [200, 0]);
    }

    #[test]
    fn scores_saturate_at_the_limit() {
        for bonus in [-1800, -7, 7, 1800] {
            let mut score = 0;
            (0..10_000).for_each(|_| apply_bonus(&mut score, bonus));
            assert_eq!(i32::from(score), bonus.signum() * LIMIT);
        }
    }
}
