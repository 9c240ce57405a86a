//! The net's input features: piece-square and pocket features (`pieces`), which are accumulated
//! incrementally, and threat features (`king_safety`, `threats`, `checks`), which are
//! read from the attack maps at each evaluation.

mod checks;
mod context;
mod group;
mod king_safety;
mod pieces;
mod threats;

pub(super) use context::SharedAttacks;
pub(super) use group::ROWS_SINCE_VERSION_2;
pub use group::{FIRST_ROWS, GROUP_RADICES, ONE_HOT_GROUPS};
pub use pieces::{BOARD_FEATURES, BUCKET_FEATURES, KING_BUCKETS, POCKET_SLOTS, SIDE_FEATURES};
pub(super) use pieces::{DirtyPieces, Perspective, for_each_piece};

use crate::{
    engine::{attack_maps::AttackMaps, pair::Pair},
    rules::Position,
};
use context::ThreatFeatures;
use king_safety::KingSafety;

/// The row of each one-hot threat group, for the side to move and for the other.
#[inline(always)]
pub(super) fn one_hot_rows(attacks: &SharedAttacks<'_>) -> [Pair; ONE_HOT_GROUPS] {
    KingSafety::new(attacks).rows()
}

/// Calls `visit` with the row of each other active threat feature of one side (0 is the side to
/// move).
#[inline(always)]
pub(super) fn for_each_threat_row(
    attacks: &SharedAttacks<'_>,
    side: usize,
    mut visit: impl FnMut(usize),
) {
    let threats = ThreatFeatures::new(attacks, side);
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
    let one_hot = one_hot_rows(&attacks);
    for (side, color) in [position.turn(), !position.turn()].into_iter().enumerate() {
        let perspective = Perspective::new(position, color);
        for_each_piece(position, |piece| visit(side, perspective.row(piece)));
        for rows in one_hot {
            visit(side, rows.lanes()[side] as usize);
        }
        for_each_threat_row(
            &attacks,
            side,
            #[inline(always)]
            |row| visit(side, row),
        );
    }
}

#[cfg(test)]
mod tests;
