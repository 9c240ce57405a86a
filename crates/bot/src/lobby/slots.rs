//! Slots: who holds one, and whether there is room for another game.

use crate::budget::{RequestBudget, move_rate};
use crate::policy::challenge::{SlotUsage, has_free_slot};
use dropmate_lichess::{Challenge, Player, TimeControl, UserId};
use dropmate_settings::Settings;

/// A game, or a challenge on its way to becoming one.
#[derive(Clone, Debug)]
pub(super) struct SlotHolder {
    pub opponent: Option<UserId>,
    pub is_bot: bool,
    pub time_control: TimeControl,
    /// The moves a second that a running game has reported, or else zero.
    pub running_rate: f64,
}

impl SlotHolder {
    pub fn new(opponent: Option<&Player>, challenge: &Challenge) -> Self {
        Self {
            opponent: opponent.and_then(|player| player.id.clone()),
            is_bot: opponent.is_some_and(Player::is_bot),
            time_control: challenge.time_control,
            running_rate: 0.0,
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
}

/// All slots in use at one moment.
#[derive(Debug)]
pub(super) struct Occupancy(pub Vec<SlotHolder>);

impl Occupancy {
    pub fn load(&self) -> SlotUsage {
        let mut load = SlotUsage::default();
        for holder in &self.0 {
            load.correspondence += usize::from(!holder.is_realtime());
            load.realtime += usize::from(holder.is_realtime());
            load.realtime_bots += usize::from(holder.is_realtime() && holder.is_bot);
        }
        load
    }

    /// The request rate, in moves a second, that all the slot holders need together.
    pub fn demand(&self) -> f64 {
        (self.0.iter().map(|holder| move_rate(holder.time_control))).sum()
    }

    /// Like `demand`, but with a running game's reported rate if that is higher. A game that has
    /// budgeted its clock for those tokens would lose on time if a new game took them.
    fn running_demand(&self) -> f64 {
        let rate = |holder: &SlotHolder| move_rate(holder.time_control).max(holder.running_rate);
        self.0.iter().map(rate).sum()
    }

    /// Whether the games leave a request a second for what is only nice to have.
    pub fn has_spare_requests(&self, budget: &RequestBudget) -> bool {
        budget.can_carry(self.running_demand() + 1.0)
    }

    /// Anonymous players count as one user.
    pub fn held_by(&self, user: Option<&UserId>) -> usize {
        (self
            .0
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
        let rate = move_rate(challenge.time_control);
        if !has_free_slot(settings, challenge, self.load()) {
            Err(NoRoom::Slots)
        } else if rate > 0.0 && !budget.can_carry(self.running_demand() + rate) {
            Err(NoRoom::Budget)
        } else {
            Ok(())
        }
    }
}
