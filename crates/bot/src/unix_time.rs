//! Times that outlive the process are whole seconds since the Unix epoch.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub const HOUR: u64 = 3600;
pub const DAY: u64 = 24 * HOUR;

pub fn seconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |t| t.as_secs())
}

/// The time from `now` until the second `moment`, or zero if that has come.
pub fn until(moment: u64, now: SystemTime) -> Duration {
    Duration::from_secs(moment).saturating_sub(now.duration_since(UNIX_EPOCH).unwrap_or_default())
}

/// Sliding-window limit: when fewer than `limit` of the sorted `times` will lie within the last
/// `window` seconds.
pub fn window_opens_at(
    times: impl DoubleEndedIterator<Item = u64>,
    limit: usize,
    window: u64,
) -> u64 {
    let oldest_that_counts = times.rev().nth(limit - 1);
    oldest_that_counts.map_or(0, |time| time.saturating_add(window))
}
