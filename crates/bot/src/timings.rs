//! Every wait of the bot, in one place, so that tests can shorten them.

use std::time::Duration;

/// Time-outs and back-offs. Waits inside a game also shrink with its clock.
#[derive(Clone, Copy, Debug)]
pub struct Timings {
    /// A stream that says nothing for this long is reopened. Keep-alives come every 7 s.
    pub silence: Duration,
    /// The limit for any request that is not part of a running game.
    pub request_timeout: Duration,
    /// The first and the longest wait before the event stream is tried again.
    pub event_retry: Duration,
    pub event_retry_max: Duration,
    /// After an initial burst, the least time between two opens of the event stream.
    pub event_open_interval: Duration,
    /// Even a healthy event stream is reopened this often, to recover challenges that it dropped.
    pub event_refresh: Duration,
    /// How often the server's list of our games is compared with ours. It is an idle bot's only
    /// request, and so also bounds how long a revoked token goes unnoticed.
    pub reconcile: Duration,
    /// How long an accepted challenge may go without a game before the game list is requested, and
    /// a finished game without its rating change before it is archived.
    pub start_wait: Duration,
    /// How long a challenge that does not become a game holds its slot.
    pub reservation: Duration,
    /// The wait before a failed accept, decline, abort or claim is repeated.
    pub command_retry: Duration,
    /// The longest back-off after a 429 that states no wait.
    pub rate_limit_pause: Duration,
    /// The longest wait for the reply to a move, or for a game stream to open, unless the lag asks
    /// for more.
    pub game_timeout: Duration,
    /// The longest wait for the echo of a move before the game's stream is reopened.
    pub echo_wait: Duration,
    /// The first and the longest wait between retries inside a game.
    pub game_retry: Duration,
    pub game_retry_max: Duration,
    /// How long nothing is sent in a game in which nobody has moved.
    pub first_move_wait: Duration,
    /// Overrides `game.abort_time`, and twice this overrides `game.abort_time_human`.
    pub no_show: Option<Duration>,
    /// How long after its clocks must have run out a game gives up its slot.
    pub overdue: Duration,
    /// Whether `lichess.requests_per_minute` applies.
    pub request_limit: bool,
    /// Keep-alive: the interval between pings on an idle move connection while a real-time game
    /// runs.
    pub keep_warm: Duration,
    /// How long a stopping bot waits for declines, chat and the archive. It waits ten times as long
    /// for cancels, aborts and withdrawals.
    pub shutdown_grace: Duration,
}

impl Default for Timings {
    fn default() -> Self {
        let (millis, seconds) = (Duration::from_millis, Duration::from_secs);
        Self {
            silence: seconds(16),
            request_timeout: seconds(10),
            event_retry: seconds(1),
            event_retry_max: seconds(30),
            event_open_interval: seconds(33),
            event_refresh: seconds(20 * 60),
            reconcile: seconds(45),
            start_wait: seconds(2),
            reservation: seconds(28),
            command_retry: seconds(2),
            rate_limit_pause: seconds(60),
            game_timeout: seconds(3),
            echo_wait: seconds(2),
            game_retry: millis(100),
            game_retry_max: seconds(5),
            first_move_wait: seconds(1),
            no_show: None,
            overdue: seconds(30),
            request_limit: true,
            keep_warm: seconds(25),
            shutdown_grace: seconds(3),
        }
    }
}

impl Timings {
    /// The longest first time-out in a game while the lag is unknown. It lets a link with a round trip
    /// of 2 s make a new connection.
    pub(super) fn unmeasured_timeout(&self) -> Duration {
        self.game_timeout * 5 / 2
    }

    /// Adaptive time-out for a request that a game waits for. The first time-out shrinks with
    /// `slack`, the time until we would lose on time. Later ones grow with `failures`, since the
    /// link may be slower than measured.
    pub(super) fn adaptive_timeout(&self, failures: u32, slack: Duration) -> Duration {
        match failures {
            0 => self.game_timeout.min(slack / 3),
            _ => self.game_timeout * (1 + failures.min(6)) / 2,
        }
    }

    /// For a server on loopback that sends a keep-alive at least every half second, and does not
    /// limit requests or opens.
    #[cfg(feature = "test-support")]
    pub fn quick() -> Self {
        let (millis, seconds) = (Duration::from_millis, Duration::from_secs);
        Self {
            silence: seconds(2),
            request_timeout: seconds(2),
            event_retry: millis(50),
            event_retry_max: millis(400),
            event_open_interval: Duration::ZERO,
            reconcile: seconds(2),
            start_wait: millis(400),
            reservation: seconds(3),
            command_retry: millis(200),
            rate_limit_pause: seconds(1),
            game_timeout: seconds(1),
            echo_wait: millis(500),
            game_retry: millis(20),
            game_retry_max: millis(400),
            first_move_wait: Duration::ZERO,
            no_show: Some(seconds(2)),
            overdue: seconds(2),
            request_limit: false,
            ..Self::default()
        }
    }
}
