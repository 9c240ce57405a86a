//! Floats that start on a cache line, so that no SIMD load or store straddles two.

use std::ops::{Deref, DerefMut};

const CACHE_LINE_BYTES: usize = 64;

pub struct AlignedFloats {
    buffer: Vec<f32>,
    start: usize,
}

impl AlignedFloats {
    pub fn zeros(length: usize) -> AlignedFloats {
        let mut buffer = vec![0f32; length + CACHE_LINE_BYTES / size_of::<f32>()];
        let start = buffer.as_ptr().addr().wrapping_neg() % CACHE_LINE_BYTES / size_of::<f32>();
        buffer.truncate(start + length);
        AlignedFloats { buffer, start }
    }
}

impl Deref for AlignedFloats {
    type Target = [f32];

    #[inline(always)]
    fn deref(&self) -> &[f32] {
        &self.buffer[self.start..]
    }
}

impl DerefMut for AlignedFloats {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.buffer[self.start..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_length_starts_on_a_cache_line() {
        for (length, floats) in
            [1, 7, 100, 1 << 20].map(|length| (length, AlignedFloats::zeros(length)))
        {
            assert_eq!((floats.len(), floats.as_ptr().addr() % 64), (length, 0));
        }
    }
}
