//! High-water marks: how far the archive has been compared with the server's list of games.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Persistent;
use crate::lichess::UserId;

/// For each account, the moment before which every game is in the archive or the journal, in
/// milliseconds since the Unix epoch. A rehearsal in the sandbox thus leaves the real mark alone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CatchUpMarks(BTreeMap<String, u64>);

impl CatchUpMarks {
    /// The account's mark, which starts at `first`.
    pub fn of(&mut self, site: &str, account: &UserId, first: impl FnOnce() -> u64) -> &mut u64 {
        (self.0.entry(format!("{site}/@/{account}"))).or_insert_with(first)
    }
}

impl Persistent for CatchUpMarks {
    const FILE: &'static str = "catch-up.json";
    const VERSION: u32 = 1;
}
