//! Waiting for a state machine's alarm.

use std::time::Instant;

/// Sleeps until `wake`, or for ever.
pub(super) async fn sleep(wake: Option<Instant>) {
    match wake {
        Some(wake) => tokio::time::sleep_until(wake.into()).await,
        None => std::future::pending().await,
    }
}
