//! The context of one step of a game's state machine: what it may read, and its output actions.

use std::time::{Duration, Instant};

use super::messages::GameAction;
use crate::alarm::Alarm;
use crate::budget::{Priority, RequestKind};
use crate::network::Network;
use crate::policy::level::LevelChoices;
use crate::timings::Timings;
use crate::view::Queued;
use dropmate_lichess::Command;
use dropmate_settings::Settings;

/// With less than this on the clock, a correspondence game's requests get a real-time game's
/// priority.
const CORRESPONDENCE_URGENCY: Duration = Duration::from_secs(300);

pub(crate) struct GameContext<'a> {
    pub alarm: Alarm,
    pub settings: &'a Settings,
    pub timings: &'a Timings,
    pub levels: &'a LevelChoices,
    /// The queued challengers, for answers in chat.
    pub queue: &'a [Queued],
    pub network: &'a mut Network,
    pub actions: Vec<GameAction>,
}

/// The clock and the lag, by which a game's back-offs and time-outs are scaled.
#[derive(Clone, Copy, Debug)]
pub(super) struct RetryTiming {
    /// The distance from the earliest moment at which we can lose on time. It is an absolute value,
    /// so that retries slow down again once the game is probably lost.
    pub slack: Duration,
    pub lag: Duration,
    pub shortest_timeout: Duration,
    pub is_correspondence: bool,
}

impl RetryTiming {
    /// The priority of a move or a stream that has `waited` for a token.
    pub fn priority(self, waited: Duration) -> Priority {
        let slack = self.slack;
        if self.is_correspondence && slack > CORRESPONDENCE_URGENCY {
            Priority::Background
        } else {
            Priority::Deadline { slack, waited }
        }
    }
}

impl GameContext<'_> {
    pub(super) fn now(&self) -> Instant {
        self.alarm.now
    }

    pub(super) fn due(&mut self, moment: Instant) -> bool {
        self.alarm.due(moment)
    }

    pub(super) fn act(&mut self, action: GameAction) {
        self.actions.push(action);
    }

    pub(super) fn try_spend(&mut self, kind: RequestKind, priority: Priority) -> bool {
        (self.network.budget).try_spend(kind, priority, &mut self.alarm)
    }

    /// Sends a command if the request budget has a token for it now.
    pub(super) fn try_command(&mut self, command: Command) -> bool {
        let paid = self.try_spend(RequestKind::GameCommand, Priority::High);
        if paid {
            self.act(GameAction::Command(command));
        }
        paid
    }

    /// Exponential back-off, capped at an eighth of the slack so that retries fit into the clock.
    pub(super) fn backoff(&self, failures: u32, timing: RetryTiming) -> Duration {
        let Some(doublings) = failures.checked_sub(1) else {
            return Duration::ZERO;
        };
        let first = self.timings.game_retry;
        let wait = (first * (1 << doublings.min(12))).min(self.timings.game_retry_max);
        // After repeated failures the back-off has a higher floor, however little time is left.
        let shortest = if failures > 4 { 5 * first } else { first };
        wait.min(timing.slack / 8).max(shortest)
    }

    /// The adaptive time-out after `timeouts` in a row, and never less than the link needs.
    pub(super) fn timeout(&self, timeouts: u32, timing: RetryTiming) -> Duration {
        let wanted = self.timings.adaptive_timeout(timeouts, timing.slack);
        wanted.max(timing.shortest_timeout)
    }
}
