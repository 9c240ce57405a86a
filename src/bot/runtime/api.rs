//! The Lichess client behind the request budget. Every request of the bot goes through here.

use std::panic::AssertUnwindSafe;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Instant, SystemTime};

use futures::FutureExt;
use tokio::sync::Notify;
use tracing::warn;

use super::timer;
use crate::bot::alarm::Alarm;
use crate::bot::budget::{Priority, RequestKind};
use crate::bot::network::Network;
use crate::bot::view::Publisher;
use crate::lichess::{Client, Error};

pub(super) struct Api {
    client: Client,
    network: Mutex<Network>,
    publisher: Publisher,
    /// Signals each 401, whichever request got it.
    pub unauthorized: Notify,
}

impl Api {
    pub fn new(client: Client, network: Network, publisher: Publisher) -> Self {
        Self {
            client,
            network: Mutex::new(network),
            publisher,
            unauthorized: Notify::new(),
        }
    }

    pub fn server_time(&self) -> SystemTime {
        self.client.server_time()
    }

    /// Held for one step of a state machine at most, and never across an `await`.
    pub fn network(&self) -> MutexGuard<'_, Network> {
        self.network.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits for a token from the request budget. The state machines take theirs before they act.
    pub async fn acquire(&self, kind: RequestKind, priority: Priority) {
        loop {
            let mut alarm = Alarm::new(Instant::now());
            if self.network().budget.try_spend(kind, priority, &mut alarm) {
                return;
            }
            timer::sleep(alarm.wake).await;
        }
    }

    /// Sends a request that already has its token, and reports the result to the budget. A panic
    /// becomes an error, so the caller always gets a reply.
    pub async fn call<'a, T, F>(
        &'a self,
        kind: RequestKind,
        request: impl FnOnce(&'a Client) -> F,
    ) -> Result<T, Error>
    where
        F: Future<Output = Result<T, Error>>,
    {
        let reply = AssertUnwindSafe(async { request(&self.client).await }).catch_unwind();
        let panicked = |_| Err(Error::Interrupted("an internal error".to_owned()));
        let result = reply.await.unwrap_or_else(panicked);
        let backoff = (self.network().budget).record(kind, result.as_ref().err(), Instant::now());
        if let Some(wait) = backoff {
            warn!(
                "rate limited: {kind:?} requests wait for up to {:.1} s",
                wait.as_secs_f64()
            );
        }
        if matches!(result, Err(Error::RateLimited { .. })) {
            self.publisher.update(|all| all.counters.rate_limited += 1);
        }
        if matches!(result, Err(Error::Unauthorized(_))) {
            self.unauthorized.notify_one();
        }
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bot::timings::Timings;
    use crate::lichess::Token;
    use crate::settings::Settings;

    #[tokio::test]
    async fn a_request_that_panics_is_answered_with_an_error_that_is_retried() {
        let client = Client::new("http://127.0.0.1:1", Token::new("lip_secret").unwrap()).unwrap();
        let network = Network::new(
            &Settings::with("").lichess,
            Timings::default(),
            Instant::now(),
        );
        let api = Api::new(client, network, Publisher::default());
        let reply: Result<(), _> = api
            .call(RequestKind::Accept, |_| async { panic!("a bug") })
            .await;
        assert!(reply.unwrap_err().is_transient());
    }
}
