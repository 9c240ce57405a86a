//! High-water marks: how far the archive has been compared with the server's list of games.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Persistent;
use crate::lichess::UserId;

/// 1 January 2026. A mark of version 1 from before that comes from a clock that was wrong.
const FIRST_RELEASE: u64 = 1_767_225_600_000;

/// High-water marks by profile URL: every game that began before the mark is in the archive or the
/// journal. In milliseconds since the Unix epoch, by the server's clock.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CatchUpMarks {
    marks: BTreeMap<String, u64>,
    /// Marks of version 1, which may have passed over games: they went by the machine's clock, and
    /// by a list that lagged.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    unreliable: BTreeMap<String, u64>,
}

impl CatchUpMarks {
    /// The account's mark. It starts at the archive's `first_game` or else `now`, since older games
    /// were not played by this bot.
    pub fn of(
        &mut self,
        site: &str,
        account: &UserId,
        first_game: impl FnOnce() -> Option<u64>,
        now: u64,
    ) -> &mut u64 {
        let key = format!("{site}/@/{account}");
        let old = self
            .unreliable
            .remove(&key)
            .filter(|&mark| mark > FIRST_RELEASE);
        let first = || {
            [first_game(), old]
                .into_iter()
                .flatten()
                .fold(now, u64::min)
        };
        self.marks.entry(key).or_insert_with(first)
    }
}

impl Persistent for CatchUpMarks {
    const FILE: &'static str = "catch-up.json";
    const VERSION: u32 = 2;

    fn migrate(version: u32, state: Value) -> Option<Value> {
        (version == 1).then(|| json!({"marks": {}, "unreliable": state}))
    }
}
