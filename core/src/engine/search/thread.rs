//! Search threads, with a call stack that holds the deepest line.

use std::thread;

/// The thread's stack size, set by debug builds. It is virtual memory: only used pages become
/// resident.
const STACK_BYTES: usize = 64 << 20;

pub(in crate::engine) fn search_thread() -> thread::Builder {
    thread::Builder::new()
        .name("search".to_owned())
        .stack_size(STACK_BYTES)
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
