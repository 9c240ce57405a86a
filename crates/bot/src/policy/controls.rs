//! The operator's commands to a running bot. `pause` and `block` are lasting `Controls`, and
//! `challenge` and `join` are one-off `Order`s.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tracing::info;

use dropmate_lichess::{
    ArenaEntry, ChallengeId, Error, NewChallenge, Request, TimeControl, UserId,
};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Controls {
    /// No new games are taken or sought.
    pub paused: bool,
    /// Users who are not played, beside those on the settings' block lists.
    pub blocked: BTreeSet<UserId>,
}

impl Controls {
    pub fn blocks(&self, user: Option<&UserId>) -> bool {
        user.is_some_and(|user| self.blocked.contains(user))
    }

    /// `old` is `None` for the first read of a run.
    pub fn log_changes(&self, old: Option<&Self>) {
        match (old.is_some_and(|old| old.paused), self.paused) {
            (false, true) => info!("paused: taking no new games until `dropmate resume`"),
            (true, false) => info!("resumed"),
            _ => {}
        }
        let Some(old) = old else { return };
        (self.blocked.difference(&old.blocked)).for_each(|user| info!("blocked {user}"));
        (old.blocked.difference(&self.blocked)).for_each(|user| info!("unblocked {user}"));
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OrderId(pub u64);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Order {
    Challenge {
        user: UserId,
        /// The time at the start and the increment, in seconds.
        clock: (u32, u32),
        rated: bool,
    },
    Join(ArenaEntry),
}

impl Order {
    pub fn into_request(self) -> Request {
        match self {
            Self::Challenge { user, clock, rated } => {
                let [limit, increment] =
                    [clock.0, clock.1].map(|seconds| Duration::from_secs(seconds.into()));
                let time_control = TimeControl::Clock { limit, increment };
                Request::CreateChallenge(
                    user,
                    NewChallenge {
                        time_control,
                        rated,
                        color: None,
                    },
                )
            }
            Self::Join(entry) => Request::JoinArena(entry),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum OrderOutcome {
    /// `rated` is the server's word, since it makes some clocks casual whatever was asked.
    Challenged {
        id: ChallengeId,
        rated: bool,
    },
    Joined,
    Failed(Error),
    NotSent(Obstacle),
}

/// Why the bot has not sent an order's request.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum Obstacle {
    #[error("the bot is stopping, so nobody would play")]
    Stopping,
    #[error("the bot is paused; run `dropmate resume` first")]
    Paused,
    #[error("the bot is not connected to Lichess; see its log")]
    Offline,
    #[error(
        "the bot is holding such requests back after a rate limit, which can last from a minute to a day"
    )]
    RateLimited,
}
