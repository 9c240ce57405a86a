//! A threat feature for each square on which the enemy could give check. The attack maps cannot
//! count, so each looks at the pieces that bear on its square.

use super::{
    context::{ThreatFeatures, any, has},
    group::FeatureGroup,
};
use crate::rules::{
    Role, Square, attacks,
    bitboard::{Bitboard, first, forward, squares},
};

/// By role: what a check captures. Knights, bishops and rooks are worth about the same.
const VICTIMS: [usize; 6] = [1, 2, 2, 2, 3, 0];

impl ThreatFeatures<'_> {
    /// A check by a piece on the board: its kind, what it captures, whether it touches the king and
    /// leaves it a flight square, and who supports it and could take it.
    #[inline(always)]
    pub(super) fn for_each_board_check(&self, visit: &mut impl FnMut(usize)) {
        let ThreatFeatures {
            position, enemy, ..
        } = self;
        let (color, occupied) = (self.perspective.color, position.occupied());
        let pawns = position.pieces(!color, Role::Pawn);
        let pushes = forward(!color, pawns) & !occupied;
        let [pawn, knight, bishop, rook, queen, _] = enemy.checks;
        let targets = (enemy.by_pawns & self.non_king | pushes) & pawn
            | enemy.by_knights & knight
            | enemy.by_diagonals & bishop
            | enemy.by_orthogonals & rook
            | (self.enemy_queen_lines[0] | self.enemy_queen_lines[1]) & queen;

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
            // X-rays through all pieces of that kind count, so that it does not matter which moves.
            let others = position.attackers(to, occupied ^ checkers) & !from.bit();
            let [support, defence] = self.contest(others);
            visit(FeatureGroup::BoardCheck.row([
                role as usize,
                VICTIMS[position.role_at(to).unwrap_or(Role::King) as usize],
                has(self.own.by_king, to),
                self.has_flight(role, to),
                support,
                defence,
            ]));
        }
    }

    /// A contact check or a knight's check by a drop that is supported or cannot be taken: the
    /// cheapest piece that gives it, whether a queen is held, whether that leaves a flight square,
    /// and who supports it and could take it.
    #[inline(always)]
    pub(super) fn for_each_drop_check(&self, visit: &mut impl FnMut(usize)) {
        let ThreatFeatures {
            position,
            own,
            enemy,
            ..
        } = self;
        let near = own.by_king | enemy.checks[Role::Knight as usize];
        let sound = near & !position.occupied() & (enemy.all() | !own.all());
        let (mut by_role, mut targets) = ([0; 5], 0);
        for role in Role::DROPPABLE {
            let held = if self.enemy_holds(role) { sound } else { 0 };
            targets |= held & enemy.checks[role as usize];
            by_role[role as usize] = targets;
        }
        for to in squares(targets) {
            let cheapest = by_role.iter().map(|&set| has(!set, to)).sum::<usize>();
            let [support, defence] = self.contest(position.attackers(to, position.occupied()));
            visit(FeatureGroup::DropCheck.row([
                cheapest,
                usize::from(self.enemy_holds(Role::Queen)),
                self.has_flight(Role::from_index(cheapest as u8), to),
                support,
                defence,
            ]));
        }
    }

    /// The digit 1 if the king has a square to go to that a checking piece on `to` is not aimed at.
    #[inline(always)]
    fn has_flight(&self, role: Role, to: Square) -> usize {
        let aimed = attacks::on_empty_board(!self.perspective.color, role, to) | to.bit();
        any(self.own.by_king & !self.non_king & !self.enemy.all() & !aimed)
    }
}

/// `value` if `set` has this square, and otherwise nothing.
#[inline(always)]
fn select(set: Bitboard, square: Square, value: Bitboard) -> Bitboard {
    value * has(set, square) as Bitboard
}
