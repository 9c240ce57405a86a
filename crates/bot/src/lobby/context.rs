//! The context of one step of the lobby: what it may read, and its output actions.

use std::time::{Duration, Instant, SystemTime};

use super::messages::{LobbyAction, LobbyRequest};
use crate::alarm::Alarm;
use crate::budget::{Priority, RequestKind};
use crate::network::Network;
use crate::timings::Timings;
use dropmate_settings::Settings;

pub(crate) struct LobbyContext<'a> {
    pub alarm: Alarm,
    /// For matchmaking's limits, which are saved across restarts.
    pub wall_clock: SystemTime,
    pub settings: &'a Settings,
    pub timings: &'a Timings,
    pub network: &'a mut Network,
    pub actions: Vec<LobbyAction>,
}

impl LobbyContext<'_> {
    pub(super) fn now(&self) -> Instant {
        self.alarm.now
    }

    pub(super) fn due(&mut self, moment: Instant) -> bool {
        self.alarm.due(moment)
    }

    /// Whether it is time to check the game list for a challenge whose `gameStart` we may have
    /// missed. If so, `check_at` moves on to the next check.
    pub(super) fn start_check_due(&mut self, check_at: &mut Instant) -> bool {
        let is_due = self.due(*check_at);
        if is_due {
            *check_at = self.now() + 3 * self.timings.start_wait;
            self.due(*check_at);
        }
        is_due
    }

    /// When two bots challenge each other at once, how long the other bot is given to answer our
    /// challenge.
    pub(super) fn crossing_wait(&self) -> Duration {
        2 * self.timings.start_wait
    }

    pub(super) fn act(&mut self, action: LobbyAction) {
        self.actions.push(action);
    }

    /// Sends a request if the request budget has a token for it now.
    pub(super) fn try_send(&mut self, request: LobbyRequest, priority: Priority) -> bool {
        let paid = (self.network.budget).try_spend(
            RequestKind::of(&request.to_request()),
            priority,
            &mut self.alarm,
        );
        if paid {
            self.act(LobbyAction::Send(request));
        }
        paid
    }
}
