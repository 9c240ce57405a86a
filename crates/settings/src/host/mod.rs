//! What the host gives this process: cores, memory and open files.

mod cgroup;

use std::path::Path;
use std::sync::LazyLock;

use sysinfo::{MemoryRefreshKind, System};

/// The cores that this process may use. The standard library heeds affinity and the quotas of
/// cgroup v1 and v2.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The machine's megabytes, or those of a container or service that has fewer; `None` if unknown.
pub fn memory_mb() -> Option<usize> {
    static BYTES: LazyLock<Option<u64>> = LazyLock::new(|| {
        let mut system = System::new();
        system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
        let physical = Some(system.total_memory()).filter(|&bytes| bytes > 0);
        let limit = cgroup::memory_limit(Path::new("/"));
        physical.into_iter().chain(limit).min()
    });
    usize::try_from((*BYTES)? >> 20).ok()
}

/// How many files and sockets this process may have open; `None` if there is no limit.
#[cfg(unix)]
pub fn open_files() -> Option<usize> {
    use rustix::process::{Resource, getrlimit};
    usize::try_from(getrlimit(Resource::Nofile).current?).ok()
}

#[cfg(not(unix))]
pub fn open_files() -> Option<usize> {
    None
}
