//! Errors in the settings, worded so that the operator can fix them and paste them safely.

use std::fmt;

/// The most errors that are shown. More would bury the first, and each hint takes time to compute.
pub(super) const MAX_SHOWN: usize = 20;
/// The letters and digits after a personal token's `lip_`.
const TOKEN_LENGTH: usize = 20;
/// This many letters and digits in a row are never quoted, since they may be most of a token.
const SECRET_LENGTH: usize = 16;

/// Everything that is wrong with the settings, one problem a line. It never holds the token.
#[derive(Debug)]
pub struct SettingsError(pub(super) Vec<InvalidSetting>);

#[derive(Debug, PartialEq)]
pub(super) struct InvalidSetting {
    key: String,
    line: String,
}

impl InvalidSetting {
    /// `origin` is a file or variable; `key` is empty if the problem is not with one key.
    pub fn new(origin: &str, key: &str, message: impl Into<String>) -> Self {
        let separator = if key.is_empty() { "" } else { ": " };
        let line = format!("{origin}: {key}{separator}{}", message.into());
        let key = key.to_owned();
        InvalidSetting { key, line }
    }
}

/// Collects problems, each of them once.
#[derive(Default)]
pub(super) struct InvalidSettings(Vec<InvalidSetting>);

impl InvalidSettings {
    pub fn add(&mut self, origin: &str, key: &str, message: impl Into<String>) {
        let problem = InvalidSetting::new(origin, key, message);
        if !self.0.contains(&problem) {
            self.0.push(problem);
        }
    }

    pub fn is_full(&self) -> bool {
        self.0.len() > MAX_SHOWN
    }

    pub fn names(&self, key: &str) -> bool {
        self.0.iter().any(|problem| problem.key == key)
    }

    pub fn into_result(self) -> Result<(), SettingsError> {
        (self.0.is_empty().then_some(())).ok_or(SettingsError(self.0))
    }
}

impl From<InvalidSetting> for SettingsError {
    fn from(problem: InvalidSetting) -> Self {
        SettingsError(vec![problem])
    }
}

impl fmt::Display for SettingsError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = self.0.iter().take(MAX_SHOWN).map(|problem| &*problem.line);
        let more = (self.0.len() > MAX_SHOWN).then_some("and more");
        f.write_str(&Vec::from_iter(shown.chain(more)).join("\n"))
    }
}

impl std::error::Error for SettingsError {}

/// Whether `text` holds something shaped like a token, as when one is pasted in the wrong place.
pub(super) fn may_be_secret(text: &str) -> bool {
    let mut runs = text.split(|c: char| !c.is_ascii_alphanumeric());
    text.to_ascii_lowercase().starts_with("lip_") || runs.any(|run| run.len() >= SECRET_LENGTH)
}

/// Whether `text` holds what can only be a Lichess token.
pub fn holds_token(text: &str) -> bool {
    let run = |rest: &str| rest.bytes().take_while(u8::is_ascii_alphanumeric).count();
    text.split("lip_")
        .skip(1)
        .any(|rest| run(rest) >= TOKEN_LENGTH)
}

/// The operator's text for quoting in a message: redacted, escaped and truncated.
pub(super) fn echo(text: &str) -> String {
    if may_be_secret(text) {
        return "<hidden>".into();
    }
    let mut shown = String::new();
    for (index, c) in text.chars().enumerate() {
        match c {
            _ if index == 60 => return shown + "...",
            c if c.is_control() => shown.extend(c.escape_default()),
            c => shown.push(c),
        }
    }
    shown
}
