//! What inputs have in common.
//!
//! A knight on f3 is a knight, and is on f3, wherever the king stands; a pattern of attacked squares
//! is made of single squares. Each such factor gathers the gradient of all its rows and moves them
//! together, so a rare input learns from its common relatives. The net itself stays as it is.

use dropmate::engine::nnue::{
    BOARD_INPUTS, FAMILY_DIGITS, FIRST_ROWS, KING_ZONES, POCKET_SLOTS, SIDE_INPUTS, SIGNS,
    ZONE_INPUTS,
};

/// The rows of each factor.
pub fn all() -> Vec<Vec<usize>> {
    let in_every_zone = |places: &[usize]| -> Vec<usize> {
        (0..KING_ZONES)
            .flat_map(|zone| places.iter().map(move |place| zone * ZONE_INPUTS + place))
            .collect()
    };
    let places = (0..ZONE_INPUTS)
        .map(|place| vec![place])
        .chain(kinds_of_man());
    places
        .map(|places| in_every_zone(&places))
        .chain(digits())
        .chain(whole_families())
        .collect()
}

/// Each kind of piece: on the board, on each rank, and in the pocket.
fn kinds_of_man() -> Vec<Vec<usize>> {
    let mut factors = Vec::new();
    for side in [0, SIDE_INPUTS] {
        for (role, (first, slots)) in POCKET_SLOTS.into_iter().enumerate() {
            let (board, pocket) = (side + role * 64, side + BOARD_INPUTS + usize::from(first));
            factors.push((board..board + 64).collect());
            factors.extend((0..8).map(|rank| (board + rank * 8..board + rank * 8 + 8).collect()));
            factors.push((pocket..pocket + usize::from(slots)).collect());
        }
    }
    factors
}

/// Each family of which the number of active inputs varies.
fn whole_families() -> impl Iterator<Item = Vec<usize>> {
    FIRST_ROWS[SIGNS..]
        .windows(2)
        .map(|ends| (ends[0]..ends[1]).collect())
}

/// For each digit of a family: the rows in which it is at least 1, at least 2, and so on.
fn digits() -> Vec<Vec<usize>> {
    let mut factors = Vec::new();
    for (bases, first) in FAMILY_DIGITS.into_iter().zip(FIRST_ROWS) {
        let size: usize = bases.iter().product();
        let mut unit = size;
        for &base in bases {
            unit /= base;
            let rows = |least| {
                (0..size)
                    .filter(|value| value / unit % base >= least)
                    .map(|value| first + value)
                    .collect()
            };
            factors.extend((1..base).step_by(base.div_ceil(8)).map(rows));
        }
    }
    factors
}
