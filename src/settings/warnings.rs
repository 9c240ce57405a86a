//! Settings that are valid, and most likely not what the operator wants.

use super::Settings;
use std::time::Duration;

/// From here up it is another client's fixed allowance for all lag: lichess-bot ships with 2 s.
const CARRIED_OVER_OVERHEAD: Duration = Duration::from_secs(1);

impl Settings {
    /// Each is one line, which names the key and the fix.
    pub fn warnings(&self) -> Vec<String> {
        let overhead = self.engine.move_overhead;
        Vec::from_iter((overhead >= CARRIED_OVER_OVERHEAD).then(|| {
            format!(
                "engine.move_overhead is {} ms, which makes the bot hurry in fast games. Unlike \
                 lichess-bot's, it is added to the lag that the bot measures, so the default of \
                 {} is enough: remove the key",
                overhead.as_millis(),
                super::keys::DEFAULTS["engine.move_overhead"],
            )
        }))
    }
}
