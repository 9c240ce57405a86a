//! Run-time choice of CPU features.
//!
//! A hot function is generic over [`Cpu`], wraps its body in [`Cpu::run`] and inlines its
//! helpers, so the compiler builds it once per feature set. A value of a [`Cpu`] type is the
//! proof that the processor has those features.
#![allow(unsafe_code)]

/// A set of instructions that this processor is known to have.
pub trait Cpu: Copy + Send + Sync {
    /// Calls `work` in a function of its own, compiled for this feature set. Mark the closure
    /// `#[inline(always)]`: only code that is inlined into that function gets the features.
    fn run<R>(self, work: impl FnOnce() -> R) -> R;
}

/// The baseline instructions, which every processor of the target has.
#[derive(Clone, Copy, Debug)]
pub struct Portable;

impl Cpu for Portable {
    #[inline(never)]
    fn run<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }
}

/// AVX2, with FMA and the bit-manipulation instructions of the same generation.
#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy, Debug)]
pub struct Avx2(());

#[cfg(target_arch = "x86_64")]
impl Avx2 {
    pub fn detect() -> Option<Self> {
        let found = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("popcnt");
        found.then_some(Self(()))
    }
}

#[cfg(target_arch = "x86_64")]
impl Cpu for Avx2 {
    #[inline(always)]
    fn run<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
        fn with_features<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `self` comes only from `detect`, which found each of these features.
        unsafe { with_features(work) }
    }
}

/// AVX-512 as Ice Lake and Zen 4 have it, with all of [`Avx2`].
#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy, Debug)]
pub struct Avx512(());

#[cfg(target_arch = "x86_64")]
impl Avx512 {
    /// Asking for VBMI2 rules out the Skylake Xeons. They lower their clock for AVX-512, which
    /// costs the search a fifth of its speed.
    pub fn detect() -> Option<Self> {
        let found = Avx2::detect().is_some()
            && is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl")
            && is_x86_feature_detected!("avx512vbmi2");
        found.then_some(Self(()))
    }
}

#[cfg(target_arch = "x86_64")]
impl Cpu for Avx512 {
    #[inline(always)]
    fn run<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi2")]
        fn with_features<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `self` comes only from `detect`, which found each of these features.
        unsafe { with_features(work) }
    }
}

/// Arm's Advanced SIMD. It is part of the target, so there is nothing to detect.
#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
#[derive(Clone, Copy, Debug)]
pub struct Neon;

#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
impl Cpu for Neon {
    #[inline(never)]
    fn run<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }
}

/// Evaluates `$work` with `$cpu` bound to the best feature set of this processor.
#[doc(hidden)]
#[macro_export]
macro_rules! with_best_cpu {
    (|$cpu:ident| $work:expr) => {
        'chosen: {
            #[cfg(target_arch = "x86_64")]
            if let Some($cpu) = $crate::cpu::Avx512::detect() {
                break 'chosen $work;
            }
            #[cfg(target_arch = "x86_64")]
            if let Some($cpu) = $crate::cpu::Avx2::detect() {
                break 'chosen $work;
            }
            #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
            let $cpu = $crate::cpu::Neon;
            #[cfg(not(all(target_arch = "aarch64", target_feature = "neon")))]
            let $cpu = $crate::cpu::Portable;
            break 'chosen $work;
        }
    };
}
