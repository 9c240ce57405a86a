//! `dropmate join --stay`: asking an arena for a pairing, again and again.

use crate::lichess::Error;
use std::time::Duration;

/// A request to be paired lasts a minute.
const INTERVAL: Duration = Duration::from_secs(55);
const AFTER_A_429: Duration = Duration::from_secs(60);

/// Repeats `ask` until it fails for good, and returns that error.
///
/// Once the bot has been seen, nothing is asked while it takes no games. A stopping bot leaves its
/// arena, and joining again would keep it from ever stopping, or cost it games after it has.
pub(super) async fn keep_asking<A, T, S>(
    mut ask: impl FnMut() -> A,
    mut bot_was_seen: bool,
    mut takes_games: impl FnMut() -> T,
    mut sleep: impl FnMut(Duration) -> S,
) -> Error
where
    A: Future<Output = Result<(), Error>>,
    T: Future<Output = bool>,
    S: Future<Output = ()>,
{
    let mut pause = INTERVAL;
    loop {
        sleep(std::mem::replace(&mut pause, INTERVAL)).await;
        let is_ready = takes_games().await;
        bot_was_seen |= is_ready;
        if bot_was_seen && !is_ready {
            remark!("The bot takes no games now, so no pairing is asked for.");
            continue;
        }
        match ask().await {
            Ok(()) => {}
            Err(error) if !error.is_transient() => return error,
            Err(error) => {
                remark!("warning: {error}; asking again later.");
                if let Error::RateLimited { wait, .. } = error {
                    pause = wait.unwrap_or_default().max(AFTER_A_429);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use futures::FutureExt;
    use std::cell::Cell;
    use std::future::ready;

    fn over() -> Error {
        let (message, limit) = ("over".to_owned(), None);
        Error::Refused { message, limit }
    }

    /// The seconds at which it asks, given the replies before the arena's end and what each look
    /// at the bot shows.
    fn times(replies: &[Result<(), Error>], seen: bool, looks: &[bool]) -> Vec<u64> {
        let (now, mut times) = (Cell::new(0), Vec::new());
        let (mut replies, mut looks) = (replies.iter().cloned(), looks.iter().copied());
        let ask = || {
            times.push(now.get());
            ready(replies.next().unwrap_or(Err(over())))
        };
        let look = || ready(looks.next().expect("it ends with the arena"));
        let sleep = |time: Duration| {
            now.set(now.get() + time.as_secs());
            ready(())
        };
        let end = keep_asking(ask, seen, look, sleep).now_or_never();
        assert_eq!(end, Some(over()));
        times
    }

    #[test]
    fn it_outlasts_faults_and_rate_limits_until_the_arena_refuses() {
        let limited = |seconds: Option<u64>| {
            Err(Error::RateLimited {
                message: String::new(),
                wait: seconds.map(Duration::from_secs),
                key: None,
            })
        };
        let replies = [
            Ok(()),
            Err(Error::Server(502)),
            limited(None),
            limited(Some(300)),
            Ok(()),
        ];
        let asked = times(&replies, true, &[true; 6]);
        assert_eq!(asked, [55, 110, 165, 225, 525, 580]);
    }

    #[test]
    fn it_waits_for_a_bot_that_has_gone_but_not_for_one_that_was_never_seen() {
        assert_eq!(times(&[], true, &[false, false, true]), [165]);
        let looks = [false, true, false, true];
        assert_eq!(times(&[Ok(()), Ok(())], false, &looks), [55, 110, 220]);
    }
}
