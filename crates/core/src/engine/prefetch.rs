//! Prefetching: a hint to fetch memory into the cache while other work goes on.
#![allow(unsafe_code)]

/// Starts to fetch `item`, which lies within a cache line.
#[inline(always)]
pub(super) fn prefetch<T>(item: &T) {
    let _address = std::ptr::from_ref(item);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has this instruction, and it reads and writes nothing.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: every AArch64 has this instruction, and it reads and writes nothing.
    unsafe {
        std::arch::asm!(
            "prfm pldl1keep, [{}]",
            in(reg) _address,
            options(readonly, nostack, preserves_flags)
        );
    }
}
