//! The memory limit of a Linux control group. `sysinfo` reads only the root group's, and so misses
//! a systemd unit's `MemoryMax` and a container that shares the host's cgroup namespace.

use std::fs;
use std::path::Path;

/// The lowest limit, in bytes, on this process's group and those above it, as the file system
/// under `root` shows them.
pub(super) fn memory_limit(root: &Path) -> Option<u64> {
    let memberships = fs::read_to_string(root.join("proc/self/cgroup")).ok()?;
    let lowest = |membership: &str| {
        let (controllers, group) = membership.split_once(':')?.1.split_once(':')?;
        let (mount, files) = match controllers {
            // Version 2. Above `memory.high` a process is throttled, which loses games as well.
            "" => ("sys/fs/cgroup", &["memory.max", "memory.high"][..]),
            "memory" => ("sys/fs/cgroup/memory", &["memory.limit_in_bytes"][..]),
            _ => return None,
        };
        // A container may have its own group mounted as the root, which is the last ancestor.
        let groups = Path::new(group.trim_start_matches('/')).ancestors();
        let paths = groups.flat_map(|group| files.iter().map(move |file| group.join(file)));
        let texts = paths.filter_map(|path| fs::read_to_string(root.join(mount).join(path)).ok());
        texts.filter_map(|text| text.trim().parse().ok()).min()
    };
    memberships.lines().filter_map(lowest).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit(memberships: &str, files: &[(&str, &str)]) -> Option<u64> {
        let root = tempfile::tempdir().unwrap();
        let write = |path: &str, text: &str| {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{text}\n")).unwrap();
        };
        write("proc/self/cgroup", memberships);
        for (name, text) in files {
            write(&format!("sys/fs/cgroup/{name}"), text);
        }
        memory_limit(root.path())
    }

    #[test]
    fn version_2_gives_the_lowest_limit_on_the_way_to_the_root() {
        assert_eq!(limit("0::/", &[("memory.max", "500")]), Some(500));
        assert_eq!(limit("0::/", &[("memory.max", "max")]), None);
        let files = [
            ("a/memory.max", "300"),
            ("a/bot/memory.max", "max"),
            ("a/other/memory.high", "200"),
        ];
        assert_eq!(limit("0::/a/bot", &files), Some(300));
        assert_eq!(limit("0::/a/other", &files), Some(200));
    }

    #[test]
    fn version_1_is_found_on_the_host_and_in_a_container() {
        let memberships = "5:cpu,cpuacct:/other\n4:memory:/docker/abc\n0::/";
        let on_host = [
            ("memory/memory.limit_in_bytes", "9223372036854771712"),
            ("memory/docker/abc/memory.limit_in_bytes", "400"),
            ("memory/other/memory.limit_in_bytes", "1"),
        ];
        assert_eq!(limit(memberships, &on_host), Some(400));
        let inside = [("memory/memory.limit_in_bytes", "400")];
        assert_eq!(limit(memberships, &inside), Some(400));
    }
}
