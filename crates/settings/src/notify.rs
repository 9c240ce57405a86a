//! The `[notify]` section. Whoever knows a webhook's URL can post to it, and can read an ntfy topic,
//! so the URL is treated like the token.

use std::fmt;
use std::path::PathBuf;

use serde::Deserialize;

use super::address::is_unencrypted;
use super::values::Values;

pub(super) const URL: &str = "notify.url";

#[derive(Clone, Debug, Deserialize)]
pub struct NotifySettings {
    #[serde(skip)]
    pub url: Option<WebhookUrl>,
    /// The settings file, if it holds the URL.
    #[serde(skip)]
    pub settings_file: Option<PathBuf>,
    pub allow_plain_http: bool,
    pub events: Vec<NotifyEvent>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NotifyEvent {
    LossOnTime,
    Token,
    Offline,
    Archive,
    LosingStreak,
    Arena,
    Daily,
}

impl NotifyEvent {
    pub(super) const NAMES: [&str; 7] = [
        "loss_on_time",
        "token",
        "offline",
        "archive",
        "losing_streak",
        "arena",
        "daily",
    ];
}

/// An http or https URL. It has no `Display`, and its `Debug` hides it.
#[derive(Clone, PartialEq, Eq)]
pub struct WebhookUrl(String);

impl WebhookUrl {
    pub fn secret(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for WebhookUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("WebhookUrl(<hidden>)")
    }
}

impl NotifySettings {
    /// Takes the URL out of `values`, leaving `<hidden>`.
    pub(super) fn take_url(&mut self, values: &mut Values) {
        self.settings_file = (values.sources.file.clone()).filter(|_| values.has_text_in_file(URL));
        let url = values.text(URL);
        if url.is_empty() {
            return;
        }
        values.by_key[URL] = "<hidden>".into();
        if is_unencrypted(&url) && !self.allow_plain_http {
            let message = "would travel unencrypted; use https or, on a network that you trust, set \
                           notify.allow_plain_http = true";
            values.reject(URL, message);
        }
        self.url = Some(WebhookUrl(url));
    }
}
