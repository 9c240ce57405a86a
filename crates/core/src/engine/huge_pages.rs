//! Memory in huge pages, for net weights and history tables. Access to them is random, so with
//! small pages many reads miss the TLB, which costs most in a virtual machine.
#![allow(unsafe_code)]

use std::{
    alloc::{Layout, handle_alloc_error},
    marker::PhantomData,
    ops::{Deref, DerefMut},
};

use memmap2::MmapMut;

const HUGE_PAGE: usize = 2 << 20;

/// A slice of fixed length that starts on a huge page.
pub(super) struct HugeSlice<T> {
    memory: MmapMut,
    /// Where the items begin, in bytes.
    start: usize,
    len: usize,
    items: PhantomData<T>,
}

impl<T: Copy> HugeSlice<T> {
    /// `len` copies of `item`. Callers overwrite the items in place, since the allocator would keep
    /// the memory of a temporary copy.
    pub(super) fn filled(len: usize, item: T) -> HugeSlice<T> {
        let layout = Layout::array::<T>(len).expect("a size that fits the address space");
        // An extra page leaves room to align the start. Pages that are never touched take no
        // memory.
        let bytes = layout.size().next_multiple_of(HUGE_PAGE) + HUGE_PAGE;
        let mut memory = MmapMut::map_anon(bytes).unwrap_or_else(|_| handle_alloc_error(layout));
        // If the system has no huge pages, the search is only slower.
        #[cfg(target_os = "linux")]
        let _ = memory.advise(memmap2::Advice::HugePage);
        let start = memory.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
        const { assert!(align_of::<T>() <= HUGE_PAGE) };
        let first = memory[start..].as_mut_ptr().cast::<T>();
        for index in 0..len {
            // SAFETY: the new mapping has room for the items from `start`, which is aligned for them.
            unsafe { first.add(index).write(item) };
        }
        HugeSlice {
            memory,
            start,
            len,
            items: PhantomData,
        }
    }
}

impl<T> Deref for HugeSlice<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: `filled` put `len` items there, and the mapping lives as long as `self`.
        unsafe { std::slice::from_raw_parts(self.memory.as_ptr().add(self.start).cast(), self.len) }
    }
}

impl<T> DerefMut for HugeSlice<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as above, and `self` is borrowed exclusively.
        unsafe {
            let first = self.memory.as_mut_ptr().add(self.start).cast();
            std::slice::from_raw_parts_mut(first, self.len)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_items_start_on_a_huge_page_and_can_fill_it() {
        for len in [0, 1, HUGE_PAGE / 4, HUGE_PAGE / 4 + 1] {
            let mut items: Vec<u32> = (0..len as u32).collect();
            let mut slice = HugeSlice::filled(len, 7);
            assert!(*slice == *vec![7; len]);
            slice.copy_from_slice(&items);
            assert_eq!(slice.as_ptr().addr() % HUGE_PAGE, 0);
            items.reverse();
            slice.reverse();
            assert!(*slice == *items);
        }
    }
}
