//! Finds games against other bots: when to look, whom to ask, and what to learn from the answer.
//!
//! The caller sends one challenge at a time: it waits for [`Matchmaker::wait`], fetches the online
//! bots, sends what [`Matchmaker::choose`] offers, and reports the [`ChallengeOutcome`].

mod exclusions;
mod memory;
mod offer;
#[cfg(test)]
mod tests;

pub use exclusions::Exclusions;
pub use memory::MatchmakingState;
pub use offer::{ChallengeOutcome, Proposal};

use super::controls::Controls;
use crate::unix_time::{DAY, HOUR, seconds, window_opens_at};
use dropmate_lichess::{Account, DeclineReason, GameId, UserId};
use dropmate_settings::{MatchmakingSettings, Mode, OpponentPreference, Settings};
use exclusions::Exclusion;
use std::cmp::Reverse;
use std::time::{Duration, SystemTime};

/// Lichess allows 200 challenges to bots a day; the rest is left for `dropmate challenge`.
const CHALLENGES_PER_DAY: usize = 170;
/// Exponential backoff between tries, in seconds. The shortest gives 12 challenges a minute, where
/// Lichess allows 25. It doubles with each try that brings no game, to save the daily budget.
const MIN_BACKOFF: u64 = 5;
const MAX_BACKOFF: u64 = 900;
/// The jitter of a try is up to a quarter of `idle_time`, with that limit kept within this range.
const JITTER_LIMIT: (Duration, Duration) = (Duration::from_secs(2), Duration::from_secs(30));

#[derive(Debug, Default)]
pub struct Matchmaker {
    memory: MatchmakingState,
    last_try: u64,
    /// Tries since the last one that brought a game.
    tries: u32,
    /// 429s in a row.
    limited: u32,
}

impl Matchmaker {
    pub fn new(memory: MatchmakingState) -> Self {
        let mut matchmaker = Self::default();
        matchmaker.restore(memory);
        matchmaker
    }

    /// Merges the state of an earlier run with what has happened since this one began.
    pub fn restore(&mut self, earlier: MatchmakingState) {
        self.last_try = (self.last_try).max(earlier.challenges.last().copied().unwrap_or_default());
        let newer = std::mem::replace(&mut self.memory, earlier);
        self.memory.append(newer);
    }

    /// The state to save after each call that takes `&mut self`.
    pub fn memory(&self) -> &MatchmakingState {
        &self.memory
    }

    /// How long until the next try, for a bot that has been without a game for `idle`; `None`
    /// while matchmaking is off.
    pub fn wait(
        &self,
        settings: &MatchmakingSettings,
        idle: Duration,
        now: SystemTime,
    ) -> Option<Duration> {
        let memory = &self.memory;
        let backoff = (MIN_BACKOFF << self.tries.saturating_sub(1).min(16)).min(MAX_BACKOFF);
        let games = memory.bot_games.iter().map(|&(began, _)| began);
        let ready = (self.last_try.saturating_add(backoff))
            .max(memory.paused_until)
            .max(window_opens_at(
                memory.challenges.iter().copied(),
                CHALLENGES_PER_DAY,
                DAY,
            ))
            .max(window_opens_at(games, settings.max_games_per_day, DAY));
        let limits = Duration::from_secs(ready.saturating_sub(seconds(now)).min(DAY));
        (settings.enabled).then(|| limits.max(settings.idle_time.saturating_sub(idle)))
    }

    /// Picks an opponent, a clock and a mode, and counts the challenge as sent.
    pub fn choose(
        &mut self,
        settings: &Settings,
        controls: &Controls,
        me: &Account,
        online: &[Account],
        rng: &mut fastrand::Rng,
        now: SystemTime,
    ) -> Result<Proposal, Exclusions> {
        self.count_try(now);
        // A provisional rating is little more than the server's first guess, so it sets no window.
        let ours = (me.crazyhouse().filter(|perf| !perf.provisional)).map(|perf| perf.rating);
        let mut others: Vec<_> = online.iter().filter(|bot| bot.id != me.id).collect();
        rng.shuffle(&mut others);
        let prefers_strongest = settings.matchmaking.prefer == OpponentPreference::Strongest;
        if prefers_strongest {
            others.sort_by_key(|bot| Reverse(bot.crazyhouse().map(|perf| perf.rating)));
        }
        let (mut exclusions, mut candidates) = (Exclusions::default(), Vec::new());
        for bot in others {
            if let Some(exclusion) = exclusion(settings, controls, ours, bot) {
                exclusions.count(exclusion);
                continue;
            }
            let mut offers = offers_to(&bot.id, &settings.matchmaking);
            offers.retain(|offer| !self.memory.rules_out(offer));
            match rng.choice(offers) {
                Some(offer) => candidates.push(offer),
                None => exclusions.count(Exclusion::Cooldown),
            }
        }
        // A geometric distribution over the candidates, so that the strongest does not get every game.
        let mut candidates = candidates.iter().cycle();
        let offer = candidates.find(|_| !prefers_strongest || rng.bool());
        let offer = offer.ok_or(exclusions)?.clone();
        self.memory.challenges.push(seconds(now));
        Ok(offer)
    }

    /// Makes the next try wait. Call it when the list of online bots could not be fetched.
    pub fn count_try(&mut self, now: SystemTime) {
        self.last_try = seconds(now);
        self.memory.forget_expired(self.last_try);
        self.tries = self.tries.saturating_add(1);
    }

    /// Ends the `later` cooldowns of a bot that has challenged us, since it is not busy. Returns
    /// whether there were any.
    pub fn challenged_by(&mut self, user: &UserId) -> bool {
        self.memory.end_busy_cooldowns(user)
    }

    pub fn answered(&mut self, offer: &Proposal, answer: &ChallengeOutcome, now: SystemTime) {
        let now = seconds(now);
        let at_most_a_day = |wait: &Option<Duration>| wait.map(|wait| wait.as_secs().min(DAY));
        let limited = std::mem::take(&mut self.limited);
        match answer {
            ChallengeOutcome::Accepted => self.tries = 0,
            ChallengeOutcome::Declined(reason) => {
                let reason = reason.unwrap_or(DeclineReason::Generic);
                self.memory.start_cooldown(offer, reason.key(), None, now);
            }
            ChallengeOutcome::Unanswered => {
                self.memory.start_cooldown(offer, "unanswered", None, now)
            }
            ChallengeOutcome::Refused(wait) => {
                self.memory
                    .start_cooldown(offer, "refused", at_most_a_day(wait), now)
            }
            ChallengeOutcome::RateLimited(wait) => {
                // Exponential backoff, as the reply does not say which limit was hit: the
                // minute's or the day's.
                let guess = (60 << (2 * limited.min(4))).min(4 * HOUR);
                self.memory.paused_until = now + at_most_a_day(wait).unwrap_or(guess);
                self.limited = limited + 1;
            }
            ChallengeOutcome::Failed => {}
        }
    }

    /// Records that the server says we are at the daily cap, as it can when we accept a challenge.
    pub fn capped(&mut self, wait: Duration, now: SystemTime) {
        self.memory.paused_until = seconds(now) + wait.as_secs().min(DAY);
    }

    /// Counts a game against a bot towards the daily cap, whoever challenged. A start that the
    /// server sends again counts once.
    pub fn bot_game_started(&mut self, game: &GameId, now: SystemTime) {
        let now = seconds(now);
        self.memory.forget_expired(now);
        if !self.memory.bot_games.iter().any(|(_, id)| id == game) {
            self.memory.bot_games.push((now, game.clone()));
        }
    }
}

/// A random delay for a try that is due. Two bots that have played each other fall idle together,
/// and would otherwise challenge each other at the same moment.
pub fn jitter(settings: &MatchmakingSettings, rng: &mut fastrand::Rng) -> Duration {
    let limit = (settings.idle_time / 4).clamp(JITTER_LIMIT.0, JITTER_LIMIT.1);
    limit.mul_f64(rng.f64())
}

fn exclusion(
    settings: &Settings,
    controls: &Controls,
    our_rating: Option<i32>,
    bot: &Account,
) -> Option<Exclusion> {
    // Nothing says which variants a bot takes; rated crazyhouse games are the best hint.
    let Some(perf) = bot.crazyhouse().filter(|perf| perf.games > 0) else {
        return Some(Exclusion::NoCrazyhouse);
    };
    let allowed = &settings.challenge.bot.allow_list;
    let is_on = |list: &[String]| list.iter().any(|id| id == bot.id.as_str());
    if controls.blocks(Some(&bot.id))
        || settings.challenge.blocked_by(&bot.id, true).is_some()
        || is_on(&settings.matchmaking.block_list)
    {
        Some(Exclusion::Blocked)
    } else if !allowed.is_empty() && !is_on(allowed) {
        Some(Exclusion::AllowList)
    } else {
        let window = settings.matchmaking.rating_difference;
        let ours = our_rating.filter(|ours| ours.abs_diff(perf.rating) > window)?;
        Some(Exclusion::Rating { ours })
    }
}

fn offers_to(user: &UserId, settings: &MatchmakingSettings) -> Vec<Proposal> {
    let in_each_mode = |&clock| {
        settings.modes.iter().map(move |&mode| Proposal {
            user: user.to_owned(),
            clock,
            rated: mode == Mode::Rated,
        })
    };
    settings.clocks.iter().flat_map(in_each_mode).collect()
}
