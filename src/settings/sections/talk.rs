//! What the bot says.

use crate::settings::reader::Reader;

/// `[greeting]`; an empty line is not sent.
#[derive(Clone, Debug)]
pub struct GreetingSettings {
    pub hello: String,
    pub goodbye: String,
    pub hello_spectators: String,
    pub goodbye_spectators: String,
}

impl GreetingSettings {
    pub(in crate::settings) fn read(r: &mut Reader) -> Self {
        GreetingSettings {
            hello: r.parsed("greeting.hello", greeting),
            goodbye: r.parsed("greeting.goodbye", greeting),
            hello_spectators: r.parsed("greeting.hello_spectators", greeting),
            goodbye_spectators: r.parsed("greeting.goodbye_spectators", greeting),
        }
    }
}

/// Refuses what Lichess would refuse or drop without a word.
fn greeting(text: &str) -> Result<String, String> {
    let bare = text.replace("{me}", "").replace("{opponent}", "");
    let lower = text.to_lowercase();
    let ends_a_name = |suffix| {
        lower.match_indices(suffix).any(|(at, found): (_, &str)| {
            lower[..at].ends_with(char::is_alphanumeric)
                && !lower[at + found.len()..].starts_with(char::is_alphanumeric)
        })
    };
    if text.encode_utf16().count() > 140 {
        Err("is longer than the 140 characters that a chat line holds".into())
    } else if bare.contains('{') && bare.contains('}') {
        Err("has an unknown placeholder; use {me} or {opponent}".into())
    } else if lower.contains("://") || [".com", ".org", ".edu"].into_iter().any(ends_a_name) {
        Err("holds a link, and Lichess drops a bot's chat lines that do".into())
    } else {
        Ok(text.to_owned())
    }
}

/// `[chat]`
#[derive(Clone, Copy, Debug)]
pub struct ChatSettings {
    pub commands: bool,
    pub turning_point: bool,
}

impl ChatSettings {
    pub(in crate::settings) fn read(r: &mut Reader) -> Self {
        ChatSettings {
            commands: r.flag("chat.commands"),
            turning_point: r.flag("chat.turning_point"),
        }
    }
}
