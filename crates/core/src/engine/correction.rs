//! Correction history: the recent error of the static evaluation in similar positions.

use super::{
    history::PieceTo,
    params,
    score::{MAX_EVAL, Value},
};
use crate::rules::{Color, Position, Role, attacks};

const BITS: u32 = 13;
const KEYS: usize = 5;
const LIMIT: i32 = 1024;

/// A position's index in each of the correction history's tables.
#[derive(Clone, Copy)]
pub(super) struct CorrectionKeys([u16; KEYS]);

impl CorrectionKeys {
    #[inline(always)]
    pub(super) fn new(position: &Position, last_move: PieceTo) -> CorrectionKeys {
        let mix = |a: u64, b: u64| {
            let hash = (a.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ a >> 29 ^ b)
                .wrapping_mul(0xbf58_476d_1ce4_e5b9);
            (hash >> (64 - BITS)) as u16 ^ position.turn() as u16
        };
        let pockets = |color| position.pocket_counts(color).swap_bytes() >> 24;
        let king_ring = |color| {
            let ring = attacks::king(position.king(color));
            mix(ring, ring & position.occupied())
        };
        CorrectionKeys([
            // Pawn structure.
            mix(
                position.pieces(Color::White, Role::Pawn),
                position.pieces(Color::Black, Role::Pawn),
            ),
            // Both pockets.
            mix(pockets(Color::White), pockets(Color::Black)),
            // White's king ring and its occupancy.
            king_ring(Color::White),
            // Black's king ring and its occupancy.
            king_ring(Color::Black),
            // The last move.
            last_move.index(),
        ])
    }
}

pub(super) struct CorrectionHistory(Box<[[i16; 1 << BITS]; KEYS]>);

impl CorrectionHistory {
    pub(super) fn new() -> CorrectionHistory {
        CorrectionHistory(Box::new([[0; 1 << BITS]; KEYS]))
    }

    pub(super) fn clear(&mut self) {
        self.0.as_flattened_mut().fill(0);
    }

    #[inline(always)]
    pub(super) fn get(&self, correction_keys: CorrectionKeys) -> Value {
        let mut sum = 0;
        let mut weights = [params::correction_weight(); KEYS];
        weights[KEYS - 1] = params::correction_last_move_weight();
        for ((table, index), weight) in self.0.iter().zip(correction_keys.0).zip(weights) {
            sum += weight * i32::from(table[usize::from(index) % (1 << BITS)]);
        }
        sum / 1024
    }

    /// Records that a search to `depth` came out `error` above the corrected evaluation.
    #[inline(always)]
    pub(super) fn update(&mut self, correction_keys: CorrectionKeys, error: Value, depth: i32) {
        let bonus = (error * depth * params::correction_rate() / 1024).clamp(-LIMIT / 4, LIMIT / 4);
        for (table, index) in self.0.iter_mut().zip(correction_keys.0) {
            let entry = &mut table[usize::from(index) % (1 << BITS)];
            *entry += (bonus - i32::from(*entry) * bonus.abs() / LIMIT) as i16;
        }
    }
}

#[inline(always)]
pub(super) fn corrected(eval: Value, correction: Value) -> Value {
    (eval + correction).clamp(-MAX_EVAL, MAX_EVAL)
}
