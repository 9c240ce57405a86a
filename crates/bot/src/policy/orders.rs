//! The operator's one-off commands to a running bot, and what comes of them.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::scoresheet::GameResult;
use dropmate_lichess::{
    ArenaEntry, ArenaId, ChallengeId, Error, NewChallenge, Side, TeamEntry, TimeControl, UserId,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OrderId(pub u64);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Order {
    Challenge(ChallengeOrder),
    /// Long polling: answered once our challenge and its game are over, or else after a while with
    /// [`OrderOutcome::Pending`].
    AwaitEnd(ChallengeId),
    /// Plays in an arena whenever the bot can, until the arena ends.
    Join(ArenaEntry),
    Leave(ArenaId),
    JoinTeam(TeamEntry),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChallengeOrder {
    pub user: UserId,
    /// The time at the start and the increment, in seconds.
    pub clock: (u32, u32),
    pub rated: bool,
    /// Our colour; with `None` the server draws it.
    pub color: Option<Side>,
    /// Whether the challenge is sent only if a slot is free.
    pub needs_slot: bool,
}

impl ChallengeOrder {
    pub fn terms(&self) -> NewChallenge {
        let [limit, increment] =
            [self.clock.0, self.clock.1].map(|seconds| Duration::from_secs(seconds.into()));
        NewChallenge {
            time_control: TimeControl::Clock { limit, increment },
            rated: self.rated,
            color: self.color,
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
    Pending,
    Ended(ChallengeEnd),
    /// The bot is in the arena of this name, or else will join it after the delay.
    Scheduled {
        name: String,
        delay: Option<JoinDelay>,
    },
    /// Why the bot cannot play in the arena.
    Unplayable(String),
    Done,
    Failed(Error),
    NotSent(Obstacle),
}

/// What became of a challenge of ours.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ChallengeEnd {
    Won,
    Drawn,
    Lost,
    Aborted,
    /// With the key of the reason.
    Declined(String),
    /// It got no answer, or was withdrawn.
    NoGame,
}

impl From<GameResult> for ChallengeEnd {
    fn from(result: GameResult) -> Self {
        match result {
            GameResult::Won => Self::Won,
            GameResult::Drawn => Self::Drawn,
            GameResult::Lost => Self::Lost,
            GameResult::Aborted => Self::Aborted,
        }
    }
}

/// What the bot waits for before it joins an arena.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum JoinDelay {
    Start(Duration),
    /// `dropmate resume`.
    Resume,
    /// The server's wait after a withdrawal.
    Withdrawal(Duration),
    /// The server's limit on first joins.
    Quota(Duration),
}

/// Why the bot has not sent an order's request.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum Obstacle {
    #[error("the bot is stopping, so nobody would play")]
    Stopping,
    #[error("the bot has no slot free")]
    NoSlot,
    #[error("the game could run into the start of an arena; `dropmate status` names it")]
    ArenaStart,
    #[error("the bot is not connected to Lichess; see its log")]
    Offline,
    #[error(
        "the bot is holding such requests back after a rate limit, which can last from a minute to a day"
    )]
    RateLimited,
}
