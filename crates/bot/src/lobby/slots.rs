//! Slots: who holds one, and whether there is room for another game.

use std::time::Duration;

use super::context::LobbyContext;
use crate::budget::{RequestBudget, move_rate};
use crate::policy::challenge::{SlotUsage, has_free_slot};
use dropmate_lichess::{Challenge, GameId, Player, TimeControl, UserId};
use dropmate_settings::Settings;

/// A game's length is reckoned for this many moves, with both clocks used up.
const LONG_GAME_MOVES: u32 = 60;
/// The time for a challenge's answer and both first moves, during which no clock runs.
const START_TIME: Duration = Duration::from_secs(30);

/// A game, a challenge on its way to becoming one, or a running arena between its games.
#[derive(Clone, Debug)]
pub(super) struct SlotHolder {
    pub opponent: Option<UserId>,
    pub is_bot: bool,
    pub time_control: TimeControl,
    /// The moves a second that a running game has reported, or else zero. A bullet game whose clock
    /// is not known yet has the most that it could need.
    pub running_rate: f64,
    /// For a challenge that is a rematch, the game before it.
    pub rematch_of: Option<GameId>,
}

impl SlotHolder {
    pub fn new(opponent: Option<&Player>, challenge: &Challenge) -> Self {
        Self {
            opponent: opponent.and_then(|player| player.id.clone()),
            is_bot: opponent.is_some_and(Player::is_bot),
            time_control: challenge.time_control,
            running_rate: 0.0,
            rematch_of: challenge.rematch_of.clone(),
        }
    }

    /// A slot that is kept for a game whose opponent is not known yet.
    pub fn reserved(time_control: Option<TimeControl>) -> Self {
        Self {
            opponent: None,
            is_bot: false,
            time_control: time_control.unwrap_or(TimeControl::Unknown),
            running_rate: 0.0,
            rematch_of: None,
        }
    }

    pub fn is_realtime(&self) -> bool {
        !self.time_control.is_correspondence()
    }
}

/// Why a challenge cannot start now.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum NoRoom {
    #[error("no slot is free")]
    Slots,
    #[error("lichess.requests_per_minute cannot carry its moves beside those of the other games")]
    Budget,
    #[error("the request budget is spent for now")]
    Requests,
    #[error("the game could run into the start of an arena")]
    Arena,
}

/// All slots in use at one moment.
#[derive(Debug)]
pub(super) struct Occupancy {
    pub holders: Vec<SlotHolder>,
    /// The time until the next arena's games begin.
    pub until_arena: Option<Duration>,
}

impl Occupancy {
    pub fn load(&self) -> SlotUsage {
        let mut load = SlotUsage::default();
        for holder in &self.holders {
            load.correspondence += usize::from(!holder.is_realtime());
            load.realtime += usize::from(holder.is_realtime());
            load.realtime_bots += usize::from(holder.is_realtime() && holder.is_bot);
        }
        load
    }

    /// The request rate, in moves a second, that all the slot holders need together.
    pub fn demand(&self) -> f64 {
        (self
            .holders
            .iter()
            .map(|holder| move_rate(holder.time_control)))
        .sum()
    }

    /// Like `demand`, but with a running game's reported rate if that is higher. A game that has
    /// budgeted its clock for those tokens would lose on time if a new game took them.
    fn running_demand(&self) -> f64 {
        let rate = |holder: &SlotHolder| move_rate(holder.time_control).max(holder.running_rate);
        self.holders.iter().map(rate).sum()
    }

    /// Whether the games leave at least one request a second for optional requests.
    pub fn has_spare_requests(&self, budget: &RequestBudget) -> bool {
        budget.can_carry(self.running_demand() + 1.0)
    }

    /// Anonymous players count as one user.
    pub fn held_by(&self, user: Option<&UserId>) -> usize {
        (self
            .holders
            .iter()
            .filter(|holder| holder.opponent.as_ref() == user))
        .count()
    }

    /// Admission control: a game needs a slot, and room for its moves in the request budget.
    pub fn admits(
        &self,
        challenge: &Challenge,
        settings: &Settings,
        budget: &RequestBudget,
    ) -> Result<(), NoRoom> {
        let has_slot = has_free_slot(settings, challenge, self.load());
        self.room_for(challenge.time_control, has_slot, budget)
    }

    /// Like `admits`, for a real-time challenge that the operator has ordered.
    pub fn admits_ours(&self, time_control: TimeControl, cx: &LobbyContext) -> Result<(), NoRoom> {
        let has_slot = self.load().realtime < cx.settings.challenge.concurrency;
        match self.room_for(time_control, has_slot, &cx.network.budget) {
            // No other game is using the budget, so waiting would not help: allow it.
            Err(NoRoom::Budget) if self.load().realtime == 0 => Ok(()),
            room => room,
        }
    }

    fn room_for(
        &self,
        time_control: TimeControl,
        has_slot: bool,
        budget: &RequestBudget,
    ) -> Result<(), NoRoom> {
        let rate = move_rate(time_control);
        if runs_into(self.until_arena, time_control) {
            Err(NoRoom::Arena)
        } else if !has_slot {
            Err(NoRoom::Slots)
        } else if rate > 0.0 && !budget.can_carry(self.running_demand() + rate) {
            Err(NoRoom::Budget)
        } else {
            Ok(())
        }
    }
}

/// Whether a game that is agreed now could still be running when an arena starts.
pub(super) fn runs_into(until_arena: Option<Duration>, time_control: TimeControl) -> bool {
    let TimeControl::Clock { limit, increment } = time_control else {
        return false;
    };
    let longest = START_TIME + 2 * (limit + LONG_GAME_MOVES * increment);
    until_arena.is_some_and(|time| time < longest)
}
