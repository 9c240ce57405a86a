//! The AVX-512 version of [`Simd`].

use std::{arch::x86_64::*, mem::transmute};

use super::{ACTIVATION_SHIFT, BLOCK, Bitboard, Block, HIDDEN_ONE, OUTPUT_TERMS, Simd};
use crate::{
    cpu::Avx512,
    rules::attacks::{DOWN_MASKS, SHIFTS, UP_MASKS},
};

impl Simd for Avx512 {
    type Lanes = [__m512i; BLOCK / 32];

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
            *lane = unsafe { _mm512_add_epi16(*lane, *term) };
        }
    }

    #[inline(always)]
    fn subtract(self, lanes: &mut Self::Lanes, block: &Block) {
        for (lane, term) in lanes.iter_mut().zip(&self.load(block)) {
            // SAFETY: as above.
            *lane = unsafe { _mm512_sub_epi16(*lane, *term) };
        }
    }

    #[inline(always)]
    fn activate(self, lanes: &Self::Lanes, weights: [&Block; OUTPUT_TERMS]) -> i32 {
        // SAFETY: as above.
        unsafe {
            let mut summed = self.load(weights[0]);
            for term in &weights[1..] {
                for (sum, part) in summed.iter_mut().zip(self.load(term)) {
                    *sum = _mm512_adds_epi16(*sum, part);
                }
            }
            let mut sums = _mm512_setzero_si512();
            for (lane, weight) in lanes.iter().zip(summed) {
                let positive = _mm512_max_epi16(*lane, _mm512_setzero_si512());
                let clamped = _mm512_min_epi16(positive, _mm512_set1_epi16(HIDDEN_ONE));
                let shifted = _mm512_slli_epi16::<{ ACTIVATION_SHIFT as u32 }>(clamped);
                let weighted = _mm512_mulhrs_epi16(shifted, weight);
                sums = _mm512_add_epi32(sums, _mm512_madd_epi16(weighted, clamped));
            }
            _mm512_reduce_add_epi32(sums)
        }
    }

    #[inline(always)]
    fn intersections(self, sets: &[Bitboard; 8], squares: Bitboard) -> u8 {
        // SAFETY: as above, and the transmute is between plain integers of the same size.
        unsafe {
            let sets = transmute::<[Bitboard; 8], __m512i>(*sets);
            _mm512_test_epi64_mask(sets, _mm512_set1_epi64(squares.cast_signed()))
        }
    }

    /// Kogge-Stone fill, with a direction in each lane. A rotation stands for both kinds of shift,
    /// so the masks also stop a step from wrapping from one back rank to the other.
    #[inline(always)]
    fn sliders(
        self,
        diagonal: Bitboard,
        orthogonal: Bitboard,
        occupied: Bitboard,
    ) -> [Bitboard; 2] {
        const DIRECTIONS: [[u64; 8]; 2] = {
            let (mut steps, mut masks, mut line) = ([0; 8], [0; 8], 0);
            while line < 4 {
                let shift = SHIFTS[line];
                (steps[2 * line], masks[2 * line]) = (shift, UP_MASKS[line] & !0 << shift);
                steps[2 * line + 1] = 64 - shift;
                masks[2 * line + 1] = DOWN_MASKS[line] & !0 >> shift;
                line += 1;
            }
            [steps, masks]
        };
        // SAFETY: as above.
        unsafe {
            let [step, mask] = transmute::<[[u64; 8]; 2], [__m512i; 2]>(DIRECTIONS);
            let splat = |set: Bitboard| _mm512_set1_epi64(set.cast_signed());
            let (and, rotate) = (_mm512_and_si512, _mm512_rolv_epi64);
            let mut fill = _mm512_mask_blend_epi64(0xf0, splat(diagonal), splat(orthogonal));
            let (mut open, mut distance) = (and(splat(!occupied), mask), step);
            for _ in 0..3 {
                fill = _mm512_or_si512(fill, and(open, rotate(fill, distance)));
                open = and(open, rotate(open, distance));
                distance = _mm512_add_epi64(distance, distance);
            }
            let reach = and(rotate(fill, step), mask);
            let lines = _mm512_or_si512(reach, _mm512_permutex_epi64::<0b01_00_11_10>(reach));
            let both = _mm512_or_si512(lines, _mm512_permutex_epi64::<0b10_11_00_01>(lines));
            let lanes = transmute::<__m512i, [Bitboard; 8]>(both);
            [lanes[0], lanes[4]]
        }
    }

    #[inline(always)]
    fn relu_dot(self, lanes: &[i16; 32], weights: &[i16; 32]) -> i32 {
        // SAFETY: as above.
        unsafe {
            let [lanes, weights] = transmute::<[[i16; 32]; 2], [__m512i; 2]>([*lanes, *weights]);
            let positive = _mm512_max_epi16(lanes, _mm512_setzero_si512());
            _mm512_reduce_add_epi32(_mm512_madd_epi16(positive, weights))
        }
    }
}
