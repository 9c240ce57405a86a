//! The inputs that are found afresh for each score come in families. An input is a number made of
//! independent digits, and each family has a row of weights for every such number.

use super::pieces::{KING_ZONES, ZONE_INPUTS};

/// In the order of their rows. `signs` and `threats` say what the digits mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::engine::nnue) enum Family {
    AttackedRing,
    WeakRing,
    Flights,
    DropChecks,
    BoardThreats,
    Space,
    OtherChecks,
    Forks,
    Pins,
    Threat,
    AttackedMan,
    RingSquare,
}

/// By family: the bases of its digits, highest digit first.
pub const FAMILY_DIGITS: [&[usize]; 12] = [
    &[2; 8],
    &[2; 8],
    &[2; 8],
    &[3; 5],
    &[2; 8],
    &[32, 8],
    &[3; 6],
    &[3; 6],
    &[2; 8],
    &[5, 5, 3, 2, 2, 2],
    &[2, 5, 64],
    &[9, 3, 4, 3],
];
/// The first families are the signs, of which exactly one input is active.
pub const SIGNS: usize = Family::Threat as usize;

/// By family: its first row. The last number is where the inputs end.
pub const FIRST_ROWS: [usize; FAMILY_DIGITS.len() + 1] = {
    let (mut rows, mut family) = ([KING_ZONES * ZONE_INPUTS; _], 0);
    while family < FAMILY_DIGITS.len() {
        rows[family + 1] = rows[family] + values(FAMILY_DIGITS[family]);
        family += 1;
    }
    rows
};

/// How many numbers there are with digits of these bases.
const fn values(bases: &[usize]) -> usize {
    match bases {
        [] => 1,
        [first, rest @ ..] => *first * values(rest),
    }
}

impl Family {
    #[inline(always)]
    pub(in crate::engine::nnue) fn row_of_number(self, number: usize) -> usize {
        FIRST_ROWS[self as usize] + number
    }

    #[inline(always)]
    pub(in crate::engine::nnue) fn row<const N: usize>(self, digits: [usize; N]) -> usize {
        let bases = FAMILY_DIGITS[self as usize];
        debug_assert!(
            N == bases.len() && digits.iter().zip(bases).all(|(digit, base)| digit < base)
        );
        let mut number = 0;
        for place in 0..N {
            number = number * bases[place] + digits[place];
        }
        self.row_of_number(number)
    }

    /// The digits of each of this family's inputs that is active for `color`.
    #[cfg(test)]
    pub(in crate::engine::nnue) fn active(
        self,
        fen: &str,
        color: crate::rules::Color,
    ) -> Vec<Vec<usize>> {
        let position =
            crate::rules::Position::from_fen(fen, crate::rules::RuleSet::Lichess).unwrap();
        let (bases, mut active) = (FAMILY_DIGITS[self as usize], Vec::new());
        crate::engine::nnue::for_each_input(&position, |side, row| {
            let number = row.wrapping_sub(self.row_of_number(0));
            if side == usize::from(color != position.turn()) && number < values(bases) {
                let digit = |place: usize| number / values(&bases[place + 1..]) % bases[place];
                active.push((0..bases.len()).map(digit).collect());
            }
        });
        active
    }
}
