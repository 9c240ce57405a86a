//! Threat features for each of our attacked pieces, and for each attacked square of the king ring.

use super::{
    context::{ThreatFeatures, has},
    group::FeatureGroup,
};
use crate::rules::{
    Role,
    bitboard::{squares, widened},
};

impl ThreatFeatures<'_> {
    /// Each of our attacked pieces has two features: `Threat` for how it is attacked and defended,
    /// and `AttackedPiece` for where it stands.
    #[inline(always)]
    pub(super) fn for_each_threat(&self, visit: &mut impl FnMut(usize)) {
        let ThreatFeatures { own, enemy, .. } = self;
        let by_leapers = enemy.by_pawns | enemy.by_knights;
        let well_guarded = own.twice | own.by_pawns;
        let by_own_king =
            own.by_king | enemy.checks[Role::Knight as usize] | enemy.checks[Role::Queen as usize];
        let by_enemy_king = widened(enemy.by_king);

        for square in squares(self.non_king & enemy.all) {
            let (role, guarded) = (self.role_at(square), has(own.all, square));
            let cheapest_attacker = has(!enemy.by_pawns, square)
                + has(!by_leapers, square)
                + has(!(by_leapers | enemy.by_diagonals), square)
                + has(!enemy.by_pieces, square);
            visit(FeatureGroup::Threat.row([
                // Role of the attacked piece.
                role,
                // Cheapest attacker: pawn, knight, diagonal slider, orthogonal slider or king.
                cheapest_attacker,
                // Defence: none, single, or double or by a pawn.
                guarded + has(well_guarded, square),
                // Attacked twice.
                has(enemy.twice, square),
                // Next to our king, or on a square that checks it.
                has(by_own_king, square),
                // Within two steps of the enemy king.
                has(by_enemy_king, square),
            ]));
            visit(FeatureGroup::AttackedPiece.row([
                guarded,               // Defended.
                role,                  // Role.
                self.oriented(square), // Square.
            ]));
        }
    }

    /// One feature for each king-ring square that the enemy attacks or occupies.
    #[inline(always)]
    pub(super) fn for_each_ring_square(&self, visit: &mut impl FnMut(usize)) {
        let ThreatFeatures { own, enemy, .. } = self;
        for square in squares(own.by_king & (enemy.all | self.enemy_pieces())) {
            let (oriented, king) = (self.oriented(square), self.oriented(self.king));
            visit(FeatureGroup::RingSquare.row([
                // Place in the 3 x 3 block round the king.
                3 * (oriented / 8 + 1 - king / 8) + oriented % 8 + 1 - king % 8,
                // Occupant: none, ours or the enemy's.
                has(self.non_king, square) + 2 * has(self.enemy_pieces(), square),
                // Attack: one each for any attacker, for two, and for a pawn.
                has(enemy.all, square) + has(enemy.twice, square) + has(enemy.by_pawns, square),
                // Defenders other than the king: none, one or more.
                has(own.by_pieces, square) + has(own.twice_by_pieces, square),
            ]));
        }
    }
}
