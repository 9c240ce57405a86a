//! Output buckets: the output weights depend on the kind of position.
//!
//! The two sides' hidden layers never interact, so fixed output weights cannot express that a weak
//! square matters more with full pockets, or less in a race of attacks. So each of five facts about
//! a side has a bucket for every pair of values, ours and the enemy's. The rows of the active
//! buckets are summed, which takes far fewer rows and training games than one bucket for each
//! combination of facts.

use super::features::{any, count};
use crate::{
    engine::attack_maps::{AttackMaps, SideAttacks},
    rules::{Color, Position, Role, bitboard::widened},
};

/// How many values each fact has, in the order of [`facts`].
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

/// The active buckets of the side to move, and of the other.
#[inline(always)]
pub(super) fn active(position: &Position, maps: &AttackMaps) -> [[usize; ACTIVE_BUCKETS]; 2] {
    let mover = facts(position, position.turn(), &maps.ours, &maps.theirs);
    let other = facts(position, !position.turn(), &maps.theirs, &maps.ours);
    let (mut buckets, mut first) = ([[0; ACTIVE_BUCKETS]; 2], 0);
    for (fact, radix) in RADICES.into_iter().enumerate() {
        buckets[0][fact] = first + mover[fact] * radix + other[fact];
        buckets[1][fact] = first + other[fact] * radix + mover[fact];
        first += radix * radix;
    }
    buckets
}

#[inline(always)]
fn facts(
    position: &Position,
    color: Color,
    own: &SideAttacks,
    enemy: &SideAttacks,
) -> [usize; ACTIVE_BUCKETS] {
    [
        pocket(position, color),
        king_zone(position, color),
        king_danger(position, color, own, enemy),
        shelter(position, color, own),
        threats(position, color, own, enemy),
    ]
}

/// What the pocket is worth, where a pawn is 1, a queen 4 and any other piece 2.
#[inline(always)]
fn pocket(position: &Position, color: Color) -> usize {
    let held = |role| usize::from(position.pocket(color, role));
    let pieces = held(Role::Knight) + held(Role::Bishop) + held(Role::Rook);
    (held(Role::Pawn).min(3) + 2 * pieces + 4 * held(Role::Queen)).min(7)
}

/// The king's zone: files c to f of the back rank (0), its wings (1), the second rank (2), or
/// beyond (3).
#[inline(always)]
fn king_zone(position: &Position, color: Color) -> usize {
    const BACK_RANK: [usize; 8] = [1, 1, 0, 0, 0, 0, 1, 1];
    let square = position.king(color).relative_to(color).index();
    let by_rank = (square / 8 + usize::from(square >= 8)).min(3);
    by_rank.max(BACK_RANK[square % 8])
}

/// Whether the enemy has a safe check by a drop, and how many squares of the king ring it attacks.
#[inline(always)]
fn king_danger(position: &Position, color: Color, own: &SideAttacks, enemy: &SideAttacks) -> usize {
    3 * any(enemy.safe_drop_checks(position, !color, own)) + count(own.by_king & enemy.all(), 2)
}

/// King shelter: the enemy pieces within two steps of the king, up to 2, and half the number of our
/// pieces next to it, up to 2.
#[inline(always)]
fn shelter(position: &Position, color: Color, own: &SideAttacks) -> usize {
    3 * count(widened(own.by_king) & position.side(!color), 2)
        + count(own.by_king & position.side(color), 4) / 2
}

/// The most valuable hanging piece (none, a pawn, a minor piece or rook, or the queen), and whether
/// the enemy has a safe check on the board.
#[inline(always)]
fn threats(position: &Position, color: Color, own: &SideAttacks, enemy: &SideAttacks) -> usize {
    let non_king = position.side(color) & !position.all(Role::King);
    let pieces = non_king & !position.all(Role::Pawn);
    let loose = non_king & enemy.all() & !own.all();
    let hanging = any(loose)
        .max(2 * any(pieces & (loose | enemy.by_pawns)))
        .max(3 * any(pieces & position.all(Role::Queen) & enemy.by_pieces));
    let checks = enemy.checks[Role::Knight as usize] & enemy.by_knights
        | enemy.checks[Role::Bishop as usize] & enemy.by_diagonals
        | enemy.checks[Role::Rook as usize] & enemy.by_orthogonals;
    2 * hanging + any(checks & !own.all() & !position.side(!color))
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
        let buckets = |own: [usize; 5], enemy: [usize; 5]| {
            let firsts = [0, 64, 80, 116, 197];
            std::array::from_fn(|fact| firsts[fact] + own[fact] * RADICES[fact] + enemy[fact])
        };
        assert_eq!(
            active(&position, &AttackMaps::new(&position)),
            [buckets(black, white), buckets(white, black)]
        );
    }
}
