//! The inputs for what the enemy attacks: the viewer's men, and the squares next to its king.

use super::{
    context::{Lookout, has},
    group::Family,
};
use crate::rules::{
    Role,
    bitboard::{squares, widened},
};

impl Lookout<'_> {
    /// An attacked man has two inputs: what it is, how it is attacked and guarded and how near the
    /// kings it stands; and where it is.
    #[inline(always)]
    pub(in crate::engine::nnue) fn for_each_threat(&self, visit: &mut impl FnMut(usize)) {
        let Lookout { own, enemy, .. } = self;
        let by_leapers = enemy.by_pawns | enemy.by_knights;
        let well_guarded = own.twice() | own.by_pawns;
        let by_own_king =
            own.by_king | enemy.checks[Role::Knight as usize] | enemy.checks[Role::Queen as usize];
        let by_enemy_king = widened(enemy.by_king);

        for square in squares(self.men & enemy.all()) {
            let (role, guarded) = (self.role_at(square), has(own.all(), square));
            let cheapest_attacker = has(!enemy.by_pawns, square)
                + has(!by_leapers, square)
                + has(!(by_leapers | enemy.by_diagonals), square)
                + has(!enemy.by_pieces, square);
            visit(Family::Threat.row([
                role,
                cheapest_attacker,
                guarded + has(well_guarded, square),
                has(enemy.twice(), square),
                has(by_own_king, square),
                has(by_enemy_king, square),
            ]));
            visit(Family::AttackedMan.row([guarded, role, self.view.square(square)]));
        }
    }

    /// Each square next to the king that the enemy attacks or holds has an input: which it is, who
    /// stands there, and how well it is attacked and guarded.
    #[inline(always)]
    pub(in crate::engine::nnue) fn for_each_ring_square(&self, visit: &mut impl FnMut(usize)) {
        let Lookout { own, enemy, .. } = self;
        for square in squares(own.by_king & (enemy.all() | self.enemy_men())) {
            let (seen, king) = (self.view.square(square), self.view.square(self.king));
            visit(Family::RingSquare.row([
                3 * (seen / 8 + 1 - king / 8) + seen % 8 + 1 - king % 8,
                has(self.men, square) + 2 * has(self.enemy_men(), square),
                has(enemy.all(), square) + has(enemy.twice(), square) + has(enemy.by_pawns, square),
                has(own.by_pieces, square) + has(own.twice_by_pieces(), square),
            ]));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::Color::{Black, White};

    #[test]
    fn each_attacked_man_is_described() {
        // A loose rook under a bishop, and a knight by the enemy king that a pawn guards against a
        // pawn and a rook.
        let fen = "5rk1/6p1/5N2/b3P3/8/8/3R4/7K b";
        assert_eq!(
            Family::Threat.active(fen, White),
            [[3, 2, 0, 0, 0, 0], [1, 0, 2, 1, 0, 1]]
        );
        assert_eq!(
            Family::AttackedMan.active(fen, White),
            [[0, 3, 11], [1, 1, 45]]
        );
        assert_eq!(Family::Threat.active(fen, Black), [[0; 6]; 0]);
    }

    #[test]
    fn each_attacked_square_by_the_king_is_described() {
        // The knight attacks f2, which the rook guards, and with the queen h2, which no piece does.
        let fen = "k7/8/8/7q/6n1/8/5PPP/5RK1 b";
        assert_eq!(
            Family::RingSquare.active(fen, White),
            [[6, 1, 1, 1], [8, 1, 2, 0]]
        );
    }
}
