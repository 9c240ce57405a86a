//! The net's input features: piece-square and pocket features (`pieces`), which are accumulated
//! incrementally, and threat features (`king_safety`, `threats`, `checks`), which are
//! read from the attack maps at each evaluation.

mod checks;
mod context;
mod group;
mod king_safety;
mod pieces;
mod threats;

pub(super) use context::{SharedAttacks, ThreatFeatures, any, count};
pub(super) use group::ROWS_SINCE_VERSION_2;
pub use group::{FIRST_ROWS, GROUP_RADICES, ONE_HOT_GROUPS};
pub use pieces::{BOARD_FEATURES, BUCKET_FEATURES, KING_BUCKETS, POCKET_SLOTS, SIDE_FEATURES};
pub(super) use pieces::{DirtyPieces, Perspective, for_each_piece};

use crate::{engine::attack_maps::AttackMaps, rules::Position};

/// Calls `visit` with the row of each active threat feature: fewer than 256, on any board.
#[inline(always)]
pub(super) fn for_each_threat_row(threats: &ThreatFeatures<'_>, mut visit: impl FnMut(usize)) {
    for row in threats.one_hot_rows() {
        visit(row);
    }
    threats.for_each_threat(&mut visit);
    threats.for_each_ring_square(&mut visit);
    threats.for_each_board_check(&mut visit);
    threats.for_each_drop_check(&mut visit);
}

/// Calls `visit` with the side (0 is the side to move) and the row of each active feature.
#[inline(always)]
pub fn for_each_feature(position: &Position, mut visit: impl FnMut(usize, usize)) {
    let maps = AttackMaps::new(position);
    let attacks = SharedAttacks::new(position, &maps);
    for (side, color) in [position.turn(), !position.turn()].into_iter().enumerate() {
        let perspective = Perspective::new(position, color);
        for_each_piece(position, |piece| visit(side, perspective.row(piece)));
        for_each_threat_row(
            &ThreatFeatures::new(&attacks, perspective),
            #[inline(always)]
            |row| visit(side, row),
        );
    }
}

#[cfg(test)]
mod tests;
