//! The index space of the threat features. A feature is a mixed-radix number whose digits are
//! independent facts about the position, and its group has a row of weights for every such number.

use std::ops::Range;

use super::pieces::{BUCKET_FEATURES, KING_BUCKETS};
use crate::engine::pair::Pair;

/// The groups of threat features, in the order of their rows. The function that computes a group
/// labels each of its digits.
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

/// The radices of each group's digits, highest digit first.
pub const GROUP_RADICES: [&[usize]; 15] = [
    &[2; 8],             // AttackedRing
    &[2; 8],             // WeakRing
    &[2; 8],             // Flights
    &[3; 5],             // DropChecks
    &[2; 8],             // BoardThreats
    &[32, 8],            // Space
    &[3; 6],             // OtherChecks
    &[3; 6],             // Forks
    &[2; 8],             // Pins
    &[4, 4, 3, 4],       // RingApproaches
    &[5, 5, 3, 2, 2, 2], // Threat
    &[2, 5, 64],         // AttackedPiece
    &[9, 3, 4, 3],       // RingSquare
    &[5, 4, 2, 2, 3, 4], // BoardCheck
    &[5, 2, 2, 3, 4],    // DropCheck
];
/// The number of one-hot groups, in which exactly one feature is active. They come first.
pub const ONE_HOT_GROUPS: usize = FeatureGroup::Threat as usize;

/// The first row of each group, and then the total number of feature rows.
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

/// The product of the radices, which is the number of features in a group.
const fn values(radices: &[usize]) -> usize {
    match radices {
        [] => 1,
        [first, rest @ ..] => *first * values(rest),
    }
}

impl FeatureGroup {
    #[inline(always)]
    pub(super) fn first_row(self) -> usize {
        FIRST_ROWS[self as usize]
    }

    /// [`Self::row`] for both sides.
    #[inline(always)]
    pub(super) fn rows<const N: usize>(self, digits: [Pair; N]) -> Pair {
        let radices = GROUP_RADICES[self as usize];
        debug_assert_eq!(N, radices.len());
        let (number, _) = Pair::join((0..N).map(|place| (digits[place], radices[place])));
        number + self.first_row() as u64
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
        self.first_row() + number
    }
}
