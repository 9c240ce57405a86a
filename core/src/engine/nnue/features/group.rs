//! The index space of the threat features. A feature is a mixed-radix number whose digits are
//! independent facts, and each group has a row of weights for every such number.

use std::ops::Range;

use super::pieces::{BUCKET_FEATURES, KING_BUCKETS};

/// In the order of their rows. The functions that compute a group's digits say what they mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FeatureGroup {
    AttackedRing,
    WeakRing,
    Flights,
    DropChecks,
    BoardThreats,
    Space,
    OtherChecks,
    Forks,
    Pins,
    RingApproaches,
    Threat,
    AttackedPiece,
    RingSquare,
    BoardCheck,
    DropCheck,
}

/// By group: the radices of its digits, highest digit first.
pub const GROUP_RADICES: [&[usize]; 15] = [
    &[2; 8],
    &[2; 8],
    &[2; 8],
    &[3; 5],
    &[2; 8],
    &[32, 8],
    &[3; 6],
    &[3; 6],
    &[2; 8],
    &[4, 4, 3, 4],
    &[5, 5, 3, 2, 2, 2],
    &[2, 5, 64],
    &[9, 3, 4, 3],
    &[5, 4, 2, 2, 3, 4],
    &[5, 2, 2, 3, 4],
];
/// How many groups, from the first, have exactly one active feature.
pub const ONE_HOT_GROUPS: usize = FeatureGroup::Threat as usize;

/// By group: its first row. The last number is where the features end.
pub const FIRST_ROWS: [usize; GROUP_RADICES.len() + 1] = {
    let (mut rows, mut group) = ([KING_BUCKETS * BUCKET_FEATURES; _], 0);
    while group < GROUP_RADICES.len() {
        rows[group + 1] = rows[group] + values(GROUP_RADICES[group]);
        group += 1;
    }
    rows
};

/// The rows that a net of version 1 lacks.
pub(in crate::engine::nnue) const ROWS_SINCE_VERSION_2: [Range<usize>; 2] = [
    FIRST_ROWS[FeatureGroup::RingApproaches as usize]..FIRST_ROWS[FeatureGroup::Threat as usize],
    FIRST_ROWS[FeatureGroup::BoardCheck as usize]..FIRST_ROWS[GROUP_RADICES.len()],
];

/// How many numbers there are with digits of these radices.
const fn values(radices: &[usize]) -> usize {
    match radices {
        [] => 1,
        [first, rest @ ..] => *first * values(rest),
    }
}

impl FeatureGroup {
    #[inline(always)]
    pub(super) fn row_of_number(self, number: usize) -> usize {
        FIRST_ROWS[self as usize] + number
    }

    #[inline(always)]
    pub(super) fn row<const N: usize>(self, digits: [usize; N]) -> usize {
        let radices = GROUP_RADICES[self as usize];
        debug_assert!(
            N == radices.len()
                && digits
                    .iter()
                    .zip(radices)
                    .all(|(digit, radix)| digit < radix)
        );
        let mut number = 0;
        for place in 0..N {
            number = number * radices[place] + digits[place];
        }
        self.row_of_number(number)
    }
}
