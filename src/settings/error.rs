//! Faults in the settings, worded so that the operator can fix them and paste them safely.

use std::fmt;

/// Reading gives up beyond this many faults: more would bury the first, and take long to word.
pub(super) const MAX_SHOWN: usize = 20;
/// The letters and digits after a personal token's `lip_`.
const TOKEN_RUN: usize = 20;
/// A run this long is not repeated, since it may be most of a token.
const SECRET_RUN: usize = 16;

/// Everything that is wrong with the settings, one fault a line. It never holds the token.
#[derive(Debug)]
pub struct SettingsError(pub(super) Vec<Fault>);

#[derive(Debug, PartialEq)]
pub(super) struct Fault {
    origin: String,
    key: String,
    problem: String,
}

impl Fault {
    /// `origin` is a file or variable; `key` is empty for a fault of the whole file.
    pub(super) fn new(origin: impl Into<String>, key: &str, problem: impl Into<String>) -> Self {
        Fault {
            origin: origin.into(),
            key: key.to_owned(),
            problem: problem.into(),
        }
    }
}

impl From<Fault> for SettingsError {
    fn from(fault: Fault) -> Self {
        SettingsError(vec![fault])
    }
}

impl fmt::Display for SettingsError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, fault) in self.0.iter().take(MAX_SHOWN).enumerate() {
            let newline = if index == 0 { "" } else { "\n" };
            write!(f, "{newline}{}: ", fault.origin)?;
            if !fault.key.is_empty() {
                write!(f, "{}: ", fault.key)?;
            }
            f.write_str(&fault.problem)?;
        }
        if self.0.len() > MAX_SHOWN {
            f.write_str("\nand more")?;
        }
        Ok(())
    }
}

impl std::error::Error for SettingsError {}

/// Whether `text` holds something shaped like a token, as when one is pasted in the wrong place.
pub(super) fn may_be_secret(text: &str) -> bool {
    let mut runs = text.split(|c: char| !c.is_ascii_alphanumeric());
    text.to_ascii_lowercase().starts_with("lip_") || runs.any(|run| run.len() >= SECRET_RUN)
}

/// Whether `text` holds what can only be a Lichess token.
pub(crate) fn holds_token(text: &str) -> bool {
    let run = |rest: &str| rest.bytes().take_while(u8::is_ascii_alphanumeric).count();
    text.split("lip_")
        .skip(1)
        .any(|rest| run(rest) >= TOKEN_RUN)
}

/// The operator's own text, made fit to repeat in a message.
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

/// The candidate that `typed` most resembles.
pub(super) fn nearest<'a>(typed: &str, candidates: impl Iterator<Item = &'a str>) -> &'a str {
    let typed: String = typed.to_lowercase().chars().take(80).collect();
    let likeness = |name: &str| strsim::normalized_damerau_levenshtein(&typed, name);
    candidates
        .min_by(|a, b| likeness(b).total_cmp(&likeness(a)))
        .unwrap_or_default()
}
