//! Search threads, with a call stack that holds the deepest line.

use std::{fs, thread};

/// The stack size of a search thread, chosen to suit debug builds. It is virtual memory: only used
/// pages become resident.
const STACK_BYTES: usize = 64 << 20;

pub fn search_thread() -> thread::Builder {
    thread::Builder::new()
        .name("search".to_owned())
        .stack_size(STACK_BYTES)
}

/// How many of `wanted` search threads, each with `table_mb` of its own, fit under the limit on the
/// address space (`ulimit -v`). It is at least 1. An allocation past that limit aborts the process.
pub fn threads_that_fit(wanted: usize, table_mb: usize) -> usize {
    /// What glibc reserves for a thread's heap, and twice that while it aligns one.
    const ARENA_MB: usize = 64;
    const HISTORIES_MB: usize = 16;
    let each = (STACK_BYTES >> 20) + ARENA_MB + HISTORIES_MB + table_mb;
    let room = free_address_space_mb().map_or(wanted, |free| free.saturating_sub(ARENA_MB) / each);
    wanted.min(room).max(1)
}

/// `None` if there is no limit, or no Linux `/proc` to tell it.
fn free_address_space_mb() -> Option<usize> {
    let number_after = |label: &str, file: &str| -> Option<usize> {
        let text = fs::read_to_string(file).ok()?;
        let (_, rest) = text.split_once(label)?;
        rest.split_whitespace().next()?.parse().ok()
    };
    let limit_bytes = number_after("Max address space", "/proc/self/limits")?;
    let used_kb = number_after("VmSize:", "/proc/self/status")?;
    Some((limit_bytes >> 20).saturating_sub(used_kb >> 10))
}

/// Measures how much of the call stack a ply takes.
#[cfg(test)]
pub(super) mod probe {
    use std::cell::RefCell;

    use crate::engine::score::MAX_PLY;

    thread_local! {
        /// The stack address at each ply of the current line, and the longest step between two.
        static SEEN: RefCell<([usize; MAX_PLY], usize)> = const { RefCell::new(([0; MAX_PLY], 0)) };
    }

    #[inline(never)]
    pub(in crate::engine::search) fn record(ply: usize) {
        let marker = 0u8;
        let address = std::hint::black_box(&raw const marker).addr();
        SEEN.with_borrow_mut(|(addresses, most)| {
            addresses[ply] = address;
            if ply > 0 {
                *most = address.abs_diff(addresses[ply - 1]).max(*most);
            }
        });
    }

    pub(super) fn most_bytes_a_ply() -> usize {
        SEEN.with_borrow(|&(_, most)| most)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::{bench, nnue::Net, score::MAX_PLY};

    #[test]
    fn a_line_of_the_costliest_plies_fits_the_stack() {
        let measure = || {
            // Deep enough for singular searches, which put two move loops on one ply.
            bench::run(10, Net::embedded());
            probe::most_bytes_a_ply()
        };
        let bytes = search_thread().spawn(measure).unwrap().join().unwrap();
        println!("{bytes} bytes a ply");
        // The most that `Engine::search` asks of its caller.
        let documented = 8 << 20;
        assert!(bytes > 0 && bytes * MAX_PLY <= documented, "{bytes}");
        assert!(documented <= STACK_BYTES / 2);
    }
}
