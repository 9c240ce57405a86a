//! The factorizer: virtual features that several real ones share.
//!
//! For example, "a knight" and "a knight on f3" are factors that all king buckets share, and each
//! square of a king-ring pattern is one too. A factor sums the gradient of all its rows and moves
//! them together, so a rare feature learns from related common ones. The net's shape does not
//! change.

use dropmate::engine::nnue::{
    BOARD_FEATURES, BUCKET_FEATURES, FIRST_ROWS, GROUP_RADICES, KING_BUCKETS, ONE_HOT_GROUPS,
    POCKET_SLOTS, SIDE_FEATURES,
};

/// The rows of each factor.
pub fn all() -> Vec<Vec<usize>> {
    let in_every_bucket = |places: &[usize]| -> Vec<usize> {
        (0..KING_BUCKETS)
            .flat_map(|bucket| {
                places
                    .iter()
                    .map(move |place| bucket * BUCKET_FEATURES + place)
            })
            .collect()
    };
    let places = (0..BUCKET_FEATURES)
        .map(|place| vec![place])
        .chain(piece_types());
    places
        .map(|places| in_every_bucket(&places))
        .chain(digits())
        .chain(whole_groups())
        .collect()
}

/// Factors for each role: anywhere on the board, on each rank, and in the pocket.
fn piece_types() -> Vec<Vec<usize>> {
    let mut factors = Vec::new();
    for side in [0, SIDE_FEATURES] {
        for (role, (first, slots)) in POCKET_SLOTS.into_iter().enumerate() {
            let (board, pocket) = (side + role * 64, side + BOARD_FEATURES + usize::from(first));
            factors.push((board..board + 64).collect());
            factors.extend((0..8).map(|rank| (board + rank * 8..board + rank * 8 + 8).collect()));
            factors.push((pocket..pocket + usize::from(slots)).collect());
        }
    }
    factors
}

/// One factor for each feature group that is not one-hot.
fn whole_groups() -> impl Iterator<Item = Vec<usize>> {
    FIRST_ROWS[ONE_HOT_GROUPS..]
        .windows(2)
        .map(|ends| (ends[0]..ends[1]).collect())
}

/// Thermometer factors for each digit of a group: the rows in which the digit is at least 1, at
/// least 2, and so on.
fn digits() -> Vec<Vec<usize>> {
    let mut factors = Vec::new();
    for (radices, first) in GROUP_RADICES.into_iter().zip(FIRST_ROWS) {
        let size: usize = radices.iter().product();
        let mut unit = size;
        for &radix in radices {
            unit /= radix;
            let rows = |least| {
                (0..size)
                    .filter(|value| value / unit % radix >= least)
                    .map(|value| first + value)
                    .collect()
            };
            factors.extend((1..radix).step_by(radix.div_ceil(8)).map(rows));
        }
    }
    factors
}
