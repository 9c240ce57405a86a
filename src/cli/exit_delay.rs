//! `run --setup-error-delay`: a back-off for supervisors that cannot tell exit code 78 from a crash.

use super::failure::Failure;
use super::signals::SignalListener;
use std::time::Duration;

/// Runs `command`, and holds back a setup error for `seconds` or until a signal comes.
pub(super) async fn after_setup_error(
    seconds: u32,
    command: impl Future<Output = Result<(), Failure>>,
) -> Result<(), Failure> {
    if seconds == 0 {
        return command.await;
    }
    // Listening from the start, so that a stop which came before the error ends the wait too.
    let mut signals = SignalListener::listen()?;
    match command.await {
        Err(failure) if failure.is_setup() => {
            let failure = failure.printed();
            say_err!("exiting in {seconds} s (--setup-error-delay), or at the next signal");
            let delay = Duration::from_secs(seconds.into());
            tokio::time::timeout(delay, signals.next()).await.ok();
            Err(failure)
        }
        outcome => outcome,
    }
}
