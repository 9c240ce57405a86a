//! What all games know about the way to the server: its lag and its limits.

use std::time::{Duration, Instant};

use super::Timings;
use crate::lichess::Error;

/// Requests that may follow one another at any speed. The server limits all kinds together.
const BURST: u32 = 12;

/// The part of the burst that chat leaves for moves.
const KEPT_FOR_MOVES: u32 = 5;
const LAG_SAMPLES: usize = 9;

/// The lag assumed until one has been measured.
const ASSUMED_LAG: Duration = Duration::from_millis(100);

/// Allows a burst of events, and after that one for each interval.
#[derive(Clone, Copy, Debug)]
pub(super) struct Allowance {
    burst: u32,
    interval: Duration,
    /// When the whole burst will be available again.
    rested: Instant,
}

impl Allowance {
    pub fn new(burst: u32, interval: Duration, now: Instant) -> Self {
        Self {
            burst,
            interval,
            rested: now,
        }
    }

    /// How long until the next event is allowed.
    pub fn wait(&self, now: Instant) -> Duration {
        self.wait_leaving(0, now)
    }

    /// How long until an event leaves `kept` of the burst for others.
    fn wait_leaving(&self, kept: u32, now: Instant) -> Duration {
        let debt = self.rested.saturating_duration_since(now);
        debt.saturating_sub(self.interval * (self.burst - 1 - kept))
    }

    /// Counts an event. One that did not wait leaves a debt of at most one more burst.
    pub fn spend(&mut self, now: Instant) {
        let deepest = now + self.interval * self.burst * 2;
        self.rested = (self.rested.max(now) + self.interval).min(deepest);
    }
}

/// The latest round trips, from sending a move to hearing its echo.
#[derive(Clone, Debug, Default)]
pub(super) struct Lag(Vec<Duration>);

impl Lag {
    pub fn record(&mut self, sample: Duration) {
        if self.0.len() == LAG_SAMPLES {
            self.0.remove(0);
        }
        self.0.push(sample);
    }

    /// The median, which one stalled request does not move.
    pub fn measured(&self) -> Option<Duration> {
        let mut sorted = self.0.clone();
        sorted.sort_unstable();
        sorted.get(sorted.len() / 2).copied()
    }

    pub fn typical(&self) -> Duration {
        self.measured().unwrap_or(ASSUMED_LAG)
    }

    pub fn worst(&self) -> Duration {
        self.0.iter().copied().max().unwrap_or(ASSUMED_LAG)
    }
}

#[derive(Debug)]
pub(super) struct Traffic {
    pub lag: Lag,
    /// Real-time games, which share the allowance of requests.
    pub games: usize,
    /// Nothing optional is sent before this.
    pub paused_until: Instant,
    /// When the connection for moves was last used.
    pub last_move: Instant,
    requests: Allowance,
    default_pause: Duration,
}

impl Traffic {
    pub fn new(timings: &Timings, now: Instant) -> Self {
        Self {
            lag: Lag::default(),
            games: 0,
            paused_until: now,
            last_move: now,
            requests: Allowance::new(BURST, timings.move_interval, now),
            default_pause: timings.rate_limit_pause,
        }
    }

    /// Takes note of a failed request, and returns the pause that it starts, if any. The daily cap
    /// starts none: it concerns only games against bots.
    pub fn failed(&mut self, error: &Error, now: Instant) -> Option<Duration> {
        let Error::RateLimited { wait, .. } = error else {
            return None;
        };
        let pause = (error.daily_cap().is_none()).then(|| wait.unwrap_or(self.default_pause))?;
        self.paused_until = self.paused_until.max(now + pause);
        Some(pause)
    }

    /// Counts a request other than a move.
    pub fn requested(&mut self, now: Instant) {
        self.requests.spend(now);
    }

    /// How long until a line of chat can go out without using up what moves need.
    pub fn chat_wait(&self, now: Instant) -> Duration {
        self.requests.wait_leaving(KEPT_FOR_MOVES, now)
    }

    pub fn moved(&mut self, now: Instant) {
        self.requests.spend(now);
        self.last_move = now;
    }

    /// How far apart the moves of one game should be: zero until the burst is used up. The gap
    /// counts from that game's own last move, so a busy game never holds up a quiet one.
    pub fn move_gap(&self, now: Instant) -> Duration {
        if self.requests.wait(now).is_zero() {
            Duration::ZERO
        } else {
            self.requests.interval * self.games.max(1) as u32
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: Duration = Duration::from_millis(1);

    fn limited(wait: Option<u64>, key: Option<&str>) -> Error {
        Error::RateLimited {
            message: String::new(),
            wait: wait.map(Duration::from_secs),
            key: key.map(str::to_owned),
        }
    }

    #[test]
    fn a_429_pauses_for_a_minute_or_as_long_as_it_says() {
        let now = Instant::now();
        for (error, seconds) in [
            (limited(None, None), 60),
            (limited(Some(5), None), 5),
            (limited(Some(9000), Some("bot.vsBot.day")), 0),
            (Error::Server(503), 0),
        ] {
            let mut traffic = Traffic::new(&Timings::default(), now);
            traffic.failed(&error, now);
            assert_eq!(traffic.paused_until - now, Duration::from_secs(seconds));
        }
    }

    #[test]
    fn instant_moves_stay_under_180_a_minute() {
        let start = Instant::now();
        let (mut traffic, mut now, mut moves) =
            (Traffic::new(&Timings::default(), start), start, 0);
        while now < start + 60_000 * MS {
            assert!(moves >= BURST || now == start, "the burst must not wait");
            traffic.moved(now);
            moves += 1;
            now += traffic.move_gap(now);
        }
        assert!((140..=165).contains(&moves), "{moves}");
        assert_eq!(traffic.move_gap(now + 5000 * MS), Duration::ZERO);
    }

    #[test]
    fn all_requests_share_one_allowance_and_chat_gives_way_first() {
        let now = Instant::now();
        let mut traffic = Traffic::new(&Timings::default(), now);
        while traffic.chat_wait(now).is_zero() {
            traffic.requested(now);
        }
        for _ in 0..KEPT_FOR_MOVES {
            assert_eq!(traffic.move_gap(now), Duration::ZERO);
            traffic.moved(now);
        }
        assert_eq!(traffic.move_gap(now), 400 * MS);
    }

    #[test]
    fn lag_follows_a_change_but_not_a_spike() {
        let mut lag = Lag::default();
        [20, 20, 900].into_iter().for_each(|ms| lag.record(ms * MS));
        assert_eq!((lag.typical(), lag.worst()), (20 * MS, 900 * MS));
        (0..LAG_SAMPLES).for_each(|_| lag.record(150 * MS));
        assert_eq!((lag.typical(), lag.worst()), (150 * MS, 150 * MS));
    }
}
