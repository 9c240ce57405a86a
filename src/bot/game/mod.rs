//! One game: a state machine from what happens to what must be done, and the task that runs it.
//!
//! The machine works from its state, not from the last event. After every input it asks each part
//! what ought to be under way, so a lost or repeated message cannot leave it waiting for nothing:
//!
//! - `link` keeps the stream open, and reopens it whenever our picture is in doubt;
//! - `board` is that picture;
//! - `turn` ends in a legal move by the deadline that `budget` sets, whatever the search does;
//! - `delivery` sends that move until the stream shows it;
//! - `absence` deals with opponents who do not play, and `manners` with chat and offers.

mod absence;
mod board;
mod delivery;
pub(super) mod machine;
mod offers;
mod play;
mod stream;
#[cfg(test)]
mod tests;
mod time;
mod turn;

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Timings;
use super::alarm::Alarm;
use super::policy::level::Levels;
use super::view::{GameView, Snapshot};
use crate::bot::runtime::search_pool::{Finding, Search};
use crate::engine::Level;
use crate::lichess::{Command, Error, GameEvent, GameFull, Room, UserId};
use crate::rules::Move;
use crate::settings::Settings;

/// Tells the answer to one search or request from that to an earlier one.
type Ticket = u64;

#[derive(Debug)]
pub(super) enum Input {
    /// A new stream has replaced the old one, and this was its first line.
    Opened(Box<GameFull>),
    OpenFailed(Error),
    /// `None` is a keep-alive.
    Line(Option<GameEvent>),
    /// The stream ended, broke or sent something unreadable.
    StreamLost(Option<Error>),
    /// Another source suggests that the game is over.
    Recheck,
    Found(Ticket, Finding),
    MoveAnswered(Ticket, Result<(), Error>),
    CommandFailed(Command, Error),
    Tick,
}

#[derive(Debug)]
pub(super) enum Action {
    /// Opens a new stream, reading the old one until then.
    Open {
        timeout: Duration,
    },
    Post {
        ticket: Ticket,
        mv: Move,
        draw: bool,
        timeout: Duration,
        /// How long the turn took; `None` if this move has been sent before.
        delay: Option<Duration>,
    },
    /// Cuts off the request of the last `Post`, in case it has not arrived yet.
    Withdraw,
    /// Replaces any search that this game has.
    Search(Ticket, Search),
    PonderHit,
    CancelSearch,
    Command(Command),
    Say(Room, String),
    /// A round trip to the server.
    Measured(Duration),
    Tell(News),
    End(Ending),
}

/// What a running game has to tell the lobby.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum News {
    /// The first word from the game's own stream, which knows better than the event did.
    Identified {
        correspondence: bool,
        against_bot: bool,
    },
    /// A dormant game is still followed, but holds no slot and does not delay a stop.
    Dormant(bool),
    LevelChosen(UserId, Level),
}

#[derive(Debug)]
pub(super) enum Ending {
    Over {
        game: Arc<GameView>,
        against_person: bool,
    },
    /// Not a game that we can ever play.
    Unplayable,
    /// The server does not know it, or we cannot follow it. It may be worth another try later.
    Lost,
}

/// What a step of the machine may know, and where it leaves its actions.
pub(super) struct Step<'a> {
    pub alarm: Alarm,
    pub settings: &'a Settings,
    pub timings: &'a Timings,
    pub levels: &'a Levels,
    /// The rest of the bot, for answers in chat.
    pub status: &'a Snapshot,
    /// Nothing optional may be sent before this.
    pub paused_until: Instant,
    /// How far apart our moves should be.
    pub move_gap: Duration,
    pub actions: Vec<Action>,
}

impl Step<'_> {
    fn now(&self) -> Instant {
        self.alarm.now
    }

    fn due(&mut self, moment: Instant) -> bool {
        self.alarm.due(moment)
    }

    fn is_paused(&self) -> bool {
        self.now() < self.paused_until
    }

    fn act(&mut self, action: Action) {
        self.actions.push(action);
    }

    /// The wait before a retry: it doubles with each failure, but takes only a small part of
    /// `slack`, the distance to our flag.
    fn back_off(&self, failures: u32, error: Option<&Error>, slack: Duration) -> Duration {
        let first = self.timings.game_retry;
        let doubled = |times: u32| first * (1 << times.min(12));
        let wait = match (error, failures) {
            (Some(Error::RateLimited { wait, .. }), _) => {
                wait.unwrap_or(doubled(failures + 2).min(self.timings.rate_limit_pause))
            }
            (_, 0) => return Duration::ZERO,
            _ => doubled(failures - 1).min(self.timings.game_retry_max),
        };
        wait.min(slack / 8).max(first)
    }

    /// How long to wait for the server's reply. It grows with each time-out, in case the server is
    /// merely slower than we have yet been able to measure.
    fn patience(&self, timeouts: u32, lag: Duration, slack: Duration) -> Duration {
        // A new connection takes three round trips.
        let floor = 3 * lag + Duration::from_millis(300);
        (slack / 4).min(self.timings.game_timeout).max(floor) * (2 + timeouts.min(6)) / 2
    }
}
