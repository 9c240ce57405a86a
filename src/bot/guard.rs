//! Keeping a fault in something optional away from the games.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// A policy that panics has said nothing, and the bot goes on.
pub(super) fn guarded<T: Default>(policy: impl FnOnce() -> T) -> T {
    catch_unwind(AssertUnwindSafe(policy)).unwrap_or_default()
}
