//! Keeps the event stream open, and passes on what it says.

use std::sync::Arc;
use std::time::Instant;

use tokio::sync::{Notify, mpsc};
use tokio::time::{sleep, sleep_until};
use tracing::{info, warn};

use super::login::refusal;
use super::shared::Shared;
use crate::bot::budget::{Priority, RequestKind};
use crate::bot::error::BotError;
use crate::bot::lobby::LobbyInput;
use crate::bot::reconnect::Reconnect;
use crate::lichess::{Client, Error, Event, Stream};

/// Once the token has worked, the bot exits only after this many refusals in a row, since a service
/// manager will not restart it after that exit.
const MAX_REFUSALS: u32 = 3;

pub(super) struct EventStream {
    pub shared: Arc<Shared>,
    pub lobby: mpsc::Sender<LobbyInput>,
    /// Asks for a new stream although this one seems fine.
    pub reopen: Arc<Notify>,
    pub reconnect: Reconnect,
}

/// Why a stream was left.
enum DisconnectReason {
    Refresh,
    Silent,
    Ended,
    Broken(Error),
}

impl EventStream {
    /// Runs until the server refuses the token.
    pub async fn run(mut self) -> BotError {
        let (mut has_worked, mut connected, mut refusals) = (false, false, 0);
        loop {
            let (api, kind) = (&self.shared.api, RequestKind::EventStream);
            api.acquire(kind, Priority::High).await;
            let opened = api.call(kind, Client::events).await;
            let since = Instant::now();
            self.reconnect.attempted(opened.as_ref().err(), since);
            let reason = match opened {
                Ok(stream) => {
                    if !std::mem::replace(&mut connected, true) {
                        info!("connected, and waiting for challenges");
                    }
                    (has_worked, refusals) = (true, 0);
                    self.notify_lobby(LobbyInput::Connected).await;
                    self.read(stream).await
                }
                Err(error) => {
                    let is_token = matches!(error, Error::Unauthorized(_) | Error::Forbidden(_));
                    refusals = if is_token { refusals + 1 } else { 0 };
                    if (!has_worked || refusals == MAX_REFUSALS)
                        && let Some(refusal) = refusal(&error, &self.shared.settings().lichess.url)
                    {
                        return refusal;
                    }
                    DisconnectReason::Broken(error)
                }
            };
            if let Some((cause, error)) = self.explain(&reason) {
                connected = false;
                self.notify_lobby(LobbyInput::Disconnected).await;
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

    async fn read(&self, mut stream: Stream<Event>) -> DisconnectReason {
        let timings = &self.shared.timings;
        let mut heard = Instant::now();
        // Refresh a working stream only when the server's limit on opens allows a new one.
        let affordable = heard + self.reconnect.quota_wait(heard) + timings.event_retry;
        let mut refresh = affordable.max(heard + timings.event_refresh);
        loop {
            let line = tokio::select! {
                biased;
                line = stream.next() => line,
                () = sleep_until((heard + timings.silence).into()) => return DisconnectReason::Silent,
                () = sleep_until(refresh.into()) => return DisconnectReason::Refresh,
                () = self.reopen.notified() => {
                    refresh = affordable;
                    continue;
                }
            };
            match line {
                Some(Ok(line)) => {
                    if let Some(event) = line {
                        // Not by way of the lobby, which may have stopped with this very game.
                        if let Event::GameFinish { game } = &event {
                            self.shared.recorder.finish_announced(game);
                        }
                        self.notify_lobby(LobbyInput::Event(event)).await;
                    }
                    heard = Instant::now();
                }
                Some(Err(error @ Error::Malformed(_))) if heard.elapsed() < timings.silence => {
                    warn!("skipping a line of the event stream: {error}");
                    self.notify_lobby(LobbyInput::EventLost).await;
                }
                Some(Err(error)) => return DisconnectReason::Broken(error),
                None => return DisconnectReason::Ended,
            }
        }
    }

    fn explain<'a>(&self, reason: &'a DisconnectReason) -> Option<(String, Option<&'a Error>)> {
        let silence = self.shared.timings.silence;
        Some(match reason {
            DisconnectReason::Refresh => return None,
            DisconnectReason::Silent => (format!("it said nothing for {silence:?}"), None),
            DisconnectReason::Ended => {
                let cause =
                    "the server closed it, as it does when another program uses the account";
                (cause.to_owned(), None)
            }
            DisconnectReason::Broken(error) => (error.to_string(), Some(error)),
        })
    }

    async fn notify_lobby(&self, input: LobbyInput) {
        self.lobby.send(input).await.ok();
    }
}
