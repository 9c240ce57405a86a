//! Keeps the event stream open, and turns what it says into the lobby's inputs.

use std::time::Instant;

use tracing::{info, warn};

use crate::budget::Priority;
use crate::context::{Caller, SessionContext};
use crate::error::BotError;
use crate::lobby::LobbyInput;
use crate::messages::CallId;
use crate::reconnect::Reconnect;
use dropmate_lichess::{Error, Request, StreamItem};

/// Once the token has worked, the bot exits only after this many refusals in a row, since a service
/// manager will not restart it after that exit.
const MAX_REFUSALS: u32 = 3;

#[derive(Clone, Copy, Debug)]
enum State {
    /// To be opened at this moment.
    Due(Instant),
    Opening,
    Open {
        call: CallId,
        since: Instant,
        heard: Instant,
        /// From when the server's limit on opens allows a new stream.
        affordable_at: Instant,
        refresh_at: Instant,
    },
}

#[derive(Debug)]
pub(super) struct EventStream {
    state: State,
    reconnect: Reconnect,
    has_tried: bool,
    has_worked: bool,
    /// `None` while the stream counts as connected, which it does during a planned reopen too.
    offline_since: Option<Instant>,
    refusals: u32,
}

impl EventStream {
    pub fn new(cx: &mut SessionContext) -> Self {
        Self {
            state: State::Due(cx.now()),
            reconnect: Reconnect::new(cx.timings, cx.rng.fork(), cx.now()),
            has_tried: false,
            has_worked: false,
            offline_since: Some(cx.now()),
            refusals: 0,
        }
    }

    /// While the stream is down: when its last line arrived, or else when the bot started.
    pub fn offline_since(&self) -> Option<Instant> {
        self.offline_since
    }

    /// Schedules a reopen of a healthy stream, for as soon as the quota of opens allows.
    pub fn reopen(&mut self) {
        if let State::Open {
            affordable_at,
            refresh_at,
            ..
        } = &mut self.state
        {
            *refresh_at = *affordable_at;
        }
    }

    pub fn advance(&mut self, cx: &mut SessionContext) -> Option<LobbyInput> {
        if let State::Open {
            call,
            heard,
            refresh_at,
            ..
        } = self.state
        {
            let silence = cx.timings.silence;
            if cx.due(heard + silence) {
                return Some(self.lose(&format!("it said nothing for {silence:?}"), None, cx));
            } else if cx.due(refresh_at) {
                cx.close(call);
                self.state = State::Due(cx.now());
            }
        }
        if matches!(self.state, State::Due(at) if cx.due(at))
            && (cx.try_send(Caller::EventStream, Request::EventStream, Priority::High)).is_some()
        {
            self.state = State::Opening;
            cx.counters.event_reconnects += u64::from(std::mem::replace(&mut self.has_tried, true));
        }
        None
    }

    /// # Errors
    /// If no retry can open the stream.
    pub fn replied(
        &mut self,
        call: CallId,
        error: Option<Error>,
        cx: &mut SessionContext,
    ) -> Result<LobbyInput, BotError> {
        let now = cx.now();
        self.reconnect.attempted(error.as_ref(), now);
        if let Some(error) = error {
            let is_token = matches!(error, Error::Unauthorized(_) | Error::Forbidden(_));
            self.refusals = if is_token { self.refusals + 1 } else { 0 };
            return BotError::refusal(&error, &cx.settings.lichess.url)
                .filter(|_| !self.has_worked || self.refusals == MAX_REFUSALS)
                .map_or_else(|| Ok(self.lose(&error.to_string(), Some(&error), cx)), Err);
        }
        if self.offline_since.take().is_some() {
            info!("connected, and waiting for challenges");
        }
        self.has_worked = true;
        self.refusals = 0;
        let affordable_at = now + self.reconnect.quota_wait(now) + cx.timings.event_retry;
        self.state = State::Open {
            call,
            since: now,
            heard: now,
            affordable_at,
            refresh_at: affordable_at.max(now + cx.timings.event_refresh),
        };
        Ok(LobbyInput::Connected)
    }

    pub fn read(&mut self, item: StreamItem, cx: &mut SessionContext) -> Option<LobbyInput> {
        let State::Open { heard, .. } = &mut self.state else {
            return None;
        };
        match item {
            StreamItem::Event(event) => {
                *heard = cx.now();
                Some(LobbyInput::Event(*event))
            }
            StreamItem::KeepAlive | StreamItem::Game(_) => {
                *heard = cx.now();
                None
            }
            // An unreadable line does not reset the silence timer, so a stream of nothing else is
            // reopened.
            StreamItem::Unreadable(error) => {
                warn!("skipping a line of the event stream: {error}");
                Some(LobbyInput::EventLost)
            }
            StreamItem::End(Some(error)) => Some(self.lose(&error.to_string(), Some(&error), cx)),
            StreamItem::End(None) => {
                let cause =
                    "the server closed it, as it does when another program uses the account";
                Some(self.lose(cause, None, cx))
            }
        }
    }

    fn lose(&mut self, cause: &str, error: Option<&Error>, cx: &mut SessionContext) -> LobbyInput {
        let (mut opened, mut last_heard) = (cx.now(), cx.now());
        if let State::Open {
            call, since, heard, ..
        } = self.state
        {
            cx.close(call);
            (opened, last_heard) = (since, heard);
        }
        let wait = self.reconnect.wait(cx.now() - opened, error, cx.now());
        warn!(
            "no event stream ({cause}); trying again in {:.1} s",
            wait.as_secs_f64()
        );
        self.state = State::Due(cx.now() + wait);
        self.offline_since.get_or_insert(last_heard);
        LobbyInput::Disconnected
    }
}
