//! The threads and the table that the engine gets where the settings leave them at 0.

use super::EngineSettings;

/// The memory for each thread: two sets of history tables, since the search pool keeps idle
/// engines.
const THREAD_MB: usize = 10;
/// The transposition table grows with the threads, since more threads fill it faster.
const TABLE_MB_PER_THREAD: usize = 128;
const MAX_TABLE_MB: usize = 2048;
/// What the bot takes besides its table and threads.
const BASE_MB: usize = 20;
/// A study's table and engine, and the copies of a full learnt book that it works with.
const LEARNING_MB: usize = 55;

/// One thread for each core, as far as they fit in a quarter of the memory.
pub fn default_threads(cores: usize, memory_mb: Option<usize>) -> usize {
    memory_mb.map_or(cores, |memory| cores.min(memory / 4 / THREAD_MB).max(1))
}

/// The transposition table's size, within a quarter of the memory. If the memory is unknown, the
/// table gets one thread's share.
fn default_table_mb(threads: usize, memory_mb: Option<usize>) -> usize {
    let room = memory_mb.map_or(TABLE_MB_PER_THREAD, |memory| memory / 4);
    (threads * TABLE_MB_PER_THREAD)
        .min(room)
        .clamp(1, MAX_TABLE_MB)
}

impl EngineSettings {
    pub(super) fn fit(&mut self, cores: usize, memory_mb: Option<usize>) {
        if self.threads == 0 {
            self.threads = default_threads(cores, memory_mb);
        }
        if self.hash_mb == 0 {
            self.hash_mb = default_table_mb(self.threads, memory_mb);
        }
    }

    /// About how much memory a playing bot takes.
    pub(super) fn needed_mb(&self) -> usize {
        BASE_MB + self.threads * THREAD_MB + self.hash_mb + self.learning_mb().unwrap_or(0)
    }

    /// The part of `needed_mb` that learning takes, if it is on.
    pub(super) fn learning_mb(&self) -> Option<usize> {
        (self.nodes_per_study() > 0).then_some(LEARNING_MB)
    }
}

#[cfg(test)]
mod tests {
    use crate::Settings;

    #[test]
    fn zeros_follow_the_host_and_other_values_stay() {
        for (set, cores, memory, expected) in [
            ((0, 0), 1, Some(8192), (1, 128)),
            ((0, 0), 4, Some(8192), (4, 512)),
            ((0, 0), 4, Some(1024), (4, 256)),
            ((0, 0), 64, Some(262_144), (64, 2048)),
            ((0, 0), 64, Some(256), (6, 64)),
            ((0, 0), 64, Some(3), (1, 1)),
            ((0, 0), 4, None, (4, 128)),
            ((2, 0), 64, Some(8192), (2, 256)),
            ((0, 128), 4, Some(8192), (4, 128)),
            ((8, 512), 1, Some(64), (8, 512)),
        ] {
            let mut engine = Settings::with("").engine;
            (engine.threads, engine.hash_mb) = set;
            engine.fit(cores, memory);
            assert_eq!((engine.threads, engine.hash_mb), expected, "{memory:?}");
        }
    }

    #[test]
    fn settings_that_need_more_memory_than_there_is_draw_a_warning() {
        let settings = Settings::with("engine = { threads = 1, hash_mb = 512 }");
        let warning = settings.memory_warning(Some(512)).unwrap();
        assert!(warning.contains("597 MB") && warning.contains("512 MB"));
        assert_eq!(settings.memory_warning(Some(1024)), None);
        assert_eq!(settings.memory_warning(None), None);
    }

    #[test]
    fn learning_counts_towards_the_memory_only_while_it_is_on() {
        for (keys, needed, learns) in [
            ("", "101 MB", true),
            (", study_nodes = 0", "46 MB", false),
            (", book = false", "46 MB", false),
        ] {
            let settings = format!("engine = {{ threads = 1, hash_mb = 16{keys} }}");
            let warning = Settings::with(&settings).memory_warning(Some(32)).unwrap();
            assert!(warning.contains(needed), "{warning}");
            assert_eq!(warning.contains("engine.study_nodes"), learns, "{warning}");
        }
    }
}
