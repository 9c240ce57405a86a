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
    /// An attacked piece has two features: what it is, how it is attacked and guarded and how near
    /// the kings it stands; and where it is.
    #[inline(always)]
    pub(super) fn for_each_threat(&self, visit: &mut impl FnMut(usize)) {
        let ThreatFeatures { own, enemy, .. } = self;
        let by_leapers = enemy.by_pawns | enemy.by_knights;
        let well_guarded = own.twice() | own.by_pawns;
        let by_own_king =
            own.by_king | enemy.checks[Role::Knight as usize] | enemy.checks[Role::Queen as usize];
        let by_enemy_king = widened(enemy.by_king);

        for square in squares(self.non_king & enemy.all()) {
            let (role, guarded) = (self.role_at(square), has(own.all(), square));
            let cheapest_attacker = has(!enemy.by_pawns, square)
                + has(!by_leapers, square)
                + has(!(by_leapers | enemy.by_diagonals), square)
                + has(!enemy.by_pieces, square);
            visit(FeatureGroup::Threat.row([
                role,
                cheapest_attacker,
                guarded + has(well_guarded, square),
                has(enemy.twice(), square),
                has(by_own_king, square),
                has(by_enemy_king, square),
            ]));
            visit(FeatureGroup::AttackedPiece.row([
                guarded,
                role,
                self.perspective.square(square),
            ]));
        }
    }

    /// Each square next to the king that the enemy attacks or holds has a feature: which it is, who
    /// stands there, and how well it is attacked and guarded.
    #[inline(always)]
    pub(super) fn for_each_ring_square(&self, visit: &mut impl FnMut(usize)) {
        let ThreatFeatures { own, enemy, .. } = self;
        for square in squares(own.by_king & (enemy.all() | self.enemy_pieces())) {
            let (oriented, king) = (
                self.perspective.square(square),
                self.perspective.square(self.king),
            );
            visit(FeatureGroup::RingSquare.row([
                3 * (oriented / 8 + 1 - king / 8) + oriented % 8 + 1 - king % 8,
                has(self.non_king, square) + 2 * has(self.enemy_pieces(), square),
                has(enemy.all(), square) + has(enemy.twice(), square) + has(enemy.by_pawns, square),
                has(own.by_pieces, square) + has(own.twice_by_pieces(), square),
            ]));
        }
    }
}
