//! The AVX2 version of [`Simd`].

use std::{arch::x86_64::*, mem::transmute};

use super::{ACTIVATION_SHIFT, BLOCK, Bitboard, Block, HIDDEN_ONE, OUTPUT_TERMS, Simd};
use crate::{
    cpu::Avx2,
    rules::attacks::{DOWN_MASKS, SHIFTS, UP_MASKS},
};

impl Simd for Avx2 {
    type Lanes = [__m256i; BLOCK / 16];

    #[inline(always)]
    fn load(self, block: &Block) -> Self::Lanes {
        // SAFETY: both are plain integers of the same size.
        unsafe { transmute(block.0) }
    }

    #[inline(always)]
    fn store(self, lanes: Self::Lanes, block: &mut Block) {
        // SAFETY: both are plain integers of the same size.
        block.0 = unsafe { transmute::<Self::Lanes, [i16; BLOCK]>(lanes) };
    }

    #[inline(always)]
    fn add(self, lanes: &mut Self::Lanes, block: &Block) {
        for (lane, term) in lanes.iter_mut().zip(&self.load(block)) {
            // SAFETY: `self` proves that the processor has this instruction.
            *lane = unsafe { _mm256_add_epi16(*lane, *term) };
        }
    }

    #[inline(always)]
    fn subtract(self, lanes: &mut Self::Lanes, block: &Block) {
        for (lane, term) in lanes.iter_mut().zip(&self.load(block)) {
            // SAFETY: `self` proves that the processor has this instruction.
            *lane = unsafe { _mm256_sub_epi16(*lane, *term) };
        }
    }

    #[inline(always)]
    fn activate(self, lanes: &Self::Lanes, weights: [&Block; OUTPUT_TERMS]) -> i32 {
        // SAFETY: `self` proves that the processor has these instructions, and the
        // transmute is between plain integers of the same size.
        let sums: [i32; 8] = unsafe {
            let mut sums = _mm256_set1_epi16(0);
            for (index, lane) in lanes.iter().enumerate() {
                let mut weight = _mm256_setzero_si256();
                for term in weights {
                    let part = transmute::<[i16; 16], __m256i>(term.0.as_chunks().0[index]);
                    weight = _mm256_adds_epi16(weight, part);
                }
                let clamped = _mm256_min_epi16(
                    _mm256_max_epi16(*lane, _mm256_set1_epi16(0)),
                    _mm256_set1_epi16(HIDDEN_ONE),
                );
                let shifted = _mm256_slli_epi16::<ACTIVATION_SHIFT>(clamped);
                let weighted = _mm256_mulhrs_epi16(shifted, weight);
                sums = _mm256_add_epi32(sums, _mm256_madd_epi16(weighted, clamped));
            }
            transmute(sums)
        };
        sums.into_iter().fold(0, i32::wrapping_add)
    }

    #[inline(always)]
    fn intersections(self, sets: &[Bitboard; 8], squares: Bitboard) -> u8 {
        // SAFETY: `self` proves that the processor has these instructions, and the
        // transmute is between plain integers of the same size.
        unsafe {
            let mut missed = 0;
            for (half, sets) in transmute::<[Bitboard; 8], [__m256i; 2]>(*sets)
                .into_iter()
                .enumerate()
            {
                let shared = _mm256_and_si256(sets, _mm256_set1_epi64x(squares.cast_signed()));
                let empty = _mm256_cmpeq_epi64(shared, _mm256_setzero_si256());
                missed |= _mm256_movemask_pd(_mm256_castsi256_pd(empty)) << (4 * half);
            }
            !missed as u8
        }
    }

    /// Kogge-Stone fill, with a line of the board in each lane.
    #[inline(always)]
    fn sliders(
        self,
        diagonal: Bitboard,
        orthogonal: Bitboard,
        occupied: Bitboard,
    ) -> [Bitboard; 2] {
        // SAFETY: as above.
        let reach = unsafe {
            let vector = |lanes| transmute::<[u64; 4], __m256i>(lanes);
            let (and, or) = (_mm256_and_si256, _mm256_or_si256);
            let (left, right) = (_mm256_sllv_epi64, _mm256_srlv_epi64);
            let (step, up_mask, down_mask) = (vector(SHIFTS), vector(UP_MASKS), vector(DOWN_MASKS));
            let mut up = vector([diagonal, diagonal, orthogonal, orthogonal]);
            let mut open_up = and(vector([!occupied; 4]), up_mask);
            let mut open_down = and(vector([!occupied; 4]), down_mask);
            let (mut down, mut shift) = (up, step);
            for _ in 0..3 {
                up = or(up, and(open_up, left(up, shift)));
                down = or(down, and(open_down, right(down, shift)));
                open_up = and(open_up, left(open_up, shift));
                open_down = and(open_down, right(open_down, shift));
                shift = _mm256_add_epi64(shift, shift);
            }
            let reach = or(
                and(left(up, step), up_mask),
                and(right(down, step), down_mask),
            );
            transmute::<__m256i, [u64; 4]>(reach)
        };
        [reach[0] | reach[1], reach[2] | reach[3]]
    }

    #[inline(always)]
    fn relu_dot(self, lanes: &[i16; 32], weights: &[i16; 32]) -> i32 {
        // SAFETY: as above.
        let sums = unsafe {
            let lanes = transmute::<[i16; 32], [__m256i; 2]>(*lanes);
            let weights = transmute::<[i16; 32], [__m256i; 2]>(*weights);
            let zero = _mm256_setzero_si256();
            transmute::<__m256i, [i32; 8]>(_mm256_add_epi32(
                _mm256_madd_epi16(_mm256_max_epi16(lanes[0], zero), weights[0]),
                _mm256_madd_epi16(_mm256_max_epi16(lanes[1], zero), weights[1]),
            ))
        };
        sums.into_iter().fold(0, i32::wrapping_add)
    }
}
