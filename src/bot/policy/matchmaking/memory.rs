//! What matchmaking remembers across restarts: refusals, and how much of each daily limit is spent.
//!
//! Times are seconds since the Unix epoch, because they outlive the process.

use super::Offer;
use crate::lichess::{GameId, UserId};
use crate::settings::Clock;
use serde::{Deserialize, Serialize};

pub(super) const HOUR: u64 = 3600;
pub(super) const DAY: u64 = 24 * HOUR;
const MAX_REFUSALS: usize = 5000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    /// When each challenge of the last day was sent.
    pub(super) challenges: Vec<u64>,
    /// The start and id of each game against a bot in the last day, whoever challenged.
    pub(super) bot_games: Vec<(u64, GameId)>,
    /// The server has asked for no challenges before this.
    pub(super) paused_until: u64,
    refusals: Vec<Refusal>,
}

/// An offer that a bot did not take, and why.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Refusal {
    user: UserId,
    /// Lichess's `declineReasonKey`, or `unanswered` or `refused`.
    reason: String,
    base: u32,
    increment: u32,
    rated: bool,
    until: u64,
}

impl Refusal {
    /// Whether the same reason would hold against `offer`.
    fn covers(&self, offer: &Offer) -> bool {
        let (base, increment) = (self.base, self.increment);
        let clock = Clock { base, increment };
        self.user == offer.user
            && match self.reason.as_str() {
                "toofast" => offer.clock.speed_category() <= clock.speed_category(),
                "tooslow" => offer.clock.speed_category() >= clock.speed_category(),
                "timecontrol" => offer.clock == clock,
                "rated" | "casual" => offer.rated == self.rated,
                _ => true,
            }
    }
}

impl Memory {
    /// Notes a refusal, for `wait` seconds if the server said so, or else as long as its reason
    /// is likely to hold.
    pub(super) fn refuse(&mut self, offer: &Offer, reason: &str, wait: Option<u64>, now: u64) {
        let reason = reason.to_lowercase();
        let usual = match reason.as_str() {
            "later" => HOUR,
            "unanswered" => 6 * HOUR,
            "toofast" | "tooslow" | "timecontrol" | "rated" | "casual" => 7 * DAY,
            "variant" | "standard" | "nobot" => 30 * DAY,
            _ => DAY,
        };
        self.refusals.push(Refusal {
            user: offer.user.clone(),
            reason,
            base: offer.clock.base,
            increment: offer.clock.increment,
            rated: offer.rated,
            until: now + wait.unwrap_or(usual),
        });
        let excess = self.refusals.len().saturating_sub(MAX_REFUSALS);
        self.refusals.drain(..excess);
    }

    pub(super) fn rules_out(&self, offer: &Offer) -> bool {
        self.refusals.iter().any(|refusal| refusal.covers(offer))
    }

    pub(super) fn forget_expired(&mut self, now: u64) {
        self.challenges
            .retain(|&sent| now < sent.saturating_add(DAY));
        self.bot_games
            .retain(|(began, _)| now < began.saturating_add(DAY));
        self.refusals.retain(|refusal| now < refusal.until);
    }
}
