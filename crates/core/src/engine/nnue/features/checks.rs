//! A threat feature for each square on which the enemy could give check. The attack maps hold no
//! counts, so the attackers and defenders of each such square are looked up.

use super::{
    context::{ThreatFeatures, any, has},
    group::FeatureGroup,
};
use crate::rules::{
    Role, Square, attacks,
    bitboard::{Bitboard, first, forward, squares},
};

/// The victim class of a capturing check, by the victim's role. Knights, bishops and rooks are
/// worth about the same, and the king's index stands for no capture.
const VICTIMS: [usize; 6] = [1, 2, 2, 2, 3, 0];

impl ThreatFeatures<'_> {
    /// One feature for each square on which an enemy piece on the board could give check.
    #[inline(always)]
    pub(super) fn for_each_board_check(&self, visit: &mut impl FnMut(usize)) {
        let ThreatFeatures {
            position, enemy, ..
        } = self;
        let (color, occupied) = (self.color, position.occupied());
        let pawns = position.pieces(!color, Role::Pawn);
        let pushes = forward(!color, pawns) & !occupied;
        let [pawn, knight, bishop, rook, queen, _] = enemy.checks;
        let targets = (enemy.by_pawns & self.non_king | pushes) & pawn
            | enemy.by_knights & knight
            | enemy.by_diagonals & bishop
            | enemy.by_orthogonals & rook
            | self.by_enemy_queens & queen;

        for to in squares(targets & !self.enemy_pieces()) {
            let attackers = position.attackers(to, occupied);
            let movers = attackers & !pawns
                | select(self.non_king, to, attackers & pawns)
                | select(pushes, to, forward(color, to.bit()));
            let mut checkers = 0;
            for role in [
                Role::Queen,
                Role::Rook,
                Role::Bishop,
                Role::Knight,
                Role::Pawn,
            ] {
                let able = movers & position.pieces(!color, role);
                let able = select(enemy.checks[role as usize], to, able);
                checkers = if able == 0 { checkers } else { able };
            }
            // In check, the attack maps see through the king, where no piece can go.
            if checkers == 0 {
                continue;
            }
            let from = first(checkers);
            let role = position.role_at(from).unwrap_or(Role::Pawn);
            // X-rays count through every possible checker of this role, so it does not matter which
            // of them moves.
            let others = position.attackers(to, occupied ^ checkers) & !from.bit();
            let [support, defence] = self.attacker_classes(others);
            visit(FeatureGroup::BoardCheck.row([
                // Role of the cheapest checker.
                role as usize,
                // Victim class.
                VICTIMS[position.role_at(to).unwrap_or(Role::King) as usize],
                // Contact check.
                has(self.own.by_king, to),
                // The king has a flight square.
                self.has_flight(role, to),
                // The checker's supporters.
                support,
                // Our pieces that could take the checker.
                defence,
            ]));
        }
    }

    /// One feature for each square on which the enemy could drop a piece with a contact check or a
    /// knight check, if the square is supported or unguarded.
    #[inline(always)]
    pub(super) fn for_each_drop_check(&self, visit: &mut impl FnMut(usize)) {
        let ThreatFeatures {
            position,
            own,
            enemy,
            ..
        } = self;
        let near = own.by_king | enemy.checks[Role::Knight as usize];
        for to in squares(near & enemy.drop_checks & (enemy.all | !own.all)) {
            let mut able = 0;
            for role in Role::DROPPABLE {
                let checks = has(enemy.checks[role as usize], to);
                able |= (checks & usize::from(self.enemy_holds(role))) << role as usize;
            }
            let cheapest = able.trailing_zeros() as usize;
            let [support, defence] =
                self.attacker_classes(position.attackers(to, position.occupied()));
            visit(FeatureGroup::DropCheck.row([
                // Role of the cheapest checker in the pocket.
                cheapest,
                // The enemy holds a queen.
                usize::from(self.enemy_holds(Role::Queen)),
                // The king has a flight square.
                self.has_flight(Role::from_index(cheapest as u8), to),
                // The checker's supporters.
                support,
                // Our pieces that could take the checker.
                defence,
            ]));
        }
    }

    /// 1 if the king has a flight square that a checking `role` on `to` would not cover, and
    /// otherwise 0.
    #[inline(always)]
    fn has_flight(&self, role: Role, to: Square) -> usize {
        let aimed = attacks::on_empty_board(!self.color, role, to) | to.bit();
        any(self.own.by_king & !self.non_king & !self.enemy.all & !aimed)
    }
}

/// Branchless select: `value` if `set` contains `square`, and otherwise the empty set.
#[inline(always)]
fn select(set: Bitboard, square: Square, value: Bitboard) -> Bitboard {
    value * has(set, square) as Bitboard
}
