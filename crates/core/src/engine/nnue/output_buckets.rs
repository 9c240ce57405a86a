//! Output buckets: the output weights depend on the kind of position.
//!
//! The two sides' hidden layers never interact, so fixed output weights cannot express that a weak
//! square matters more with full pockets, or less in a race of attacks. So each of five facts about
//! a side has a bucket for every pair of values, ours and the enemy's. The rows of the active
//! buckets are summed, which takes far fewer rows and training games than one bucket for each
//! combination of facts.

use crate::{
    engine::{
        attack_maps::{AttackMaps, SideAttacks},
        pair::Pair,
        sides::Sides,
    },
    rules::{Position, Role, bitboard::widened},
};

/// How many values each fact has, in the order of [`active`].
const RADICES: [usize; 5] = [
    8, // pocket
    4, // king_zone
    6, // king_danger
    9, // shelter
    8, // threats
];
/// How many buckets are active for one side.
pub(super) const ACTIVE_BUCKETS: usize = RADICES.len();

/// The number of buckets for one side.
pub(super) const BUCKETS: usize = {
    let (mut sum, mut fact) = (0, 0);
    while fact < ACTIVE_BUCKETS {
        sum += RADICES[fact] * RADICES[fact];
        fact += 1;
    }
    sum
};

/// The active buckets of both sides.
#[inline(always)]
pub(super) fn active(position: &Position, maps: &AttackMaps) -> [Pair; ACTIVE_BUCKETS] {
    let (sides, own, enemy) = (&Sides::new(position), &maps.own, &maps.enemy());
    let mut buckets = [
        pocket(sides),
        sides.each(|color| king_zone(position.king(color).relative_to(color).index())),
        king_danger(own, enemy),
        shelter(sides, own),
        threats(position, sides, own, enemy),
    ];
    let mut first = 0;
    for (fact, radix) in buckets.iter_mut().zip(RADICES) {
        *fact = *fact * radix as u64 + fact.swapped() + first as u64;
        first += radix * radix;
    }
    buckets
}

/// What the pocket is worth, where a pawn is 1, a queen 4 and any other piece 2.
#[inline(always)]
fn pocket(sides: &Sides<'_>) -> Pair {
    let held = |role| sides.in_pocket(role);
    let pieces = held(Role::Knight) + held(Role::Bishop) + held(Role::Rook);
    (held(Role::Pawn).min(3) + pieces * 2 + held(Role::Queen) * 4).min(7)
}

/// The king's zone: files c to f of the back rank (0), its wings (1), the second rank (2), or
/// beyond (3). `square` counts from the king's own back rank.
#[inline(always)]
fn king_zone(square: usize) -> u64 {
    const ZONES: [u8; 17] = [1, 1, 0, 0, 0, 0, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 3];
    ZONES[square.min(16)].into()
}

/// Whether the enemy has a safe check by a drop, and how many squares of the king ring it attacks.
#[inline(always)]
fn king_danger(own: &SideAttacks<Pair>, enemy: &SideAttacks<Pair>) -> Pair {
    enemy.safe_drop_checks().any() * 3 + (own.by_king & enemy.all).count(2)
}

/// King shelter: the enemy pieces within two steps of the king, up to 2, and half the number of our
/// pieces next to it, up to 2.
#[inline(always)]
fn shelter(sides: &Sides<'_>, own: &SideAttacks<Pair>) -> Pair {
    (widened(own.by_king) & sides.enemy).count(2) * 3 + ((own.by_king & sides.own).count(4) >> 1)
}

/// The most valuable hanging piece (none, a pawn, a minor piece or rook, or the queen), and whether
/// the enemy has a safe check on the board.
#[inline(always)]
fn threats(
    position: &Position,
    sides: &Sides<'_>,
    own: &SideAttacks<Pair>,
    enemy: &SideAttacks<Pair>,
) -> Pair {
    let non_king = sides.own & !position.all(Role::King);
    let pieces = non_king & !position.all(Role::Pawn);
    let loose = non_king & enemy.all & !own.all;
    let hanging = (loose.any())
        .max((pieces & (loose | enemy.by_pawns)).any() * 2)
        .max((sides.own_pieces(Role::Queen) & enemy.by_pieces).any() * 3);
    let checks = enemy.checks[Role::Knight as usize] & enemy.by_knights
        | enemy.checks[Role::Bishop as usize] & enemy.by_diagonals
        | enemy.checks[Role::Rook as usize] & enemy.by_orthogonals;
    hanging * 2 + (checks & !own.all & !sides.enemy).any()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::RuleSet;

    #[test]
    fn each_side_sees_its_own_facts_first() {
        // White's king is smothered under a knight in the pocket. Black's is out on the board, and
        // its knight hangs to the pawn.
        let fen = "8/8/1k6/3n4/4P3/8/6PP/6RK[Pnq] b";
        let position = Position::from_fen(fen, RuleSet::Lichess).unwrap();
        let (black, white) = ([6, 3, 0, 0, 5], [1, 1, 3, 1, 0]);
        let buckets = |fact: usize| {
            let bucket = |own: u64, enemy: u64| {
                [0, 64, 80, 116, 197][fact] + own * RADICES[fact] as u64 + enemy
            };
            [
                bucket(black[fact], white[fact]),
                bucket(white[fact], black[fact]),
            ]
        };
        assert_eq!(
            active(&position, &AttackMaps::new(&position)).map(Pair::lanes),
            std::array::from_fn(buckets)
        );
    }
}
