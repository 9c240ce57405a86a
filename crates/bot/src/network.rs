//! The state of the connection to the server, which the lobby and all games share.

use std::time::Instant;

use super::budget::RequestBudget;
use super::lag::Lag;
use super::timings::Timings;
use dropmate_settings::LichessSettings;

#[derive(Debug)]
pub(super) struct Network {
    pub budget: RequestBudget,
    /// Measured in all games, except those against the server's engine.
    pub lag: Lag,
    /// When the connection for moves was last used, or `None` if it has been closed since.
    pub move_connection_used: Option<Instant>,
}

impl Network {
    pub fn new(settings: &LichessSettings, timings: Timings, now: Instant) -> Self {
        Self {
            budget: RequestBudget::new(settings, timings, now),
            lag: Lag::default(),
            move_connection_used: None,
        }
    }
}
