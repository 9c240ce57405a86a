//! The inputs that stand for threats: one for each of the viewer's men that the enemy attacks,
//! which says what it is, how it is attacked and guarded, and how near the kings it stands.

use super::{
    inputs::{KING_ZONES, ZONE_INPUTS},
    signs,
};
use crate::{
    engine::tactics::Tactics,
    rules::{
        Color, Position, Role,
        bitboard::{Bitboard, sideways, squares},
    },
};

/// The bases of a threat's digits, highest first, in the order of `for_each_row`.
pub const THREAT_DIGITS: &[usize] = &[5, 5, 3, 2, 2, 2];
pub(super) const INPUTS: usize = signs::values(THREAT_DIGITS);
const FIRST_ROW: usize = KING_ZONES * ZONE_INPUTS + signs::INPUTS;

#[inline(always)]
pub(super) fn for_each_row(
    position: &Position,
    tactics: &Tactics,
    color: Color,
    mut visit: impl FnMut(usize),
) {
    let (own, enemy) = tactics.own_and_enemy(position, color);
    let by_leapers = enemy.by_pawns | enemy.by_knights;
    let well_guarded = own.twice() | own.by_pawns;
    let by_own_king =
        own.by_king | enemy.checks[Role::Knight as usize] | enemy.checks[Role::Queen as usize];
    let by_enemy_king = widened(enemy.by_king);

    for square in squares(position.side(color) & !position.king(color).bit() & enemy.all()) {
        let is_in = |set: Bitboard| (set >> square.index() & 1) as usize;
        let cheapest_attacker = is_in(!enemy.by_pawns)
            + is_in(!by_leapers)
            + is_in(!(by_leapers | enemy.by_diagonals))
            + is_in(!enemy.by_pieces);
        let digits = [
            position.role_at(square).unwrap_or(Role::Pawn) as usize,
            cheapest_attacker,
            is_in(own.all()) + is_in(well_guarded),
            is_in(enemy.twice()),
            is_in(by_own_king),
            is_in(by_enemy_king),
        ];
        let mut number = 0;
        for (digit, base) in digits.into_iter().zip(THREAT_DIGITS) {
            number = number * base + digit;
        }
        visit(FIRST_ROW + number);
    }
}

/// A set with all its neighbours.
#[inline(always)]
fn widened(set: Bitboard) -> Bitboard {
    let row = set | sideways(set);
    row | row << 8 | row >> 8
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::RuleSet;

    fn digits(fen: &str, color: Color) -> Vec<[usize; 6]> {
        let position = Position::from_fen(fen, RuleSet::Lichess).unwrap();
        let mut threats = Vec::new();
        for_each_row(&position, &Tactics::new(&position), color, |row| {
            threats.push(std::array::from_fn(|place| {
                (row - FIRST_ROW) / signs::values(&THREAT_DIGITS[place + 1..])
                    % THREAT_DIGITS[place]
            }));
        });
        threats
    }

    #[test]
    fn each_attacked_man_is_described() {
        // A loose rook under a bishop, and a knight by the enemy king that a pawn guards against a
        // pawn and a rook.
        let fen = "5rk1/6p1/5N2/b3P3/8/8/3R4/7K b";
        assert_eq!(
            digits(fen, Color::White),
            [[3, 2, 0, 0, 0, 0], [1, 0, 2, 1, 0, 1]]
        );
        assert_eq!(digits(fen, Color::Black), [[0; 6]; 0]);
    }
}
