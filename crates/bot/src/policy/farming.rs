//! A sliding-window limit on each bot's challenges, so that none can farm us for rating.

use std::collections::VecDeque;
use std::time::Instant;

use dropmate_lichess::{Challenge, ChallengeId, UserId};
use dropmate_settings::ChallengeSettings;

/// The challenges from bots that were let through within the period, oldest first.
#[derive(Debug, Default)]
pub struct RecentBotChallenges(VecDeque<(Instant, UserId, ChallengeId)>);

impl RecentBotChallenges {
    /// Counts a challenge, unless it is over the limit. One that a new stream replays counts once.
    pub fn admit(
        &mut self,
        settings: &ChallengeSettings,
        challenge: &Challenge,
        now: Instant,
    ) -> bool {
        self.0
            .retain(|(at, ..)| now < *at + settings.recent_bot_challenge_age);
        let is_limited = settings.max_recent_bot_challenges > 0
            && challenge.is_from_bot()
            && self.0.iter().all(|(.., id)| *id != challenge.id);
        let Some(user) = challenge.challenger_id().filter(|_| is_limited) else {
            return true;
        };
        let earlier = self.0.iter().filter(|(_, other, _)| other == user).count();
        let is_within = earlier < settings.max_recent_bot_challenges;
        if is_within {
            self.0.push_back((now, user.clone(), challenge.id.clone()));
        }
        is_within
    }
}
