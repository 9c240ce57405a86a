//! What matchmaking remembers across restarts: cooldowns, and how much of each daily limit is spent.
//!
//! Times are seconds since the Unix epoch, because they outlive the process.

use super::offer::Proposal;
use crate::unix_time::{DAY, HOUR};
use dropmate_lichess::{GameId, UserId};
use dropmate_settings::ClockSetting;
use serde::{Deserialize, Serialize};

const MAX_COOLDOWNS: usize = 5000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct MatchmakingState {
    /// When each challenge of the last day was sent.
    pub(super) challenges: Vec<u64>,
    /// The start and id of each game against a bot in the last day, whoever challenged.
    pub(super) bot_games: Vec<(u64, GameId)>,
    /// The server's rate limit: no challenge is sent before this time.
    pub(super) paused_until: u64,
    #[serde(rename = "refusals")]
    cooldowns: Vec<Cooldown>,
}

/// A challenge that a bot did not take. Similar ones are not sent to it before `until`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Cooldown {
    user: UserId,
    /// Lichess's `declineReasonKey`, or `unanswered` or `refused`.
    reason: String,
    base: u32,
    increment: u32,
    rated: bool,
    until: u64,
}

impl Cooldown {
    /// Whether the bot would decline `offer` for the same reason.
    fn covers(&self, offer: &Proposal) -> bool {
        let (base, increment) = (self.base, self.increment);
        let clock = ClockSetting { base, increment };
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

impl MatchmakingState {
    /// Starts a cooldown, for `wait` seconds if the server said so, or else as long as its reason
    /// is likely to hold.
    pub(super) fn start_cooldown(
        &mut self,
        offer: &Proposal,
        reason: &str,
        wait: Option<u64>,
        now: u64,
    ) {
        let reason = reason.to_lowercase();
        let usual = match reason.as_str() {
            "later" => HOUR,
            "unanswered" => 6 * HOUR,
            "toofast" | "tooslow" | "timecontrol" | "rated" | "casual" => 7 * DAY,
            "variant" | "standard" | "nobot" => 30 * DAY,
            _ => DAY,
        };
        self.cooldowns.push(Cooldown {
            user: offer.user.clone(),
            reason,
            base: offer.clock.base,
            increment: offer.clock.increment,
            rated: offer.rated,
            until: now + wait.unwrap_or(usual),
        });
        let excess = self.cooldowns.len().saturating_sub(MAX_COOLDOWNS);
        self.cooldowns.drain(..excess);
    }

    /// Ends the cooldowns that `user` started with `later`. Returns whether there were any.
    pub(super) fn end_busy_cooldowns(&mut self, user: &UserId) -> bool {
        let before = self.cooldowns.len();
        (self.cooldowns).retain(|cooldown| cooldown.user != *user || cooldown.reason != "later");
        self.cooldowns.len() < before
    }

    pub(super) fn append(&mut self, mut newer: Self) {
        // A game that ran through the restart is in both states, and must count once.
        (newer.bot_games).retain(|(_, id)| self.bot_games.iter().all(|(_, known)| known != id));
        self.challenges.extend(newer.challenges);
        self.bot_games.extend(newer.bot_games);
        self.cooldowns.extend(newer.cooldowns);
        self.paused_until = self.paused_until.max(newer.paused_until);
    }

    pub(super) fn rules_out(&self, offer: &Proposal) -> bool {
        self.cooldowns.iter().any(|cooldown| cooldown.covers(offer))
    }

    pub(super) fn forget_expired(&mut self, now: u64) {
        self.challenges
            .retain(|&sent| now < sent.saturating_add(DAY));
        self.bot_games
            .retain(|(began, _)| now < began.saturating_add(DAY));
        self.cooldowns.retain(|cooldown| now < cooldown.until);
    }
}
