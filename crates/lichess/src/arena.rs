//! Arena tournaments and teams.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::lenient::{self, or_default};
use super::{ArenaId, TeamId, TimeControl, Variant};

/// An arena, as our account sees it.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Arena {
    pub variant: Variant,
    #[serde(default, rename = "fullName", deserialize_with = "lenient::text")]
    pub name: String,
    #[serde(default, deserialize_with = "or_default")]
    pub clock: ArenaClock,
    /// `Some` before the start. It is rounded down.
    #[serde(default, deserialize_with = "or_default")]
    pub seconds_to_start: Option<u32>,
    /// `Some` while the arena runs.
    #[serde(default, deserialize_with = "or_default")]
    pub seconds_to_finish: Option<u32>,
    /// The arena's length.
    #[serde(default, deserialize_with = "or_default")]
    pub minutes: u32,
    #[serde(default, deserialize_with = "or_default")]
    pub is_finished: bool,
    #[serde(default, deserialize_with = "or_default")]
    pub bots_allowed: bool,
    /// Whether a first join needs the entry code.
    #[serde(default, rename = "private", deserialize_with = "or_default")]
    pub is_private: bool,
    #[serde(default, deserialize_with = "or_default")]
    pub team_battle: Option<TeamBattle>,
    /// The server's verdict on each entry condition, for our account.
    #[serde(default, deserialize_with = "or_default")]
    verdicts: Verdicts,
    #[serde(default, rename = "nbPlayers", deserialize_with = "or_default")]
    pub players: u32,
    /// `None` until our first join.
    #[serde(default, deserialize_with = "or_default")]
    pub me: Option<Standing>,
}

impl Arena {
    /// The first entry condition that our account does not meet, in the server's words.
    pub fn unmet_condition(&self) -> Option<&str> {
        let mut verdicts = self.verdicts.list.iter();
        let unmet = verdicts.find(|it| self.verdicts.accepted == Some(false) && it.verdict != "ok");
        unmet.map(|it| it.condition.as_str())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
struct Verdicts {
    accepted: Option<bool>,
    list: Vec<EntryCondition>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
struct EntryCondition {
    #[serde(deserialize_with = "lenient::text")]
    condition: String,
    verdict: String,
}

/// The clock of an arena's games, in seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ArenaClock {
    pub limit: u32,
    pub increment: u32,
}

impl From<ArenaClock> for TimeControl {
    fn from(clock: ArenaClock) -> Self {
        Self::Clock {
            limit: Duration::from_secs(clock.limit.into()),
            increment: Duration::from_secs(clock.increment.into()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct TeamBattle {
    /// The battle's teams that we are a member of.
    #[serde(default, rename = "joinWith", deserialize_with = "or_default")]
    pub our_teams: Vec<TeamId>,
}

/// Our place in an arena that we have joined.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Standing {
    #[serde(default, deserialize_with = "or_default")]
    pub rank: u32,
    /// Whether we are paired no more, by our own withdrawal or after a forfeit.
    #[serde(default, rename = "withdraw", deserialize_with = "or_default")]
    pub has_withdrawn: bool,
    /// The seconds until the server lets us join again, rounded down.
    #[serde(default, deserialize_with = "or_default")]
    pub pause_delay: Option<u32>,
}

/// What it takes to join an arena.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ArenaEntry {
    pub arena: ArenaId,
    pub password: Option<String>,
    pub team: Option<TeamId>,
}

/// Leaves the password out, so that it cannot reach a log.
impl fmt::Debug for ArenaEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ArenaEntry({})", self.arena)
    }
}

/// What it takes to join a team.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct TeamEntry {
    pub team: TeamId,
    pub password: Option<String>,
    /// For the leaders of a team that takes members on request.
    pub message: Option<String>,
}

/// Leaves the password out, so that it cannot reach a log.
impl fmt::Debug for TeamEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TeamEntry({})", self.team)
    }
}
