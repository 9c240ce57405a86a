//! The help that tells an operator how to get the bot listed. The API cannot set a biography.

/// A biography to paste.
pub const BIOGRAPHY: &str = "I play crazyhouse. Challenge me, and type !help in the chat.";

/// The page on which an account's biography is set.
pub fn profile_link(site: &str) -> String {
    format!("{site}/account/profile")
}

/// The advice to write a biography. It is one line, so that it suits a log as well as a terminal.
pub fn how_to_get_listed(site: &str) -> String {
    format!(
        "Lichess lists no bot without a biography, so neither people nor other bots will find this \
         one. Log in as the bot, and write one at {} such as: {BIOGRAPHY}",
        profile_link(site)
    )
}
