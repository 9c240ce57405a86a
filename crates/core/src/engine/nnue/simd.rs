//! SIMD: the net's arithmetic on a block of lanes, in portable, AVX2 and NEON versions that give
//! the same bits. Sums wrap, except sums of output weights, which saturate.
#![allow(unsafe_code)]

use super::layout::{HIDDEN_ONE, OUTPUT_FRACTION_BITS, OUTPUT_TERMS};
use crate::{
    cpu::{Cpu, Portable},
    rules::{attacks, bitboard::Bitboard},
};

/// A hidden layer is worked on in blocks of this many lanes, which stay in registers.
pub const BLOCK: usize = 128;

/// The left shift of an activation before the rounding high multiply (`mulhrs`). That multiply
/// drops 15 bits, so with this shift it drops just the output weight's fraction bits.
const ACTIVATION_SHIFT: i32 = 15 - OUTPUT_FRACTION_BITS;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(in crate::engine) struct Block(pub(super) [i16; BLOCK]);

impl Block {
    pub(super) const ZERO: Block = Block([0; BLOCK]);
}

pub(in crate::engine) trait Simd: Cpu {
    /// A block in registers.
    type Lanes: Copy;

    fn load(self, block: &Block) -> Self::Lanes;
    fn store(self, lanes: Self::Lanes, block: &mut Block);
    fn add(self, lanes: &mut Self::Lanes, block: &Block);
    fn subtract(self, lanes: &mut Self::Lanes, block: &Block);
    /// SCReLU and dot product: the sum of each lane, clamped to 0..1 and squared, times its weight,
    /// which is the sum of those in `weights`.
    fn activate(self, lanes: &Self::Lanes, weights: [&Block; OUTPUT_TERMS]) -> i32;
    /// A bit for each of `sets` that intersects `squares`.
    fn intersections(self, sets: &[Bitboard; 8], squares: Bitboard) -> u8;

    /// [`attacks::sliders`].
    #[inline(always)]
    fn sliders(
        self,
        diagonal: Bitboard,
        orthogonal: Bitboard,
        occupied: Bitboard,
    ) -> [Bitboard; 2] {
        attacks::sliders(diagonal, orthogonal, occupied)
    }

    /// ReLU and dot product, for the pruning net.
    #[inline(always)]
    fn relu_dot(self, lanes: &[i16; 32], weights: &[i16; 32]) -> i32 {
        let mut sum = 0i32;
        for (lane, weight) in lanes.iter().zip(weights) {
            sum = sum.wrapping_add(i32::from(*lane.max(&0)) * i32::from(*weight));
        }
        sum
    }
}

impl Simd for Portable {
    type Lanes = Block;

    #[inline(always)]
    fn load(self, block: &Block) -> Block {
        *block
    }

    #[inline(always)]
    fn store(self, lanes: Block, block: &mut Block) {
        *block = lanes;
    }

    #[inline(always)]
    fn add(self, lanes: &mut Block, block: &Block) {
        for (lane, term) in lanes.0.iter_mut().zip(&block.0) {
            *lane = lane.wrapping_add(*term);
        }
    }

    #[inline(always)]
    fn subtract(self, lanes: &mut Block, block: &Block) {
        for (lane, term) in lanes.0.iter_mut().zip(&block.0) {
            *lane = lane.wrapping_sub(*term);
        }
    }

    #[inline(always)]
    fn activate(self, lanes: &Block, weights: [&Block; OUTPUT_TERMS]) -> i32 {
        let mut sum = 0i32;
        for (index, lane) in lanes.0.iter().enumerate() {
            let mut weight = 0i16;
            for term in weights {
                weight = weight.saturating_add(term.0[index]);
            }
            let clamped = i32::from((*lane).clamp(0, HIDDEN_ONE));
            let weighted = ((clamped << ACTIVATION_SHIFT) * i32::from(weight) + (1 << 14)) >> 15;
            sum = sum.wrapping_add(weighted * clamped);
        }
        sum
    }

    #[inline(always)]
    fn intersections(self, sets: &[Bitboard; 8], squares: Bitboard) -> u8 {
        let mut bits = 0;
        for (index, set) in sets.iter().enumerate() {
            bits |= u8::from(set & squares != 0) << index;
        }
        bits
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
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
                let (step, up_mask, down_mask) =
                    (vector(SHIFTS), vector(UP_MASKS), vector(DOWN_MASKS));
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
}

#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
mod arm {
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
}

#[cfg(test)]
mod tests {
    use super::*;

    fn add_subtract_and_activate(
        cpu: impl Simd,
        blocks: &[Block; 3 + OUTPUT_TERMS],
    ) -> ([i16; BLOCK], i32) {
        let (mut lanes, mut stored) = (cpu.load(&blocks[0]), Block::ZERO);
        cpu.add(&mut lanes, &blocks[1]);
        cpu.subtract(&mut lanes, &blocks[2]);
        cpu.store(lanes, &mut stored);
        (
            stored.0,
            cpu.activate(&lanes, std::array::from_fn(|term| &blocks[3 + term])),
        )
    }

    #[test]
    fn this_processor_clamps_and_wraps_to_the_same_bits() {
        let mut rng = fastrand::Rng::with_seed(2);
        for limit in [HIDDEN_ONE, i16::MAX].repeat(100) {
            let blocks = [(); 3 + OUTPUT_TERMS]
                .map(|()| Block([(); BLOCK].map(|()| rng.i16(!limit..=limit))));
            assert_eq!(
                crate::with_best_cpu!(|cpu| add_subtract_and_activate(cpu, &blocks)),
                add_subtract_and_activate(Portable, &blocks)
            );
        }
    }

    #[test]
    fn this_processor_fills_and_multiplies_to_the_same_bits() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..1000 {
            let mut sparse = || rng.u64(..) & rng.u64(..) & rng.u64(..);
            let (diagonal, orthogonal, occupied) = (sparse(), sparse(), sparse());
            assert_eq!(
                crate::with_best_cpu!(|cpu| cpu.sliders(diagonal, orthogonal, occupied)),
                Portable.sliders(diagonal, orthogonal, occupied)
            );
            let [lanes, weights] = [(); 2].map(|()| [(); 32].map(|()| rng.i16(..)));
            assert_eq!(
                crate::with_best_cpu!(|cpu| cpu.relu_dot(&lanes, &weights)),
                Portable.relu_dot(&lanes, &weights)
            );
        }
    }

    #[test]
    fn this_processor_finds_the_same_intersections() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let mut sparse = || rng.u64(..) & rng.u64(..) & rng.u64(..);
            let (sets, squares) = ([(); 8].map(|()| sparse()), sparse());
            let expected = Portable.intersections(&sets, squares);
            #[cfg(target_arch = "x86_64")]
            if let Some(cpu) = crate::cpu::Avx2::detect() {
                assert_eq!(cpu.intersections(&sets, squares), expected);
            }
            assert_eq!(
                crate::with_best_cpu!(|cpu| cpu.intersections(&sets, squares)),
                expected
            );
        }
    }
}
