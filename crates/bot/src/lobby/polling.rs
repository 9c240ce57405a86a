//! Polling: when to ask the server for its list of our games, and for our rating.

use std::time::{Duration, Instant};

use super::context::LobbyContext;
use super::messages::LobbyRequest;
use super::recent::Recent;
use crate::budget::Priority;
use dropmate_lichess::{Account, GameId, GameInfo};

/// The server allows 30 account requests in five minutes.
const ACCOUNT_INTERVAL: Duration = Duration::from_secs(120);

/// Request coalescing: one read of the list answers the lobby and every game that waits for it.
#[derive(Debug)]
pub(super) struct GameListPoller {
    asked: Instant,
    in_flight: bool,
    /// When the last answer came, and how many in a row were failures.
    answered: Instant,
    failures: u32,
    /// When we last had reason to think that a `gameStart` was missed.
    suspected: Option<Instant>,
    /// The earliest moment at which a game that waits for the list can lose on time.
    flag: Option<Instant>,
}

impl GameListPoller {
    pub fn new(now: Instant) -> Self {
        Self {
            asked: now,
            in_flight: false,
            answered: now,
            failures: 0,
            suspected: None,
            flag: None,
        }
    }

    pub fn request_reconcile(&mut self, now: Instant) {
        self.suspected = Some(now);
    }

    /// Requests the list at once, for a game that can lose on time at `flag`.
    pub fn needed_by(&mut self, flag: Instant) {
        self.flag = Some(self.flag.map_or(flag, |other| other.min(flag)));
    }

    /// Takes the outcome of the request. Returns when the request was sent.
    pub fn answered(&mut self, success: bool, now: Instant) -> Instant {
        (self.in_flight, self.answered) = (false, now);
        self.failures = if success { 0 } else { self.failures + 1 };
        if success {
            self.flag = None;
            self.suspected.take_if(|since| *since <= self.asked);
        }
        self.asked
    }

    pub fn advance(&mut self, connected: bool, cx: &mut LobbyContext) {
        let (now, timings) = (cx.now(), cx.timings);
        let slack = self.flag.map(|flag| flag.max(now) - flag.min(now));
        let (at, priority) = match (slack, self.suspected, connected) {
            // Twice the slack, so that the moves of a game with the same clock go first.
            (Some(slack), ..) => (
                self.answered + self.backoff(slack, cx),
                Priority::deadline(2 * slack),
            ),
            // A game whose start we missed may have a clock running, so this request has a deadline
            // too.
            (None, Some(_), _) => (
                self.asked + timings.start_wait,
                Priority::deadline(6 * timings.start_wait),
            ),
            (None, None, false) => (
                self.asked + timings.reconcile * 2 / 9,
                Priority::deadline(timings.reconcile * 4 / 9),
            ),
            (None, None, true) => (self.asked + timings.reconcile, Priority::High),
        };
        if self.in_flight || !cx.due(at) {
            return;
        }
        let wanted = timings.adaptive_timeout(self.failures, slack.unwrap_or(Duration::MAX));
        let timeout = wanted.max(cx.network.lag.shortest_timeout(now));
        if cx.try_send(LobbyRequest::GameList { timeout }, priority) {
            (self.asked, self.in_flight) = (now, true);
        }
    }

    fn backoff(&self, slack: Duration, cx: &LobbyContext) -> Duration {
        let shortest = 5 * cx.timings.game_retry;
        match self.failures {
            0 => Duration::ZERO,
            _ => (slack / 4).min(cx.timings.game_retry_max).max(shortest),
        }
    }
}

/// Our rating. Each `gameFinish` adds its `ratingDiff` at once. The account is then read again, to
/// correct for lost events.
#[derive(Debug)]
pub(super) struct RatingPoller {
    rating: Option<i32>,
    /// The games whose `ratingDiff` has been added.
    counted: Recent<GameId>,
    asked: Instant,
    /// When a game last ended, unless the account has been asked for since.
    stale_since: Option<Instant>,
}

impl RatingPoller {
    pub fn new(account: &Account, now: Instant) -> Self {
        Self {
            rating: account.crazyhouse().map(|perf| perf.rating),
            counted: Recent::default(),
            asked: now,
            stale_since: None,
        }
    }

    pub fn get(&self) -> Option<i32> {
        self.rating
    }

    /// Takes the account's rating, unless a game ended after the request was sent: the reply may or
    /// may not include that game.
    pub fn account_read(&mut self, account: &Account) {
        if self.stale_since.is_none() {
            self.rating = account.crazyhouse().map(|perf| perf.rating);
        }
    }

    pub fn finish_announced(&mut self, game: &GameInfo, now: Instant) {
        if let Some(diff) = game.rating_diff
            && game.variant.is_crazyhouse()
            && !self.counted.contains(&game.id)
        {
            self.counted.insert(game.id.clone());
            self.rating = (self.rating.or(game.rating)).map(|before| before.saturating_add(diff));
            self.game_ended(now);
        }
    }

    pub fn game_ended(&mut self, now: Instant) {
        self.stale_since = Some(now);
    }

    /// Reads the account after a game. The request waits for the `gameFinish`, whose `ratingDiff`
    /// would otherwise be added twice.
    pub fn advance(&mut self, cx: &mut LobbyContext) {
        if let Some(since) = self.stale_since
            && cx.due((self.asked + ACCOUNT_INTERVAL).max(since + cx.timings.start_wait))
            && cx.try_send(LobbyRequest::Account, Priority::Low)
        {
            (self.asked, self.stale_since) = (cx.now(), None);
        }
    }
}
