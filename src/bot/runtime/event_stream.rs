//! Keeps the event stream open, and passes on what it says.

use std::sync::Arc;
use std::time::Instant;

use tokio::sync::{Notify, mpsc};
use tokio::time::{sleep, sleep_until};
use tracing::{info, warn};

use super::Shared;
use super::login::refusal;
use super::reconnect::Reconnect;
use crate::bot::BotError;
use crate::bot::lobby::Input;
use crate::lichess::{Error, Event, Stream};

/// A service manager does not restart a bot whose token is refused, so once the token has worked it
/// takes this many refusals in a row.
const MAX_REFUSALS: u32 = 3;

pub(super) struct Events {
    pub shared: Arc<Shared>,
    pub lobby: mpsc::Sender<Input>,
    /// Asks for a new stream although this one seems fine.
    pub reopen: Arc<Notify>,
    pub reconnect: Reconnect,
}

/// Why a stream was left.
enum Parting {
    Refresh,
    Silent,
    Ended,
    Broken(Error),
}

impl Events {
    /// Runs until the server refuses the token.
    pub async fn run(mut self) -> BotError {
        let (mut has_worked, mut connected, mut refusals) = (false, false, 0);
        loop {
            let opened = self.shared.observe(self.shared.client.events().await);
            let since = Instant::now();
            self.reconnect.attempted(opened.as_ref().err(), since);
            let parting = match opened {
                Ok(stream) => {
                    if !std::mem::replace(&mut connected, true) {
                        info!("connected, and waiting for challenges");
                    }
                    (has_worked, refusals) = (true, 0);
                    self.tell(Input::Connected).await;
                    self.read(stream).await
                }
                Err(error) => {
                    let is_token = matches!(error, Error::Unauthorized(_) | Error::Forbidden(_));
                    refusals = if is_token { refusals + 1 } else { 0 };
                    if (!has_worked || refusals == MAX_REFUSALS)
                        && let Some(refusal) = refusal(&error, &self.shared.settings())
                    {
                        return refusal;
                    }
                    Parting::Broken(error)
                }
            };
            if let Some((cause, error)) = self.explain(&parting) {
                connected = false;
                self.tell(Input::Disconnected).await;
                let wait = self.reconnect.wait(since.elapsed(), error, Instant::now());
                warn!(
                    "no event stream ({cause}); trying again in {:.1} s",
                    wait.as_secs_f64()
                );
                sleep(wait).await;
            }
            self.shared
                .publisher
                .update(|all| all.counters.event_reconnects += 1);
        }
    }

    async fn read(&self, mut stream: Stream<Event>) -> Parting {
        let timings = &self.shared.timings;
        let mut heard = Instant::now();
        // A working stream is given up only when the budget has room for the next.
        let affordable = heard + self.reconnect.budget_wait(heard) + timings.event_retry;
        let mut refresh = affordable.max(heard + timings.event_refresh);
        loop {
            let line = tokio::select! {
                biased;
                line = stream.next() => line,
                () = sleep_until((heard + timings.silence).into()) => return Parting::Silent,
                () = sleep_until(refresh.into()) => return Parting::Refresh,
                () = self.reopen.notified() => {
                    refresh = affordable;
                    continue;
                }
            };
            match line {
                Some(Ok(line)) => {
                    if let Some(event) = line {
                        self.tell(Input::Event(event)).await;
                    }
                    heard = Instant::now();
                }
                Some(Err(error @ Error::Malformed(_))) if heard.elapsed() < timings.silence => {
                    warn!("skipping a line of the event stream: {error}");
                    self.tell(Input::EventLost).await;
                }
                Some(Err(error)) => return Parting::Broken(error),
                None => return Parting::Ended,
            }
        }
    }

    fn explain<'a>(&self, parting: &'a Parting) -> Option<(String, Option<&'a Error>)> {
        let silence = self.shared.timings.silence;
        Some(match parting {
            Parting::Refresh => return None,
            Parting::Silent => (format!("it said nothing for {silence:?}"), None),
            Parting::Ended => {
                let cause =
                    "the server closed it, as it does when another program uses the account";
                (cause.to_owned(), None)
            }
            Parting::Broken(error) => (error.to_string(), Some(error)),
        })
    }

    async fn tell(&self, input: Input) {
        self.lobby.send(input).await.ok();
    }
}
