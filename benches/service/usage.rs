//! What a process uses, from `/proc`.

use std::fs;
use std::time::Duration;

/// Linux counts CPU time for user space in hundredths of a second on every architecture.
const TICK: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, Debug)]
pub struct Usage {
    /// Resident memory now, and at its peak, in MB.
    pub memory: f64,
    pub peak_memory: f64,
    pub threads: f64,
    pub sockets: f64,
    pub cpu: Duration,
}

impl Usage {
    pub fn of(pid: u32) -> Self {
        let read = |name| {
            fs::read_to_string(format!("/proc/{pid}/{name}")).expect("a live process on Linux")
        };
        let (status, stat) = (read("status"), read("stat"));
        let field = |name: &str| -> f64 {
            let line = status.lines().find_map(|line| line.strip_prefix(name));
            line.and_then(|rest| rest.split_whitespace().next()?.parse().ok())
                .unwrap_or_else(|| panic!("no {name} in {status}"))
        };
        let after_name = stat.rsplit(')').next().unwrap_or_default();
        let ticks: u32 = after_name
            .split_whitespace()
            .skip(11)
            .take(2)
            .map(|ticks| ticks.parse::<u32>().unwrap())
            .sum();
        let files = fs::read_dir(format!("/proc/{pid}/fd")).expect("its descriptors");
        let targets = files.filter_map(|file| fs::read_link(file.ok()?.path()).ok());
        Self {
            memory: field("VmRSS:") / 1024.0,
            peak_memory: field("VmHWM:") / 1024.0,
            threads: field("Threads:"),
            sockets: targets
                .filter(|target| target.to_string_lossy().starts_with("socket:"))
                .count() as f64,
            cpu: TICK * ticks,
        }
    }
}
