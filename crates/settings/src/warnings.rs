//! Settings that are valid, and most likely not what the operator wants.

use super::Settings;
use std::time::Duration;

/// A `move_overhead` this large was probably copied from another client, where it covers all lag:
/// lichess-bot ships with 2 s.
const CARRIED_OVER_OVERHEAD: Duration = Duration::from_secs(1);

impl Settings {
    /// The warnings, each one line that names the key and the fix.
    pub fn warnings(&self) -> Vec<String> {
        let memory = self.memory_warning(crate::host::memory_mb());
        self.overhead_warning().into_iter().chain(memory).collect()
    }

    pub(super) fn memory_warning(&self, memory_mb: Option<usize>) -> Option<String> {
        let needed = self.engine.needed_mb();
        let memory = memory_mb.filter(|&memory| memory < needed)?;
        let learning = (self.engine.learning_mb())
            .map(|saved| format!("; engine.study_nodes = 0 would save {saved} MB"))
            .unwrap_or_default();
        Some(format!(
            "with this engine.hash_mb and engine.threads the bot needs about {needed} MB, but there \
             are {memory} MB, so it may be killed in a game: lower them, or set both to 0\
             {learning}"
        ))
    }

    fn overhead_warning(&self) -> Option<String> {
        let overhead = self.engine.move_overhead;
        (overhead >= CARRIED_OVER_OVERHEAD).then(|| {
            format!(
                "engine.move_overhead is {} ms, which makes the bot hurry in fast games. Unlike \
                 lichess-bot's, it is added to the lag that the bot measures, so the default of \
                 {} is enough: remove the key",
                overhead.as_millis(),
                super::keys::DEFAULTS["engine.move_overhead"],
            )
        })
    }
}
