//! An outgoing challenge, and its outcome.

use crate::lichess::{DeclineReason, Error, NewChallenge, UserId};
use crate::settings::Clock;
use std::time::Duration;

/// A challenge to send.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Offer {
    pub user: UserId,
    pub clock: Clock,
    pub rated: bool,
}

impl Offer {
    pub fn challenge(&self) -> NewChallenge {
        NewChallenge {
            time_control: self.clock.into(),
            rated: self.rated,
        }
    }
}

/// What became of an [`Offer`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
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

impl From<&Error> for Answer {
    fn from(error: &Error) -> Self {
        match error {
            Error::RateLimited { wait, .. } => Answer::RateLimited(error.daily_cap().or(*wait)),
            Error::Refused { limit, .. } => Answer::Refused(*limit),
            Error::NotFound(_) => Answer::Refused(None),
            _ => Answer::Failed,
        }
    }
}
