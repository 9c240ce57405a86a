//! The arenas that the operator has named, and what decides whether one can be joined.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::unix_time::{DAY, HOUR, seconds, window_opens_at};
use dropmate_lichess::{Arena, ArenaClock, ArenaEntry, ArenaId};

/// Lichess's limits on attempts to join an arena for the first time, refused ones included.
const FIRST_JOINS_AN_HOUR: usize = 4;
const FIRST_JOINS_A_DAY: usize = 15;

pub const NO_SUCH_ARENA: &str =
    "there is no such arena\nCopy its link from the browser; ids tell upper from lower case.";

/// What is kept of arenas across restarts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ArenaCalendar {
    pub arenas: Vec<ScheduledArena>,
    pub first_joins: FirstJoins,
}

impl ArenaCalendar {
    /// Returns whether the arena was in the calendar.
    pub fn remove(&mut self, id: &ArenaId) -> bool {
        let removed = self.arenas.extract_if(.., |arena| arena.entry.arena == *id);
        removed.count() > 0
    }
}

/// An arena in which the bot is to play whenever it can.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScheduledArena {
    pub entry: ArenaEntry,
    pub terms: ArenaTerms,
}

/// Times are seconds since the Unix epoch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ArenaTerms {
    pub name: String,
    pub clock: ArenaClock,
    pub starts_at: u64,
    pub ends_at: u64,
}

impl ArenaTerms {
    /// The times come from the server's countdowns, so that they do not depend on our clock. The
    /// countdowns are rounded down, hence the extra second.
    pub fn of(arena: &Arena, now: SystemTime) -> Self {
        let (now, length) = (seconds(now), 60 * u64::from(arena.minutes));
        let after = |countdown: u32| now + u64::from(countdown) + 1;
        let (starts_at, ends_at) = match arena.seconds_to_start.map(after) {
            Some(start) => (start, start + length),
            None => {
                let end = after(arena.seconds_to_finish.unwrap_or(0));
                (end.saturating_sub(length).min(now), end)
            }
        };
        Self {
            name: arena.name.clone(),
            clock: arena.clock,
            starts_at,
            ends_at,
        }
    }
}

/// When each attempt at a first join was made in the last day, oldest first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FirstJoins(Vec<u64>);

impl FirstJoins {
    pub fn count(&mut self, now: SystemTime) {
        let now = seconds(now);
        self.0.retain(|at| now < at.saturating_add(DAY));
        self.0.push(now);
    }

    /// Takes back the last attempt, which the server may never have seen. If it did, a later one
    /// is refused and tried again, whereas counting would bar us for an hour after a short outage.
    pub fn uncount(&mut self) {
        self.0.pop();
    }

    /// The second from which Lichess allows another.
    pub fn next_at(&self) -> u64 {
        let opens = |limit, window| window_opens_at(self.0.iter().copied(), limit, window + 1);
        opens(FIRST_JOINS_AN_HOUR, HOUR).max(opens(FIRST_JOINS_A_DAY, DAY))
    }

    /// Puts the attempts of earlier runs before this run's.
    pub fn restore(&mut self, earlier: Self) {
        self.0.splice(..0, earlier.0);
    }
}

/// Why the bot cannot play in `arena`, if it cannot, with advice on a second line. A join that is
/// bound to fail would still count against the server's small quota.
pub fn obstacle(arena: &Arena, entry: &ArenaEntry) -> Option<String> {
    let is_first_join = arena.me.is_none();
    let our_teams = (arena.team_battle.as_ref()).map(|battle| &battle.our_teams);
    let has_team = our_teams
        .is_none_or(|teams| (entry.team.as_ref()).is_some_and(|team| teams.contains(team)));
    Some(if !arena.variant.is_crazyhouse() {
        let variant = arena.variant.key();
        format!("its variant is {variant}, and dropmate plays only crazyhouse")
    } else if arena.is_finished {
        "it is over".to_owned()
    } else if !arena.bots_allowed {
        "it does not admit bots\nIts creator can allow them in its entry conditions.".to_owned()
    } else if is_first_join && arena.is_private && entry.password.is_none() {
        "it is private\nAsk its creator for the entry code, and give it with --password.".to_owned()
    } else if is_first_join && !has_team {
        let teams = Vec::from_iter(our_teams?.iter().map(|team| team.as_str()));
        let advice = if teams.is_empty() {
            "Join one of its teams with `dropmate join-team`, and name it with --team.".to_owned()
        } else {
            format!(
                "Name with --team one of the bot's teams in it: {}.",
                teams.join(", ")
            )
        };
        format!("it is a team battle\n{advice}")
    } else {
        let condition = arena.unmet_condition().filter(|_| is_first_join)?;
        format!("the bot does not meet its condition \"{condition}\"")
    })
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, UNIX_EPOCH};

    use super::*;

    #[test]
    fn first_joins_keep_to_four_an_hour_and_fifteen_a_day() {
        let (mut joins, mut times) = (FirstJoins::default(), Vec::new());
        for _ in 0..16 {
            times.push(joins.next_at().max(times.last().copied().unwrap_or(0)));
            joins.count(UNIX_EPOCH + Duration::from_secs(times[times.len() - 1]));
        }
        let hours = Vec::from_iter(times.iter().map(|at| at / HOUR));
        assert_eq!(hours, [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 24]);
    }
}
