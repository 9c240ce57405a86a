//! Shares a list of jobs among a few threads.

use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{iter, thread};

const MAX_THREADS: usize = 8;

pub(super) fn cores() -> usize {
    thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_THREADS))
}

/// The result of `work` on each item, in order, and that of `meanwhile`. The caller's thread runs
/// `meanwhile` and then joins in the work.
pub(super) fn map<T: Sync, R: Send, M>(
    items: &[T],
    threads: usize,
    work: impl Fn(&T) -> R + Sync,
    meanwhile: impl FnOnce() -> M,
) -> (Vec<R>, M) {
    let next = AtomicUsize::new(0);
    let take_share = || {
        Vec::from_iter(iter::from_fn(|| {
            let place = next.fetch_add(1, Ordering::Relaxed);
            Some((place, work(items.get(place)?)))
        }))
    };
    thread::scope(|scope| {
        // If the system has no thread to give, the work is only slower.
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, take_share).ok();
        let helpers = Vec::from_iter((1..threads.min(items.len())).filter_map(spawn));
        let outcome = meanwhile();
        let mut results = take_share();
        for helper in helpers {
            results.extend(helper.join().unwrap_or_else(|panic| resume_unwind(panic)));
        }
        results.sort_by_key(|(place, _)| *place);
        let results = results.into_iter().map(|(_, result)| result);
        (results.collect(), outcome)
    })
}
