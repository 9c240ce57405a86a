//! An outgoing challenge, and its outcome.

use dropmate_lichess::{DeclineReason, Error, NewChallenge, UserId};
use dropmate_settings::ClockSetting;
use std::time::Duration;

/// A challenge to send.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proposal {
    pub user: UserId,
    pub clock: ClockSetting,
    pub rated: bool,
}

impl Proposal {
    pub fn challenge(&self) -> NewChallenge {
        NewChallenge {
            time_control: self.clock.into(),
            rated: self.rated,
            color: None,
        }
    }
}

/// What became of a [`Proposal`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ChallengeOutcome {
    Accepted,
    Declined(Option<DeclineReason>),
    /// We cancelled it after `answer_time`.
    Unanswered,
    /// A 400: the opponent takes no challenge of ours, or is at its daily cap for this long.
    Refused(Option<Duration>),
    /// A 429: our challenge budget is spent, or we are at the daily cap for this long.
    RateLimited(Option<Duration>),
    /// A network or server fault, which says nothing about the opponent.
    Failed,
}

impl ChallengeOutcome {
    /// Whether the outcome can be explained by the opponent waiting for our answer to its own
    /// challenge.
    pub fn means_busy(&self) -> bool {
        matches!(
            self,
            Self::Declined(Some(DeclineReason::Later)) | Self::Unanswered
        )
    }
}

impl From<&Error> for ChallengeOutcome {
    fn from(error: &Error) -> Self {
        match error {
            Error::RateLimited { wait, .. } => {
                ChallengeOutcome::RateLimited(error.daily_cap().or(*wait))
            }
            Error::Refused { limit, .. } => ChallengeOutcome::Refused(*limit),
            Error::NotFound(_) => ChallengeOutcome::Refused(None),
            _ => ChallengeOutcome::Failed,
        }
    }
}
