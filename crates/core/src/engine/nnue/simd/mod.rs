//! SIMD: the net's arithmetic on a block of lanes, in portable, AVX2, AVX-512 and NEON versions
//! that give the same bits. Sums wrap, except sums of output weights, which saturate.
#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
mod neon;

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

    /// Asserts that `$work` gives the portable result with each feature set of this processor.
    macro_rules! assert_same_bits {
        (|$cpu:ident| $work:expr) => {{
            let $cpu = Portable;
            let expected = $work;
            assert_eq!(crate::with_best_cpu!(|$cpu| $work), expected);
            #[cfg(target_arch = "x86_64")]
            if let Some($cpu) = crate::cpu::Avx2::detect() {
                assert_eq!($work, expected);
            }
        }};
    }

    #[test]
    fn this_processor_clamps_and_wraps_to_the_same_bits() {
        let mut rng = fastrand::Rng::with_seed(2);
        for limit in [HIDDEN_ONE, i16::MAX].repeat(100) {
            let blocks = [(); 3 + OUTPUT_TERMS]
                .map(|()| Block([(); BLOCK].map(|()| rng.i16(!limit..=limit))));
            assert_same_bits!(|cpu| add_subtract_and_activate(cpu, &blocks));
        }
    }

    #[test]
    fn this_processor_fills_and_multiplies_to_the_same_bits() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..1000 {
            let mut sparse = || rng.u64(..) & rng.u64(..) & rng.u64(..);
            let (diagonal, orthogonal, occupied) = (sparse(), sparse(), sparse());
            assert_same_bits!(|cpu| cpu.sliders(diagonal, orthogonal, occupied));
            let [lanes, weights] = [(); 2].map(|()| [(); 32].map(|()| rng.i16(..)));
            assert_same_bits!(|cpu| cpu.relu_dot(&lanes, &weights));
        }
    }

    #[test]
    fn this_processor_finds_the_same_intersections() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let mut sparse = || rng.u64(..) & rng.u64(..) & rng.u64(..);
            let (sets, squares) = ([(); 8].map(|()| sparse()), sparse());
            assert_same_bits!(|cpu| cpu.intersections(&sets, squares));
        }
    }
}
