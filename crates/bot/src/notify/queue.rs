//! A bounded queue of messages, posted one at a time and retried with exponential back-off.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use tracing::warn;

use crate::context::SessionContext;
use crate::messages::Action;
use dropmate_lichess::Error;
use dropmate_settings::NotifyEvent;

/// While the receiver is down, the oldest messages beyond this many are dropped.
const MAX_WAITING: usize = 20;
/// Slack takes one message a second.
const SPACING: Duration = Duration::from_secs(1);
const MAX_BACKOFF: Duration = Duration::from_secs(300);

#[derive(Debug, Default)]
pub(crate) struct NotificationQueue {
    waiting: VecDeque<String>,
    sent: Option<String>,
    next_at: Option<Instant>,
    failures: u32,
}

impl NotificationQueue {
    /// Queues a message, if the operator has asked for its kind.
    pub fn push(&mut self, event: NotifyEvent, text: String, cx: &SessionContext) {
        let settings = &cx.settings.notify;
        if settings.url.is_none() || !settings.events.contains(&event) {
            return;
        }
        if self.waiting.len() >= MAX_WAITING {
            self.waiting.pop_front();
        }
        // The bot is about to exit, so this message goes first, and skips any back-off.
        if event == NotifyEvent::Token {
            self.waiting.push_front(text);
            self.next_at = None;
            self.failures = 0;
        } else {
            self.waiting.push_back(text);
        }
    }

    /// Whether an exiting bot has nothing to wait for. It does not wait for a receiver that is down.
    pub fn is_idle(&self) -> bool {
        self.sent.is_none() && (self.waiting.is_empty() || self.failures > 0)
    }

    /// `name` is the bot's, since several may share a receiver.
    pub fn advance(&mut self, name: &str, cx: &mut SessionContext) {
        let Some(url) = cx
            .settings
            .notify
            .url
            .clone()
            .filter(|_| !self.waiting.is_empty())
        else {
            return self.waiting.clear();
        };
        if self.sent.is_none()
            && self.next_at.is_none_or(|at| cx.due(at))
            && let Some(text) = self.waiting.pop_front()
        {
            cx.act(Action::Notify(url, format!("{name}: {text}")));
            self.sent = Some(text);
        }
    }

    pub fn answered(&mut self, outcome: Result<(), Error>, cx: &SessionContext) {
        let Some(text) = self.sent.take() else { return };
        let mut wait = SPACING;
        match outcome {
            Ok(()) => self.failures = 0,
            Err(error @ Error::Server(status)) if status < 500 && ![408, 429].contains(&status) => {
                warn!("notify.url has refused a message: {error}");
                self.failures = 0;
            }
            Err(error) => {
                if self.failures == 0 {
                    warn!("cannot post to notify.url for now: {error}");
                }
                wait = wait
                    .max(cx.timings.command_retry * (1 << self.failures.min(10)))
                    .min(MAX_BACKOFF);
                self.failures += 1;
                if self.waiting.len() < MAX_WAITING {
                    self.waiting.push_front(text);
                }
            }
        }
        self.next_at = Some(cx.now() + wait);
    }
}
