//! The NEON version of [`Simd`].

use std::{arch::aarch64::*, mem::transmute};

use super::{ACTIVATION_SHIFT, BLOCK, Bitboard, Block, HIDDEN_ONE, OUTPUT_TERMS, Simd};
use crate::cpu::Neon;

impl Simd for Neon {
    /// A block takes 16 of NEON's 32 vector registers.
    type Lanes = [int16x8_t; BLOCK / 8];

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
            // SAFETY: this module is compiled only for targets with NEON.
            *lane = unsafe { vaddq_s16(*lane, *term) };
        }
    }

    #[inline(always)]
    fn subtract(self, lanes: &mut Self::Lanes, block: &Block) {
        for (lane, term) in lanes.iter_mut().zip(&self.load(block)) {
            // SAFETY: as above.
            *lane = unsafe { vsubq_s16(*lane, *term) };
        }
    }

    #[inline(always)]
    fn activate(self, lanes: &Self::Lanes, weights: [&Block; OUTPUT_TERMS]) -> i32 {
        // SAFETY: as above.
        unsafe {
            // The weights are summed in a loop of their own, so that the compiler unrolls the
            // next loop.
            let mut summed = self.load(weights[0]);
            for term in &weights[1..] {
                for (sum, part) in summed.iter_mut().zip(self.load(term)) {
                    *sum = vqaddq_s16(*sum, part);
                }
            }
            // Two sums, so that a multiply-accumulate need not wait for the one before.
            let (mut low, mut high) = (vdupq_n_s32(0), vdupq_n_s32(0));
            for (lane, &weight) in lanes.iter().zip(&summed) {
                let positive = vmaxq_s16(*lane, vdupq_n_s16(0));
                let clamped = vminq_s16(positive, vdupq_n_s16(HIDDEN_ONE));
                let weighted = vqrdmulhq_s16(vshlq_n_s16::<ACTIVATION_SHIFT>(clamped), weight);
                low = vmlal_s16(low, vget_low_s16(weighted), vget_low_s16(clamped));
                high = vmlal_high_s16(high, weighted, clamped);
            }
            vaddvq_s32(vaddq_s32(low, high))
        }
    }

    /// NEON has no movemask: each result is narrowed to 16 bits and masked to its own bit, and
    /// the lanes are summed.
    #[inline(always)]
    fn intersections(self, sets: &[Bitboard; 8], squares: Bitboard) -> u8 {
        const BITS: [u16; 8] = [1, 2, 4, 8, 16, 32, 64, 128];
        // SAFETY: as above, and the transmutes are between plain integers of the same size.
        unsafe {
            let pairs = transmute::<[Bitboard; 8], [uint64x2_t; 4]>(*sets);
            let test = |pair| vreinterpretq_u32_u64(vtstq_u64(pair, vdupq_n_u64(squares)));
            let narrow = |a, b| vreinterpretq_u16_u32(vuzp1q_u32(test(a), test(b)));
            let shared = vuzp1q_u16(narrow(pairs[0], pairs[1]), narrow(pairs[2], pairs[3]));
            vaddvq_u16(vandq_u16(shared, transmute::<[u16; 8], uint16x8_t>(BITS))) as u8
        }
    }
}
