//! Why matchmaking found nobody: how many online bots each test ruled out.

use std::collections::BTreeMap;
use std::fmt;

/// The first test that a bot fails, in the order of the tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Exclusion {
    NoCrazyhouse,
    Blocked,
    AllowList,
    Rating { ours: i32 },
    Cooldown,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Exclusions(BTreeMap<Exclusion, usize>);

impl Exclusions {
    pub(super) fn count(&mut self, exclusion: Exclusion) {
        *self.0.entry(exclusion).or_default() += 1;
    }
}

impl fmt::Display for Exclusions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return f.write_str("no other bot is online");
        }
        let parts = self.0.iter().map(|(exclusion, count)| match exclusion {
            Exclusion::NoCrazyhouse => format!("{count} with no rated crazyhouse games"),
            Exclusion::Blocked => format!("{count} blocked"),
            Exclusion::AllowList => format!("{count} not on the allow_list"),
            Exclusion::Rating { ours } => {
                format!("{count} beyond matchmaking.rating_difference from our {ours}")
            }
            Exclusion::Cooldown => format!("{count} that recently declined or did not answer"),
        });
        let online: usize = self.0.values().sum();
        write!(
            f,
            "of {online} online, {}",
            Vec::from_iter(parts).join(", ")
        )
    }
}
