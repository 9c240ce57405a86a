//! The request budget: one token bucket that pays for every request, and a back-off for each kind
//! of request that has earned a 429.
//!
//! There is no queue. A request's priority is the number of tokens that it must leave in the
//! bucket, so as the bucket refills, the most urgent request is the first that can be paid.

use std::time::{Duration, Instant};

use super::alarm::Alarm;
use super::timings::Timings;
use dropmate_core::engine::time::RateLimit;
use dropmate_lichess::TokenBucket;
use dropmate_lichess::{Error, Request, TimeControl};
use dropmate_settings::LichessSettings;

const MINUTE: Duration = Duration::from_secs(60);

/// The server's proxy takes a burst of 20. Two are left for requests that bunch up on the way.
const MAX_BURST: u32 = 18;

/// The part of the steady rate that is promised to moves. The rest is for all other requests.
const MOVE_SHARE: f64 = 0.9;

/// Admission control assumes that a game lasts this many moves and uses up both clocks.
const ADMITTED_MOVES: u32 = 70;

/// A running game is expected to last at least this many more moves, and to need at most
/// `MAX_RUNNING_RATE` moves a second.
const FEWEST_ADMITTED_MOVES: u32 = 25;
const MAX_RUNNING_RATE: f64 = 2.0;

/// Games with more than this on the clock all have the same priority.
const COMFORTABLE: Duration = Duration::from_secs(30);

/// A game with less than this to its flag is in a time scramble, until it has sent nothing for
/// `SCRAMBLE_PAUSE`. Requests that can wait a minute then leave it `SCRAMBLE_RESERVE` of the burst.
const SCRAMBLE: Duration = Duration::from_secs(8);
const SCRAMBLE_PAUSE: Duration = Duration::from_secs(1);
const SCRAMBLE_RESERVE: f64 = 0.75;

/// Circuit breaker: after this many connection failures or server errors in a row, requests are
/// spaced so that the bucket fills. The games need those tokens as soon as the server is back.
const OUTAGE_FAILURES: u32 = 4;

/// The classes of request. A 429 backs off only the class that got it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RequestKind {
    Move,
    GameStream,
    /// `account/playing`.
    GameList,
    EventStream,
    /// Abort, resign, claim, and the answers to offers.
    GameCommand,
    Accept,
    Decline,
    /// Cancelling our challenge, or leaving an arena.
    Withdrawal,
    Matchmaking,
    /// Reading an arena.
    Arena,
    /// Joining an arena or a team.
    Join,
    Account,
    /// Fetching finished games for the archive.
    Export,
    Chat,
    Ping,
}

impl RequestKind {
    pub fn of(request: &Request) -> Self {
        match request {
            Request::Move { .. } => Self::Move,
            Request::GameStream(_) => Self::GameStream,
            Request::Playing => Self::GameList,
            Request::EventStream => Self::EventStream,
            Request::Command(..) => Self::GameCommand,
            Request::Accept(_) => Self::Accept,
            Request::Decline(..) => Self::Decline,
            Request::Cancel(_) | Request::WithdrawArena(_) => Self::Withdrawal,
            Request::OnlineBots | Request::CreateChallenge(..) => Self::Matchmaking,
            Request::Arena(_) => Self::Arena,
            Request::JoinArena(_) | Request::JoinTeam(_) => Self::Join,
            Request::Account | Request::TokenInfo => Self::Account,
            Request::ExportGame(_) | Request::ExportGames { .. } => Self::Export,
            // The users' names are wanted for the chat command `!queue`.
            Request::Chat(..) | Request::ReadChat(_) | Request::Users(_) => Self::Chat,
            Request::Ping(_) => Self::Ping,
        }
    }
}

const KINDS: usize = RequestKind::Ping as usize + 1;

/// How urgent a request is, the most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Priority {
    /// Earliest deadline first: a game's flag falls in `slack`. Aging: the priority rises with the
    /// time `waited`, so that games with equal slack take turns.
    Deadline {
        slack: Duration,
        waited: Duration,
    },
    High,
    Normal,
    Low,
    /// Correspondence games. There can be hundreds, so they leave most of the burst to the clocks.
    Background,
}

impl Priority {
    pub fn deadline(slack: Duration) -> Self {
        let waited = Duration::ZERO;
        Self::Deadline { slack, waited }
    }

    fn can_wait(self) -> bool {
        match self {
            Self::Deadline { slack, .. } => slack > MINUTE,
            Self::High => false,
            Self::Normal | Self::Low | Self::Background => true,
        }
    }

    /// The part of the burst that must be left for more urgent requests.
    fn reserve(self) -> f64 {
        match self {
            Self::Deadline { slack, waited } => {
                0.35 * slack.min(COMFORTABLE).div_duration_f64(COMFORTABLE)
                    / (1.0 + waited.as_secs_f64())
            }
            Self::High => 0.2,
            Self::Normal => 0.4,
            Self::Low => 0.55,
            Self::Background => 0.8,
        }
    }
}

/// Exponential back-off after 429s in a row.
#[derive(Clone, Copy, Debug)]
struct Backoff {
    since: Instant,
    wait: Duration,
    strikes: u32,
}

#[derive(Debug)]
pub(super) struct RequestBudget {
    bucket: TokenBucket,
    backoffs: [Option<Backoff>; KINDS],
    timings: Timings,
    /// How many requests in a row have met a connection failure or a server error.
    failures: u32,
    last_spent: Instant,
    scramble_until: Instant,
    /// The moves a second of all games that hold a slot. See [`move_rate`].
    pub demand: f64,
}

impl RequestBudget {
    /// A full burst and a minute of the steady rate together stay under `requests_per_minute`.
    pub fn new(settings: &LichessSettings, timings: Timings, now: Instant) -> Self {
        let limit = settings.requests_per_minute;
        let burst = (limit / 10).clamp(3, MAX_BURST);
        let interval = if settings.pace_moves && timings.request_limit {
            MINUTE / (limit - burst - 1)
        } else {
            Duration::ZERO
        };
        Self {
            bucket: TokenBucket::new(burst, interval, now),
            backoffs: [None; KINDS],
            timings,
            failures: 0,
            last_spent: now,
            scramble_until: now,
            demand: 0.0,
        }
    }

    /// Pays for a request if it may be sent now. If not, `alarm` is set for when to ask again.
    pub fn try_spend(&mut self, kind: RequestKind, priority: Priority, alarm: &mut Alarm) -> bool {
        let is_paid = self.allows(kind, priority, alarm) && self.bucket.take(alarm.now);
        if is_paid {
            self.last_spent = alarm.now;
            if matches!(priority, Priority::Deadline { slack, .. } if slack < SCRAMBLE) {
                self.scramble_until = alarm.now + SCRAMBLE_PAUSE;
            }
        }
        is_paid
    }

    /// Whether [`Self::try_spend`] would succeed now.
    pub fn allows(&self, kind: RequestKind, priority: Priority, alarm: &mut Alarm) -> bool {
        let paid_at = (alarm.now + self.token_wait(priority, alarm.now))
            .max(self.last_spent + self.spacing(priority));
        let resumes_at = self.resumes_at(kind, priority);
        alarm.due(resumes_at.map_or(paid_at, |at| at.max(paid_at)))
    }

    /// Takes note of a reply. Returns the back-off that it starts, if it is the first 429 in a row.
    pub fn record(
        &mut self,
        kind: RequestKind,
        error: Option<&Error>,
        now: Instant,
    ) -> Option<Duration> {
        let is_away = matches!(error, Some(Error::Unreachable(_) | Error::Server(_)));
        self.failures = if is_away {
            self.failures.saturating_add(1)
        } else {
            0
        };
        let (first, longest) = self.backoff_range(kind);
        let backoff = &mut self.backoffs[kind as usize];
        let asked = match error {
            // The daily cap concerns only games against bots, and the lobby handles it, so it
            // causes no back-off.
            Some(error @ Error::RateLimited { wait, .. }) if error.daily_cap().is_none() => wait,
            Some(_) => return None,
            // A success ends the back-off, unless it comes so soon that its request may have been
            // sent before the 429.
            None => {
                backoff.take_if(|backoff| now >= backoff.since + first);
                return None;
            }
        };
        let strikes = backoff.map_or(0, |backoff| backoff.strikes + 1);
        let wait = asked.unwrap_or((first * (1 << strikes.min(8))).min(longest));
        *backoff = Some(Backoff {
            since: now,
            wait,
            strikes,
        });
        // A 429 for a move comes from the server's proxy, so our burst there is spent, perhaps by
        // another program at this address.
        if kind == RequestKind::Move {
            self.bucket.drain(now);
        }
        (strikes == 0).then_some(wait)
    }

    /// Admission control: whether the steady rate can carry this many moves a second.
    pub fn can_carry(&self, demand: f64) -> bool {
        demand * self.bucket.interval().as_secs_f64() <= MOVE_SHARE
    }

    /// The bucket as the time manager sees it, for a game whose opponent takes `reply_time` a move.
    pub fn rate_limit(
        &self,
        control: TimeControl,
        reply_time: Duration,
        priority: Priority,
        now: Instant,
    ) -> Option<RateLimit> {
        let (interval, burst) = (self.bucket.interval(), self.bucket.burst());
        let own = move_rate(control);
        (!interval.is_zero() && own > 0.0).then(|| {
            let until_full = self.bucket.wait_for(burst, now);
            // A game can count on its proportional share of the rate, or on what the other games
            // leave if that is more.
            let left = MOVE_SHARE - (self.demand - own) * interval.as_secs_f64();
            let period = interval.div_f64((own / self.demand).max(left).min(1.0));
            RateLimit {
                period: period.saturating_sub(reply_time),
                credit: (interval * burst).saturating_sub(until_full),
                until_full,
                until_token: self.token_wait(priority, now),
            }
        })
    }

    fn token_wait(&self, priority: Priority, now: Instant) -> Duration {
        let (interval, burst) = (self.bucket.interval(), self.bucket.burst());
        let wait = |reserve: f64| {
            let spendable = (interval * (burst - 1)).mul_f64(1.0 - reserve);
            self.bucket.wait_for(burst, now).saturating_sub(spendable)
        };
        let usual = wait(priority.reserve());
        if !priority.can_wait() {
            return usual;
        }
        let scramble = self.scramble_until.saturating_duration_since(now);
        usual.max(wait(SCRAMBLE_RESERVE).min(scramble))
    }

    /// The least time between two requests during an outage. It is shorter for a game that is about
    /// to lose on time.
    fn spacing(&self, priority: Priority) -> Duration {
        let spacing = self.bucket.interval() * 4 / 3;
        match priority {
            _ if self.failures < OUTAGE_FAILURES => Duration::ZERO,
            Priority::Deadline { slack, .. } => spacing.min(slack / 8),
            _ => spacing,
        }
    }

    /// When the back-off for `kind` ends. It is cut short for a game that would lose on time.
    fn resumes_at(&self, kind: RequestKind, priority: Priority) -> Option<Instant> {
        let backoff = self.backoffs[kind as usize]?;
        let affordable = match (priority, kind) {
            (Priority::Deadline { slack, .. }, RequestKind::Move) => slack / 8,
            (Priority::Deadline { slack, .. }, _) => slack / 2,
            _ => Duration::MAX,
        };
        Some(backoff.since + backoff.wait.min(affordable.max(self.backoff_range(kind).0)))
    }

    /// The first and the longest back-off after a 429 that states no wait.
    fn backoff_range(&self, kind: RequestKind) -> (Duration, Duration) {
        let (retry, pause) = (self.timings.game_retry, self.timings.rate_limit_pause);
        match kind {
            RequestKind::Move => (4 * retry, 30 * retry),
            // A running game or a shutdown waits for these requests, so their back-off starts
            // short.
            RequestKind::GameStream
            | RequestKind::GameList
            | RequestKind::GameCommand
            | RequestKind::Withdrawal
            | RequestKind::Account => (10 * retry, pause),
            _ => (pause, pause),
        }
    }
}

/// What a game of half a minute needs, the shortest that a bot may play, in moves a second.
pub(super) const FASTEST_MOVE_RATE: f64 = ADMITTED_MOVES as f64 / 60.0;

/// The request rate that a game with this time control needs, in moves a second.
pub(super) fn move_rate(control: TimeControl) -> f64 {
    let TimeControl::Clock { limit, increment } = control else {
        return 0.0;
    };
    let clock = limit.as_secs_f64() + f64::from(ADMITTED_MOVES) * increment.as_secs_f64();
    (f64::from(ADMITTED_MOVES) / (2.0 * clock)).min(FASTEST_MOVE_RATE)
}

/// The moves a second that a running game needs to reach `ADMITTED_MOVES`, given both clocks and
/// the opponent's pace. The rate is capped, so that a time scramble keeps out only other fast
/// games.
pub(super) fn running_move_rate(
    moves_played: u32,
    [ours, theirs]: [Duration; 2],
    increment: Duration,
    reply_time: Duration,
) -> f64 {
    let moves = (ADMITTED_MOVES.saturating_sub(moves_played)).max(FEWEST_ADMITTED_MOVES);
    let time = ours + increment * moves + (reply_time * moves).min(theirs + increment * moves);
    (f64::from(moves) / time.as_secs_f64()).min(MAX_RUNNING_RATE)
}

#[cfg(test)]
mod tests {
    use super::*;
    use dropmate_settings::Settings;

    const SECOND: Duration = Duration::from_secs(1);

    fn budget(toml: &str, now: Instant) -> RequestBudget {
        RequestBudget::new(&Settings::with(toml).lichess, Timings::default(), now)
    }

    /// When a request that is asked for at `now` is paid.
    fn spend(
        budget: &mut RequestBudget,
        kind: RequestKind,
        priority: Priority,
        now: Instant,
    ) -> Instant {
        let mut alarm = Alarm::new(now);
        while !budget.try_spend(kind, priority, &mut alarm) {
            alarm = Alarm::new(alarm.wake.expect("a refusal sets the alarm"));
        }
        alarm.now
    }

    fn limited(wait: Option<Duration>, key: Option<&str>) -> Error {
        Error::RateLimited {
            message: String::new(),
            wait,
            key: key.map(str::to_owned),
        }
    }

    #[test]
    fn no_minute_reaches_the_operators_figure_and_little_of_it_is_wasted() {
        for limit in [30, 60, 180, 1000] {
            let mut now = Instant::now();
            let mut budget = budget(&format!("lichess.requests_per_minute = {limit}"), now);
            let times = (0..3 * limit).map(|_| {
                now = spend(
                    &mut budget,
                    RequestKind::Move,
                    Priority::deadline(Duration::ZERO),
                    now,
                );
                now
            });
            let times: Vec<_> = times.collect();
            assert!(
                times
                    .windows(limit)
                    .all(|run| run[limit - 1] - run[0] > MINUTE)
            );
            assert!(times[limit - 3] - times[0] < MINUTE);
        }
    }

    #[test]
    fn an_empty_bucket_serves_the_nearest_flag_first_and_correspondence_last() {
        let now = Instant::now();
        let deadline = |seconds| Priority::deadline(seconds * SECOND);
        let order = [
            deadline(1),
            deadline(5),
            Priority::High,
            deadline(600),
            Priority::Normal,
            Priority::Low,
            Priority::Background,
        ];
        let paid = order.map(|priority| {
            let mut budget = budget("", now);
            budget.bucket.drain(now);
            spend(&mut budget, RequestKind::Move, priority, now)
        });
        assert!(paid.is_sorted_by(|a, b| a < b));
    }

    #[test]
    fn a_429_slows_only_its_own_kind_for_a_minute_or_as_long_as_it_says() {
        let now = Instant::now();
        for (error, seconds) in [
            (limited(None, None), 60),
            (limited(Some(5 * SECOND), None), 5),
            (limited(Some(9000 * SECOND), Some("bot.vsBot.day")), 0),
            (Error::Server(503), 0),
        ] {
            let mut budget = budget("", now);
            budget.record(RequestKind::Chat, Some(&error), now);
            assert_eq!(
                spend(&mut budget, RequestKind::Accept, Priority::Normal, now),
                now
            );
            let paid = spend(&mut budget, RequestKind::Chat, Priority::Low, now);
            assert_eq!(paid - now, seconds * SECOND);
        }
    }

    #[test]
    fn refused_streams_are_tried_ever_less_often_until_one_opens() {
        let (mut now, kind) = (Instant::now(), RequestKind::GameStream);
        let (mut budget, priority) = (budget("", now), Priority::deadline(20 * SECOND));
        for seconds in [1, 2, 4, 8, 10, 10] {
            budget.record(kind, Some(&limited(None, None)), now);
            let paid = spend(&mut budget, kind, priority, now);
            assert_eq!(paid - now, seconds * SECOND);
            now = paid;
        }
        budget.record(kind, None, now);
        assert_eq!(spend(&mut budget, kind, priority, now), now);
    }

    #[test]
    fn retries_in_an_outage_leave_the_bucket_full_for_its_end() {
        let (mut now, kind) = (Instant::now(), RequestKind::Move);
        let (mut budget, priority) = (budget("", now), Priority::deadline(10 * SECOND));
        for _ in 0..30 {
            now = spend(&mut budget, kind, priority, now);
            budget.record(kind, Some(&Error::Server(502)), now);
        }
        budget.record(kind, None, now);
        assert!((0..14).all(|_| spend(&mut budget, kind, priority, now) == now));
    }

    #[test]
    fn what_can_wait_leaves_a_scramble_its_tokens() {
        let (now, kind) = (Instant::now(), RequestKind::Move);
        let deadline = |seconds| Priority::deadline(seconds * SECOND);
        for (first, second, waits) in [
            (deadline(2), deadline(600), true),
            (deadline(2), Priority::Low, true),
            (deadline(2), deadline(30), false),
            (deadline(20), deadline(600), false),
        ] {
            let mut budget = budget("", now);
            assert!((0..7).all(|_| spend(&mut budget, kind, first, now) == now));
            assert_eq!(spend(&mut budget, kind, second, now) > now, waits);
        }
    }

    #[test]
    fn a_slow_game_beside_a_fast_one_is_not_told_to_hurry() {
        let (now, increment) = (Instant::now(), Duration::ZERO);
        let [fast, slow] =
            [30 * SECOND, 600 * SECOND].map(|limit| TimeControl::Clock { limit, increment });
        let mut budget = budget("", now);
        budget.demand = move_rate(fast) + move_rate(slow);
        let rate = budget.rate_limit(slow, Duration::ZERO, Priority::High, now);
        assert!(rate.unwrap().period < SECOND);
    }

    #[test]
    fn two_games_of_half_a_minute_fit_and_three_do_not_unless_there_is_no_limit() {
        let rate = move_rate(TimeControl::Clock {
            limit: 30 * SECOND,
            increment: Duration::ZERO,
        });
        let now = Instant::now();
        assert!(budget("", now).can_carry(2.0 * rate) && !budget("", now).can_carry(3.0 * rate));
        assert!(budget("lichess.pace_moves = false", now).can_carry(50.0 * rate));
    }
}
