//! SIMD over the two sides. Most features ask the same question of both, so one 128-bit operation
//! does the work of two scalar ones.
#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;
use std::mem::transmute;
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Not, Shl, Shr, Sub};

use crate::rules::bitboard::Bitboards;

#[cfg(target_arch = "x86_64")]
type Vector = __m128i;
#[cfg(not(target_arch = "x86_64"))]
type Vector = [u64; 2];

/// A bitboard or a number for each side, with the side to move's first. Operators work on each
/// lane, and a plain number on their right applies to both.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Pair(Vector);

impl Bitboards for Pair {}

/// Defines an operation on both lanes, by its SSE2 instruction and by its scalar twin. The compiler
/// does not vectorise long chains of scalar operations reliably, and x86-64 has too few registers
/// for them.
macro_rules! lanewise {
    ($left:ident, $right:ident, $instruction:ident, $scalar:expr) => {{
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 has SSE2.
        let result = Pair(unsafe { $instruction($left.0, $right.0) });
        #[cfg(not(target_arch = "x86_64"))]
        let result = Pair([0, 1].map(|lane| $scalar($left.0[lane], $right.0[lane])));
        result
    }};
}

impl Pair {
    #[inline(always)]
    pub(super) fn new(lanes: [u64; 2]) -> Pair {
        // SAFETY: both are plain integers of the same size.
        unsafe { transmute::<[u64; 2], Pair>(lanes) }
    }

    #[inline(always)]
    pub(super) fn splat(value: u64) -> Pair {
        Pair::new([value; 2])
    }

    #[inline(always)]
    pub(super) fn lanes(self) -> [u64; 2] {
        // SAFETY: both are plain integers of the same size.
        unsafe { transmute::<Pair, [u64; 2]>(self) }
    }

    /// One side's value, read from memory.
    #[inline(always)]
    pub(super) fn lane(&self, side: usize) -> u64 {
        // SAFETY: a pair is two plain integers, and is aligned at least as they are.
        let lanes = unsafe { &*std::ptr::from_ref(self).cast::<[u64; 2]>() };
        lanes[side]
    }

    /// Joins digits and their radices, highest first, into one mixed-radix number for each side.
    /// Also gives how many values that number has.
    #[inline(always)]
    pub(super) fn join(digits: impl DoubleEndedIterator<Item = (Pair, usize)>) -> (Pair, usize) {
        let (mut joined, mut unit) = (Pair::splat(0), 1);
        for (digit, radix) in digits.rev() {
            debug_assert!(digit.lanes().iter().all(|&digit| digit < radix as u64));
            joined = joined + digit * unit as u64;
            unit *= radix;
        }
        (joined, unit)
    }

    /// The pair in which each side has the other's value.
    #[inline(always)]
    pub(super) fn swapped(self) -> Pair {
        let [first, second] = self.lanes();
        Pair::new([second, first])
    }

    /// 1 for a set that is not empty, and otherwise 0.
    #[inline(always)]
    pub(super) fn any(self) -> Pair {
        (self | (Pair::splat(0) - self)) >> 63
    }

    /// Each side's value if its `condition` is not 0, and otherwise 0.
    #[inline(always)]
    pub(super) fn only_if(self, condition: Pair) -> Pair {
        self & (Pair::splat(0) - condition.any())
    }

    /// How many squares a set has, up to `most`.
    #[inline(always)]
    pub(super) fn count(self, most: u64) -> Pair {
        let [first, second] = self.lanes();
        Pair::new([first.count_ones().into(), second.count_ones().into()]).min(most)
    }

    /// The minimum, for numbers below 2^15.
    #[inline(always)]
    pub(super) fn min(self, most: u64) -> Pair {
        let most = Pair::splat(most);
        lanewise!(self, most, _mm_min_epi16, u64::min)
    }

    /// The maximum, for numbers below 2^15.
    #[inline(always)]
    pub(super) fn max(self, other: Pair) -> Pair {
        lanewise!(self, other, _mm_max_epi16, u64::max)
    }
}

macro_rules! operator {
    ($name:ident, $method:ident, $instruction:ident, $scalar:expr) => {
        impl $name for Pair {
            type Output = Pair;

            #[inline(always)]
            fn $method(self, other: Pair) -> Pair {
                lanewise!(self, other, $instruction, $scalar)
            }
        }

        impl $name<u64> for Pair {
            type Output = Pair;

            #[inline(always)]
            fn $method(self, other: u64) -> Pair {
                self.$method(Pair::splat(other))
            }
        }
    };
}

operator!(BitAnd, bitand, _mm_and_si128, u64::bitand);
operator!(BitOr, bitor, _mm_or_si128, u64::bitor);
operator!(BitXor, bitxor, _mm_xor_si128, u64::bitxor);
operator!(Add, add, _mm_add_epi64, u64::wrapping_add);
operator!(Sub, sub, _mm_sub_epi64, u64::wrapping_sub);
// Both factors must be below 2^32.
operator!(Mul, mul, _mm_mul_epu32, u64::wrapping_mul);

impl Not for Pair {
    type Output = Pair;

    #[inline(always)]
    fn not(self) -> Pair {
        self ^ !0
    }
}

impl Shl<u32> for Pair {
    type Output = Pair;

    #[inline(always)]
    fn shl(self, bits: u32) -> Pair {
        let bits = Pair::splat(bits.into());
        lanewise!(self, bits, _mm_sll_epi64, u64::shl)
    }
}

impl Shr<u32> for Pair {
    type Output = Pair;

    #[inline(always)]
    fn shr(self, bits: u32) -> Pair {
        let bits = Pair::splat(bits.into());
        lanewise!(self, bits, _mm_srl_epi64, u64::shr)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_lane_behaves_as_a_plain_number() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let mut sparse = || rng.u64(..) >> rng.u32(..64) << rng.u32(..64);
            let (left, right) = ([sparse(), sparse()], [sparse(), sparse()]);
            let (a, b, bits) = (Pair::new(left), Pair::new(right), rng.u32(..64));
            let check = |found: Pair, scalar: &dyn Fn(u64, u64) -> u64| {
                assert_eq!(
                    found.lanes(),
                    [0, 1].map(|side| scalar(left[side], right[side]))
                );
            };
            check(a & b, &|a, b| a & b);
            check(a | !b, &|a, b| a | !b);
            check(a + b, &u64::wrapping_add);
            check(a - b, &u64::wrapping_sub);
            check((a >> 32) * (b >> 32), &|a, b| (a >> 32) * (b >> 32));
            check(a << bits ^ b >> bits, &|a, b| a << bits ^ b >> bits);
            check(a.any(), &|a, _| (a != 0).into());
            check(a.only_if(b), &|a, b| if b == 0 { 0 } else { a });
            check(a.count(7), &|a, _| a.count_ones().min(7).into());
            check((a >> 49).max(b >> 49), &|a, b| a.max(b) >> 49);
            assert_eq!(a.swapped().lanes(), [left[1], left[0]]);
        }
    }
}
