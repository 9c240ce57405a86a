//! The time of day by the server, which dates every game. The machine's own may be far off.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

/// The machine's clock is trusted within this of the server's, since a `Date` header has whole
/// seconds and may be delayed.
const TOLERANCE: Duration = Duration::from_secs(30);

/// The last `Date` header, and when it came.
#[derive(Debug, Default)]
pub(super) struct ServerClock(Mutex<Option<(SystemTime, Instant)>>);

impl ServerClock {
    pub fn set(&self, date_header: &str) {
        if let Ok(date) = httpdate::parse_http_date(date_header) {
            *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some((date, Instant::now()));
        }
    }

    /// The machine's time if the server agrees with it or has given none, and else the server's.
    pub fn now(&self) -> SystemTime {
        let ours = SystemTime::now();
        let last = *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        last.map(|(date, at)| date + at.elapsed())
            .filter(|&theirs| ours.max(theirs) > ours.min(theirs) + TOLERANCE)
            .unwrap_or(ours)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_that_is_far_from_ours_replaces_it_and_an_unreadable_one_does_not() {
        let clock = ServerClock::default();
        clock.set("Sun, 09 Sep 2001 01:46:40 GMT");
        clock.set("yesterday");
        let seconds = clock.now().duration_since(SystemTime::UNIX_EPOCH).unwrap();
        assert_eq!(seconds.as_secs() / 1000, 1_000_000);
    }
}
