//! Arena tournaments and teams: who may join, and when. The time is always passed in.

use std::time::{Duration, Instant};

use super::World;

/// A withdrawal within this time of the previous one lengthens the wait before the bot may rejoin.
const PAUSE_MEMORY: Duration = Duration::from_secs(20 * 60);
/// The longest wait after a withdrawal, as a multiple of the first.
const MAX_PAUSE_STEPS: u32 = 12;

/// An arena's terms. The default has just started, plays 1+0 crazyhouse and admits bots.
#[derive(Clone, Debug)]
pub struct Arena {
    pub name: String,
    pub variant: String,
    /// The limit and the increment, in seconds.
    pub clock: (u32, u32),
    pub rated: bool,
    pub starts_in: Duration,
    pub length: Duration,
    pub bots_allowed: bool,
    pub password: Option<String>,
    /// The teams of a team battle, by id.
    pub teams: Vec<String>,
}

impl Default for Arena {
    fn default() -> Self {
        Self {
            name: "Practice Arena".to_owned(),
            variant: "crazyhouse".to_owned(),
            clock: (60, 0),
            rated: true,
            starts_in: Duration::ZERO,
            length: Duration::from_secs(12 * 3600),
            bots_allowed: true,
            password: None,
            teams: Vec::new(),
        }
    }
}

/// How a team takes new members.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Team {
    Open,
    /// By a request with a message, which a leader must approve.
    OnRequest,
    Password(String),
}

/// Why an account may join no arena.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Restriction {
    PlayBan {
        minutes: u32,
    },
    /// Marked for breaking the terms of service.
    Marked,
}

/// Why an arena does not let the bot in. The texts are those of the server's 400 replies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum JoinRefusal {
    #[error("This tournament no longer exists")]
    Gone,
    #[error("You are joining too many tournaments")]
    TooMany,
    #[error("Wrong entry code")]
    WrongPassword,
    #[error("Tournament restrictions")]
    NoBots,
    #[error("Your pause is not over yet")]
    Paused,
    #[error("Missing team")]
    MissingTeam,
}

pub struct ArenaState {
    pub terms: Arena,
    pub starts_at: Instant,
    pub ends_at: Instant,
    /// Whether the bot has ever joined. It keeps its place in the standings after a withdrawal.
    pub has_entered: bool,
    pause: Option<Pause>,
}

struct Pause {
    began: Instant,
    /// The number of withdrawals in a row, this one included.
    count: u32,
    ends: Instant,
}

impl ArenaState {
    pub fn new(terms: Arena, now: Instant) -> Self {
        Self {
            starts_at: now + terms.starts_in,
            ends_at: now + terms.starts_in + terms.length,
            terms,
            has_entered: false,
            pause: None,
        }
    }

    pub fn is_finished(&self, now: Instant) -> bool {
        now >= self.ends_at
    }

    pub fn is_running(&self, now: Instant) -> bool {
        now >= self.starts_at && !self.is_finished(now)
    }

    /// How long the bot must still wait after a withdrawal.
    pub fn pause_left(&self, now: Instant) -> Option<Duration> {
        let left = self.pause.as_ref()?.ends.saturating_duration_since(now);
        Some(left).filter(|left| !left.is_zero())
    }

    /// Enters the bot. `team` is the team that its request names, if the bot is a member. Only the
    /// first join needs a password or a team.
    pub(super) fn join(
        &mut self,
        password: Option<&str>,
        team: Option<&str>,
        now: Instant,
    ) -> Result<(), JoinRefusal> {
        let (terms, is_first) = (&self.terms, !self.has_entered);
        let has_team = terms.teams.iter().any(|id| Some(id.as_str()) == team);
        if is_first && terms.password.is_some() && terms.password.as_deref() != password {
            Err(JoinRefusal::WrongPassword)
        } else if !terms.bots_allowed {
            Err(JoinRefusal::NoBots)
        } else if self.pause_left(now).is_some() {
            Err(JoinRefusal::Paused)
        } else if is_first && !terms.teams.is_empty() && !has_team {
            Err(JoinRefusal::MissingTeam)
        } else {
            self.has_entered = true;
            Ok(())
        }
    }

    /// Before the arena starts, a withdrawal undoes the entry. After the start, the bot must wait
    /// to rejoin: `first_pause` times the number of its withdrawals in a row.
    pub fn withdraw(&mut self, first_pause: Duration, now: Instant) {
        if now < self.starts_at {
            self.has_entered = false;
            return;
        }
        let recent = self
            .pause
            .take()
            .filter(|last| now < last.began + PAUSE_MEMORY);
        let count = recent.map_or(1, |last| MAX_PAUSE_STEPS.min(last.count + 1));
        self.pause = Some(Pause {
            began: now,
            count,
            ends: now + first_pause * count,
        });
    }
}

impl World {
    /// Adds or replaces an arena.
    pub fn set_arena(&mut self, id: &str, terms: Arena) {
        let arena = ArenaState::new(terms, self.now());
        self.arenas.insert(id.to_owned(), arena);
    }

    /// Whether a running arena may pair the bot now, which it does whether or not the bot is online.
    pub fn awaits_pairing(&self, id: &str) -> bool {
        let mut games = self.record.live_games();
        (self.arenas.get(id)).is_some_and(|arena| arena.is_running(self.now()))
            && self.record.arenas.iter().any(|joined| joined == id)
            && games.all(|game| game.terms.tournament.as_deref() != Some(id))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_grows_with_each_withdrawal_to_two_minutes_and_is_forgotten() {
        let (start, step) = (Instant::now(), Duration::from_secs(10));
        let mut arena = ArenaState::new(Arena::default(), start);
        let mut wait_at = |minute: u64| {
            let now = start + Duration::from_secs(60 * minute);
            assert_eq!(arena.join(None, None, now), Ok(()));
            arena.withdraw(step, now);
            assert_eq!(arena.join(None, None, now), Err(JoinRefusal::Paused));
            arena.pause_left(now).unwrap().as_secs()
        };
        let waits: Vec<_> = (0..14).map(|count| wait_at(3 * count)).collect();
        assert_eq!((&waits[..2], &waits[11..]), (&[10, 20][..], &[120; 3][..]));
        assert_eq!(wait_at(60), 10);
    }
}
